import { z } from 'zod';
import { oneOrMore, sortKey } from '../../check/keys.ts';
import { defineMappingStep } from '../../check/step-kind.ts';

/** `sort`: rows that are equal keep their order. */
export const sort = defineMappingStep('sort', {
  schema: z.strictObject({
    sort: oneOrMore(sortKey).describe('The fields to sort by, each with `desc` and `nulls first` after it if wanted.'),
  }),
  compile({ sort }, { site, shape, mapping }) {
    mapping.dependsOnOtherRows(site, 'it sorts rows');
    const names = sort.map(({ field }) => field);
    return mapping.hasFields(names, site.at('sort'), shape) ? { keys: { keys: sort }, shape } : undefined;
  },
});
