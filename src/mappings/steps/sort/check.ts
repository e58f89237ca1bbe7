import { z } from 'zod';
import type { SortKey, StepTraits } from '#model/mapping-steps.ts';
import { oneOrMore, sortKey } from '../../check/keys.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

export interface SortPlan extends StepTraits {
  readonly keys: readonly SortKey[];
}

/** `sort`: rows that are equal keep their order. */
export const sort = defineMappingStep({
  schema: z.strictObject({
    sort: oneOrMore(sortKey).describe('The fields to sort by, each with `desc` and `nulls first` after it if wanted.'),
  }),
  compile({ sort }, { site, shape, mapping }): CompiledStep<SortPlan> | undefined {
    mapping.dependsOnOtherRows(site, 'it sorts rows');
    const names = sort.map(({ field }) => field);
    return mapping.hasFields(names, site.at('sort'), shape) ? { plan: { keys: sort }, shape } : undefined;
  },
});
