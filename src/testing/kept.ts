import type { JsonObject } from '#model/json.ts';
import type { Process, Task } from '#model/manifest.ts';
import type { Table } from '#platform/table.ts';
import { loadState, saveState } from '#runs/kept-state.ts';
import { type KeptVariables, variablesKey } from '#runs/task-variables.ts';

/** Sets what a process keeps as its state, or a task as its mapping variables, before its first run. */
export async function writeKept(table: Table, { kind, name }: Process | Task, values: JsonObject): Promise<void> {
  if (kind === 'task') await table.put<KeptVariables>(variablesKey(name), { format: 1, values });
  else await saveState(table, name, 'test', { version: 0, values });
}

export async function readKept(table: Table, runnable: Process | Task): Promise<JsonObject> {
  if (runnable.kind !== 'task') return (await loadState(table, runnable.name, runnable.state ?? {})).values;
  return (await table.get<KeptVariables>(variablesKey(runnable.name)))?.value.values ?? {};
}
