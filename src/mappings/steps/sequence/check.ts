import { z } from 'zod';
import { BIGINT } from '#model/column-types.ts';
import type { SequenceCounter, StepTraits } from '#model/mapping-steps.ts';
import { columnName } from '../../check/keys.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

const sequenceSchema = z.strictObject({
  field: columnName.describe('The field that gets the number.'),
  start: z.int().default(1).describe('The least number that it gives.'),
  counter: z
    .string()
    .max(64)
    .optional()
    .describe("The name of a counter of its own. Default: the mapping's one counter."),
  shared: z
    .boolean()
    .optional()
    .describe('Every mapping that names this `counter` and shares it draws from the same one.'),
});

export interface SequencePlan extends StepTraits {
  readonly sequence: SequenceCounter;
  readonly start: number;
}

/** `sequence`: numbers the rows, continuing from the previous run. */
export const sequence = defineMappingStep({
  schema: z.strictObject({
    sequence: z
      .union([columnName.transform((field) => ({ field, start: 1 })), sequenceSchema])
      .describe('Numbers the rows. No number is ever given twice.'),
  }),
  compile: ({ sequence: { start, ...sequence } }, { shape }): CompiledStep<SequencePlan> => ({
    plan: { sequence, start, lineage: [{ name: sequence.field, copies: [] }] },
    shape: shape.with({ name: sequence.field, type: BIGINT }),
  }),
});
