// A run that a file has started is for that version of the file. If an upload had only paused, or another file has
// taken the name, the trigger starts a second run. The first must then neither load the file nor move it away.

import { watchesOf } from '#model/file-triggers.ts';
import type { Manifest } from '#model/manifest.ts';
import { filePath } from '#platform/files/paths.ts';
import { consuming } from '#platform/files/streams.ts';
import { requireVersion } from '#platform/files/unchanged.ts';
import type { FileStore } from '#platform/storage.ts';
import type { Key, Table } from '#platform/table.ts';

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

const SINCE = 'since it started this run, and starts another';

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

/** At the end of a run, for a file that is still there. A store that tags its files has given the run a whole one. */
export async function checkTriggerFile(
  table: Table,
  runId: string,
  connection: string,
  open: (connection: string) => Promise<FileStore>,
): Promise<void> {
  const file = (await table.get<TriggerFile>(keyOf(runId)))?.value;
  if (file?.runId !== runId || file.connection !== connection) return;
  const store = await open(connection);
  if (!(await store.stat(file.path))?.tag) await requireVersion(store, file.path, file.version, SINCE);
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

  async function check(path: string): Promise<TriggerFile | undefined> {
    const file = await triggerFile(path);
    if (file) await requireVersion(store, path, file.version, SINCE);
    return file;
  }

  /** Once the run has taken its file away, the next of that name is not its concern. */
  async function takeAway(path: string, action: () => Promise<void>): Promise<void> {
    const file = await check(path);
    await action();
    // The action stands, so this must not fail its step.
    if (file) await table.delete(keyOf(file.runId)).catch(() => {});
  }

  /** What the run makes of the file itself is no one else's change. */
  async function release(path: string): Promise<void> {
    const file = await check(path);
    if (file) await table.delete(keyOf(file.runId));
  }

  const { onDisk, adopt } = store;
  const guarded: Partial<FileStore> = {
    read: (path, start) => check(path).then(() => store.read(path, start)),
    delete: (path) => takeAway(path, () => store.delete(path)),
    move: (from, to, ...rest) => release(to).then(() => takeAway(from, () => store.move(from, to, ...rest))),
    write: (path, content, ...rest) =>
      consuming(content, () => release(path).then(() => store.write(path, content, ...rest))),
    ...(onDisk && { onDisk: (path) => check(path).then(() => onDisk.call(store, path)) }),
    ...(adopt && { adopt: (path, ...rest) => release(path).then(() => adopt.call(store, path, ...rest)) }),
  };
  return Object.assign(Object.create(store), guarded);
}
