import { z } from 'zod';
import { defineStep, steps } from './step.ts';

/** `do`: a group of steps that share one `catch`, `retry` or `timeout`. */
export const group = defineStep({
  schema: z.object({ do: steps.describe('Groups steps, to share one `catch`, `retry` or `timeout`.') }),
  label: () => 'Do',
  blocks: () => [['do']],
  lower: ({ blocks: [block = []] }, context) => context.lower(block),
});
