// JavaScript orders an object's numeric keys first, ascending. So a row of `id,2027,2026` cannot carry its column order
// from step to step, and a loop stores the order in the run's Stage.
import { createHash } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { textStream } from '#platform/files/streams.ts';
import type { FileStore } from '#platform/storage.ts';

const isNumber = (name: string): boolean => /^(0|[1-9]\d*)$/.test(name);

/** The path depends only on the numeric names, since a process may add fields to a row or omit some. */
function pathFor(names: readonly string[]): string | undefined {
  const numbers = names.filter(isNumber).sort().join();
  return numbers === '' ? undefined : `.loops/columns/${createHash('sha256').update(numbers).digest('hex')}.json`;
}

export async function saveColumnOrder(stage: FileStore, names: readonly string[]): Promise<void> {
  const path = pathFor(names);
  if (path) await stage.write(path, textStream([JSON.stringify(names)]), 'replace');
}

/** The names of rows in the order of the file that they came from. Where that is unknown, numbers come last. */
export async function inColumnOrder(stage: FileStore, names: readonly string[]): Promise<readonly string[]> {
  const path = pathFor(names);
  if (!path) return names;
  const saved = (await stage.stat(path)) ? ((await json(await stage.read(path))) as string[]) : [];
  return [
    ...new Set([...saved.filter((name) => names.includes(name)), ...names.filter((name) => !isNumber(name)), ...names]),
  ];
}
