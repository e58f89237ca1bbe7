import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '#model/json.ts';
import { type Item, type Key, keptKey, type Table } from '#platform/table.ts';
import { readRun, recordExpiry, runKey } from './record.ts';

/** What an incremental read stores with its watermark, so that it can look back without loading a row twice. */
export interface LookBack {
  /** The watermark that it belongs to. It is invalid if a user has set another. */
  readonly mark: string;
  /** The next run reads the rows above this value. */
  readonly from: string;
  /** For a whole number: the recent watermarks, each with when it was read in milliseconds since 1970, oldest first. */
  readonly history?: readonly (readonly [at: number, mark: string])[] | undefined;
  /** The values of the parameters that chose its rows. */
  readonly parameters?: JsonObject | undefined;
  /** Where the digests of the rows above `from` are, and the columns that they are made of. */
  readonly seen?: { readonly id: string; readonly slot: number; readonly columns: string } | undefined;
}

interface Values {
  /** The mapping variables, and the watermarks of incremental reads. */
  readonly values: JsonObject;
  readonly windows?: Readonly<Record<string, LookBack>> | undefined;
}

/** One task's changes to the values that it found `before`. */
export interface VariablesChange extends Values {
  readonly before: JsonObject;
}

export interface KeptVariables extends Values {
  readonly format: 1;
  /** A change that counts only once this run has succeeded, since its rows are only in that run's stage. */
  readonly staged?: (VariablesChange & { readonly runId: string }) | undefined;
}

const STAGED = 'staged#';

export function variablesKey(task: string): Key {
  return keptKey(task, 'variables');
}

/**
 * Applies a change, but skips a value that differs from what the task found: it is already saved, or a user has set it.
 */
export function withChange(kept: KeptVariables, { before, values, windows = {} }: VariablesChange): KeptVariables {
  const fitting = <Value>(changes: Readonly<Record<string, Value>>): Record<string, Value> =>
    Object.fromEntries(Object.entries(changes).filter(([name]) => isDeepStrictEqual(kept.values[name], before[name])));
  const merged = { ...kept.windows, ...fitting(windows) };
  return {
    format: 1,
    values: { ...kept.values, ...fitting(values) },
    ...(Object.keys(merged).length > 0 && { windows: merged }),
  };
}

/** Saves a change immediately, or stages it until the run `stagedBy` has succeeded. Idempotent. */
export async function saveVariables(
  table: Table,
  task: string,
  change: VariablesChange,
  stagedBy?: string,
): Promise<void> {
  if (stagedBy === undefined) return update(table, task, (kept) => withChange(withStaged(kept), change));
  await table.put(runKey(stagedBy, STAGED + task), null, { expiresAt: recordExpiry() });
  await update(table, task, (kept) => {
    const { values, windows } = withChange(withStaged(kept), change);
    return { ...kept, staged: { runId: stagedBy, before: kept.values, values, windows } };
  });
}

/** Saves what the tasks of a run have staged, now that it has succeeded. */
export async function saveStagedVariables(table: Table, runId: string): Promise<void> {
  for (const { sort } of await table.query(runKey(runId).partition, STAGED))
    await update(table, sort.slice(STAGED.length), (kept) => (kept.staged?.runId === runId ? withStaged(kept) : kept));
}

/** Forgets what a run that has failed had staged. */
export function dropStagedVariables(table: Table, task: string, runId: string): Promise<void> {
  return update(table, task, (kept) => (kept.staged?.runId === runId ? { ...kept, staged: undefined } : kept));
}

/** The variables as the next run will find them. The end of a run that staged some may not have been processed yet. */
export async function readVariables(table: Table, task: string): Promise<Item<KeptVariables> | undefined> {
  const item = await table.get<KeptVariables>(variablesKey(task));
  const staged = item?.value.staged;
  const counts = staged && (await readRun(table, staged.runId))?.status === 'SUCCESS';
  return item && counts ? { ...item, value: withStaged(item.value) } : item;
}

export function withStaged(kept: KeptVariables): KeptVariables {
  return kept.staged ? withChange(kept, kept.staged) : kept;
}

async function update(table: Table, task: string, change: (kept: KeptVariables) => KeptVariables): Promise<void> {
  for (;;) {
    const { value, version = 0 } = (await table.get<KeptVariables>(variablesKey(task))) ?? {};
    const changed = change(value ?? { format: 1, values: {} });
    if (version === 0 && Object.keys(changed.values).length === 0 && !changed.staged) return;
    if (changed === value || (await table.put(variablesKey(task), changed, { ifVersion: version }))) return;
  }
}

/** Gives variables and watermarks the values that a user has chosen. A look-back that belongs to another is void. */
export function setVariables(table: Table, task: string, values: JsonObject): Promise<void> {
  return update(table, task, (kept) => ({ ...kept, values: { ...kept.values, ...values } }));
}
