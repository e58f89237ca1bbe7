import { z } from 'zod';
import type { FileTarget, StepTraits, TableTarget } from '#model/mapping-steps.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';
import { compileTarget } from '../../check/target.ts';
import { targetSchema } from '../../check/target-schema.ts';

export interface WritePlan extends StepTraits {
  readonly target: FileTarget | TableTarget;
}

/** `write`: sends the rows to a file or table, and passes them on unchanged. */
export const write = defineMappingStep({
  schema: z.strictObject({ write: targetSchema.describe('Writes the rows to a file or a table.') }),
  canEndFlow: true,
  compile({ write }, { site, shape, mapping }): CompiledStep<WritePlan> | undefined {
    const target = compileTarget(write, site.at('write'), mapping, shape);
    return target && { plan: { target }, shape };
  },
});
