import { z } from 'zod';
import { Shape } from '../../check/shape.ts';
import { defineMappingStep } from '../../check/step-kind.ts';

/** `todo`: a step that is still to be written. Nothing is known of its rows, so the steps after it may name any field. */
export const todo = defineMappingStep('todo', {
  schema: z.strictObject({
    todo: z.string().min(1).describe('What is still to be written here. The task fails before it reads or writes.'),
    original: z.json().optional().describe('What stood here before an import. It is not read.'),
  }),
  takesRows: (written) => 'from' in written,
  compile({ todo: reason }, { site }) {
    site.reportKey('todo-step', { reason });
    return { keys: { reason }, shape: Shape.ANY };
  },
});
