import { z } from 'zod';
import type { StepTraits } from '#model/mapping-steps.ts';
import { anyColumnNames } from '../../check/keys.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

const everyField = z.union([z.literal(true), z.null()]).transform((): string[] => []);

const by = anyColumnNames.default([]).describe('The fields that are compared. Default: all.');

export interface DistinctPlan extends StepTraits {
  /** Empty for all fields. */
  readonly by: readonly string[];
}

/** `distinct`: removes duplicate rows, keeping the first. */
export const distinct = defineMappingStep({
  schema: z.strictObject({
    distinct: z
      .union([everyField, anyColumnNames, z.strictObject({ by }).transform((keys) => keys.by)])
      .describe('Keeps the first of the rows that are alike: in all fields (true), or in these.'),
  }),
  compile({ distinct: by }, { site, shape, mapping }): CompiledStep<DistinctPlan> | undefined {
    mapping.dependsOnOtherRows(site, 'it compares rows');
    return mapping.hasFields(by, site.at('distinct'), shape)
      ? { plan: { by, remainder: 'duplicate' }, shape }
      : undefined;
  },
});
