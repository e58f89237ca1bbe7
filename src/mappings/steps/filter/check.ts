import { z } from 'zod';
import { BOOLEAN } from '#model/column-types.ts';
import { formula } from '../../check/keys.ts';
import { defineMappingStep } from '../../check/step-kind.ts';

/** `filter`: keeps the rows for which a condition is true. */
export const filter = defineMappingStep('filter', {
  schema: z.strictObject({ filter: formula.describe('Keeps the rows for which this is true.') }),
  compile({ filter }, { site, shape, mapping }) {
    const checked = mapping.formula(filter, site.at('filter'), shape, { as: BOOLEAN });
    return checked && { keys: { condition: checked.formula }, shape };
  },
});
