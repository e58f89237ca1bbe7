// A run that a file has started is for that version of the file. If an upload had only paused, or another file has
// taken the name, the trigger starts a second run. The first must then neither load the file nor move it away.

import { watchesOf } from '../model/file-triggers.ts';
import type { Manifest } from '../model/manifest.ts';
import type { FileStore } from '../platform/storage.ts';
import type { Key, Table } from '../platform/table.ts';
import { filePath } from './paths.ts';
import { consuming } from './streams.ts';
import { requireVersion } from './unchanged.ts';

interface TriggerFile {
  readonly format: 1;
  /** The run that it started. A child of that run has a copy, which only points there. */
  readonly runId: string;
  readonly connection: string;
  readonly path: string;
  readonly version: string;
}

/** A run lasts a year at most, and can be resumed for a while after. */
const KEEP_MS = 400 * 86_400_000;

const keyOf = (runId: string): Key => ({ partition: `trigger#${runId}`, sort: 'file' });

/** Call it before the run starts. */
export async function noteTriggerFile(
  table: Table,
  file: Omit<TriggerFile, 'format'>,
  runId = file.runId,
): Promise<void> {
  await table.put<TriggerFile>(keyOf(runId), { ...file, format: 1 }, { expiresAt: new Date(Date.now() + KEEP_MS) });
}

export async function inheritTriggerFile(
  { manifest, table }: { readonly manifest: Manifest; readonly table: Table },
  parentId: string,
  childId: string,
): Promise<void> {
  const item = watchesOf(manifest).length > 0 ? await table.get<TriggerFile>(keyOf(parentId)) : undefined;
  if (item) await noteTriggerFile(table, item.value, childId);
}

/** The store of a watched connection as one run sees it. */
export function guardTriggerFile(store: FileStore, table: Table, connection: string, runId: string): FileStore {
  let own: Promise<TriggerFile | undefined> | undefined;
  const read = async (id: string): Promise<TriggerFile | undefined> => (await table.get<TriggerFile>(keyOf(id)))?.value;

  async function triggerFile(path: string): Promise<TriggerFile | undefined> {
    own ??= read(runId);
    const file = await own;
    return file?.connection === connection && file.path === filePath(path) ? read(file.runId) : undefined;
  }

  async function check(path: string): Promise<void> {
    const file = await triggerFile(path);
    if (file) await requireVersion(store, path, file.version, 'since it started this run, and starts another');
  }

  /** What the run makes of the file itself is no one else's change. */
  async function release(path: string): Promise<void> {
    const file = await triggerFile(path);
    if (!file) return;
    await check(path);
    await table.delete(keyOf(file.runId));
  }

  const { onDisk, adopt } = store;
  const guarded: Partial<FileStore> = {
    read: (path, start) => check(path).then(() => store.read(path, start)),
    delete: (path) => check(path).then(() => store.delete(path)),
    move: (from, to, ...rest) => Promise.all([check(from), release(to)]).then(() => store.move(from, to, ...rest)),
    write: (path, content, ...rest) =>
      consuming(content, () => release(path).then(() => store.write(path, content, ...rest))),
    ...(onDisk && { onDisk: (path) => check(path).then(() => onDisk.call(store, path)) }),
    ...(adopt && { adopt: (path, ...rest) => release(path).then(() => adopt.call(store, path, ...rest)) }),
  };
  return Object.assign(Object.create(store), guarded);
}
