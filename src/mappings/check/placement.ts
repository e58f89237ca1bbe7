import { z } from 'zod';
import type { Site } from '#loader/site.ts';
import { isRead } from '#model/mapping-steps.ts';
import { MAX_PARTS, type Partition } from '#model/plan.ts';
import type { CompiledMapping } from './mapping.ts';

const partitionSchema = z.strictObject({
  by: z.string().min(1).describe('`file`, or the field of the source whose value says which part a row is in.'),
  concurrency: z.int().min(1).max(MAX_PARTS).default(10).describe('How many parts run at once.'),
  distinctKeys: z
    .boolean()
    .optional()
    .describe('With `by: file`: no key is in two files, so the parts may update rows in any order.'),
});

/** Where a task runs. */
export const placementKeys = {
  runner: z
    .enum(['lambda', 'large'])
    .optional()
    .describe("`large` is for a task that outgrows Lambda's 15 minutes or 10 GB."),
  partition: partitionSchema
    .optional()
    .describe('Spreads rows that are independent over many workers. Each commits on its own.'),
};

export interface Placement {
  readonly runner?: 'lambda' | 'large' | undefined;
  readonly partition?: z.output<typeof partitionSchema> | undefined;
}

export function compilePartition(
  { by, concurrency, distinctKeys }: NonNullable<Placement['partition']>,
  site: Site,
  { plan, dependence }: CompiledMapping,
): Partition | undefined {
  const [source, ...others] = plan.steps.filter(isRead).map((step) => step.source);
  const because =
    dependence ??
    (others.length > 0 ? 'it has more than one "read"' : undefined) ??
    (by === 'file' && source?.kind !== 'file' ? 'it reads no files: set "by" to a field' : undefined);
  if (because !== undefined) return site.reportKey('not-partitionable', { mapping: plan.name, because });
  if (by !== 'file') return { key: by, concurrency };
  const updating = plan.steps.find(
    ({ target }) => target?.kind === 'table' && (['update', 'upsert'].includes(target.mode) || target.strategy),
  );
  if (updating && !distinctKeys) return site.reportKey('unordered-parts', { mapping: plan.name, step: updating.label });
  return { concurrency };
}
