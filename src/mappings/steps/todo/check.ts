import { z } from 'zod';
import type { StepTraits } from '#model/mapping-steps.ts';
import { RowShape } from '../../check/shape.ts';
import { type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

export interface TodoPlan extends StepTraits {
  readonly unfinished: string;
}

/** `todo`: a placeholder for an unwritten step. Its output shape is unknown, so later steps may use any field. */
export const todo = defineMappingStep({
  schema: z.strictObject({
    todo: z.string().min(1).describe('What is still to be written here. The task fails before it reads or writes.'),
    original: z.json().optional().describe('What stood here before an import. It is not read.'),
  }),
  canEndFlow: true,
  takesRows: (written) => 'from' in written,
  compile({ todo: reason }, { site }): CompiledStep<TodoPlan> | undefined {
    site.reportKey('todo-step', { reason });
    return { plan: { unfinished: reason }, shape: RowShape.ANY };
  },
});
