import type { z } from 'zod';
import type { Site } from '#loader/site.ts';
import type { CompiledMapping } from '#mappings/check/mapping.ts';
import type { Use } from '#model/manifest.ts';
import type { TaskWork } from '#model/plan.ts';
import type { Catalog } from '../catalog.ts';

export interface CompiledWork {
  readonly work: TaskWork;
  /** The mapping that it runs, if it runs one. */
  readonly mapping?: CompiledMapping;
  /** The connections that it opens besides the mapping's. */
  readonly uses: readonly Use[];
}

/** One `type` of task: its keys, its checks and its plan. */
export interface TaskType<Keys extends z.ZodObject = z.ZodObject> {
  /** A strict object of its own keys: all but `kind`, `name`, `description`, `type` and `environments`. */
  readonly schema: Keys;
  /** Returns undefined if it has reported an error, or if something that it depends on has one. */
  compile(keys: z.output<Keys>, name: string, site: Site, catalog: Catalog): CompiledWork | undefined;
}

export function defineTaskType<Keys extends z.ZodObject>(type: TaskType<Keys>): TaskType<Keys> {
  return type;
}
