import { z } from 'zod';
import { fields, value } from '#loader/schemas.ts';
import { loopConcurrently } from './for-each/concurrent.ts';
import { loopInOrder } from './for-each/in-order.ts';
import { loopOverSource } from './for-each/source.ts';
import { isSource, source } from './for-each/spool.ts';
import { defineStep, into, itemField, steps } from './step.ts';

const schema = z.object({
  forEach: z
    .union([z.string(), z.array(value), source])
    .describe('Repeats steps for each item of a list, or for each row of a file, table or query.'),
  as: itemField.default('item'),
  steps: steps.default([]).describe('What to do in each iteration.'),
  temp: fields.default({}).describe('Fields that are local to each iteration.'),
  batch: z.int().min(1).optional().describe('Gives each iteration a list of up to this many items.'),
  concurrency: z.int().min(1).max(1000).default(1).describe('How many iterations run at once.'),
  max: z
    .int()
    .min(1)
    .optional()
    .describe('The maximum number of iterations. With more, the loop fails with `Run.TooLong` before it starts.'),
  collect: value.optional().describe('A formula for the end of each iteration. Its values make a list, in order.'),
  into: into.optional(),
});

export type LoopKeys = z.output<typeof schema>;

/**
 * `forEach`: repeats steps. The implementation depends on whether iterations share fields, and on the source of the
 * items.
 */
export const forEach = defineStep({
  schema,
  label: (keys) => `For each ${keys.as}`,
  blocks: () => [['steps']],
  boundary: true,
  isolates: (keys) => isSource(keys.forEach) || keys.concurrency > 1,
  lower(step, context) {
    const { keys, site } = step;
    if (keys.collect === undefined && keys.into !== undefined)
      site.at('into').reportKey('missing-key', { key: 'collect' });
    if (keys.collect !== undefined && keys.into === undefined)
      site.at('collect').reportKey('missing-key', { key: 'into' });
    if (isSource(keys.forEach)) loopOverSource(step, keys.forEach, context);
    else if (keys.concurrency > 1) loopConcurrently(step, context);
    else loopInOrder(step, context);
  },
});
