import { z } from 'zod';
import { BOOLEAN } from '#model/fields.ts';
import { around } from '#xquery/check/expression.ts';
import { ownFault, raise } from '../process/raise.ts';
import { storeResult } from '../process/store.ts';
import { defineStep, into } from './step.ts';

/** `todo`: a step that is still to be written. `check` warns of it, and a run that comes to it fails. */
export const todo = defineStep({
  schema: z.object({
    todo: z.string().min(1).describe('What is still to be written here. A run that reaches it fails.'),
    original: z.json().optional().describe('The original step, from an import. It is not read.'),
    into: into.optional(),
  }),
  label: () => 'To do',
  lower(step, context) {
    const { flow } = context;
    step.site.at('todo').reportKey('todo-step', { reason: step.keys.todo });
    // Lowered as a branch, so that the steps after it stay reachable and are checked. No `catch` may handle it.
    const reached = flow.label();
    flow.branch(step, around([], 'true', BOOLEAN), reached);
    flow.aside(reached, () => raise(ownFault('Todo', step.keys.todo, context), context.with({ handlers: [] })));
    storeResult(step.keys.into, undefined, context);
  },
});
