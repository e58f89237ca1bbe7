// A file-triggered run is tied to one version of the file. If an upload had only paused, or another file has taken the
// name, the trigger starts a second run, and the first must then neither load nor move the file. It also records what
// it has read and where it has moved the file, so that the trigger notices a file that grows later.

import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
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
  readonly process?: string;
  /** Set once the run has read the file to its end. */
  readonly end?: FileEnd;
}

export interface FileEnd {
  readonly size: number;
  /** Of the last `TAIL_BYTES`. */
  readonly digest: string;
  readonly endsLine: boolean;
}

/** A run's file after the run has moved it. An upload that still has the file open keeps writing to it. */
export interface MovedFile {
  readonly format: 1;
  readonly runId: string;
  readonly process: string;
  readonly path: string;
  readonly size: number;
  /** When it was moved and when the trigger looks at it next, in milliseconds since 1970. */
  readonly movedAt: number;
  readonly checkAt: number;
}

export const TAIL_BYTES = 16 * 1024;

/** A run lasts a year at most, and can be resumed for a while after. */
const KEEP_MS = 400 * 86_400_000;

const SINCE = 'since it started this run, and starts another';

const keyOf = (runId: string): Key => ({ partition: `trigger#${runId}`, sort: 'file' });

export const movedFilesOf = (connection: string): string => `trigger#moved#${connection}`;

const sha256 = (content: string | Buffer): string => createHash('sha256').update(content).digest('base64url');

export function fileEnd(size: number, tail: Buffer): FileEnd {
  return { size, digest: sha256(tail), endsLine: /[\r\n]$/.test(tail.toString('latin1', tail.length - 1)) };
}

/** Where the file ended when the run read it. */
export async function endReadBy(table: Table, runId: string): Promise<FileEnd | undefined> {
  return (await table.get<TriggerFile>(keyOf(runId)))?.value.end;
}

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

/** At the end of a run, checks a file that is still there. A store with ETags always gave the run a complete file. */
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

  /** Once the run has moved or deleted its file, a new file with that name is not checked. */
  async function takeAway(path: string, action: () => Promise<void>): Promise<void> {
    const file = await check(path);
    await action();
    // The action has succeeded, so this must not fail its step.
    if (file) await table.delete(keyOf(file.runId)).catch(() => {});
  }

  const movedKey = (path: string): Key => ({ partition: movedFilesOf(connection), sort: sha256(filePath(path)) });

  /** A change that a run makes is not an upload. */
  async function release(path: string): Promise<void> {
    const [file] = await Promise.all([check(path), table.delete(movedKey(path), { unsynced: true })]);
    if (file) await table.delete(keyOf(file.runId));
  }

  async function noteEnd({ runId }: TriggerFile, size: number, tail: Buffer): Promise<void> {
    const item = await table.get<TriggerFile>(keyOf(runId));
    if (!item || item.value.end) return;
    const options = { ifVersion: item.version, expiresAt: new Date(Date.now() + KEEP_MS) };
    await table.put<TriggerFile>(keyOf(runId), { ...item.value, end: fileEnd(size, tail) }, options);
  }

  /** The file's end is captured while streaming, since some servers allow only one download. */
  async function readFile(path: string, start = 0): Promise<Readable> {
    const file = await check(path);
    const content = await store.read(path, start);
    if (!file || file.end || start > 0) return content;
    async function* watched(read: TriggerFile): AsyncIterable<Buffer> {
      let [size, tail] = [0, Buffer.alloc(0)];
      for await (const chunk of content) {
        size += chunk.length;
        tail = Buffer.concat([tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
        yield chunk;
      }
      await noteEnd(read, size, tail);
    }
    // An error before reading starts would crash the process. The reader still gets it.
    content.on('error', () => {});
    return Readable.from(watched(file), { objectMode: false }).once('close', () => content.destroy());
  }

  async function noteEndOnDisk(path: string): Promise<void> {
    const file = await check(path);
    const entry = file && (await store.stat(path));
    if (!file || !entry) return;
    await noteEnd(file, entry.size, await buffer(await store.read(path, Math.max(0, entry.size - TAIL_BYTES))));
  }

  async function move(...[from, to, ifExists, options]: Parameters<FileStore['move']>): Promise<void> {
    await release(to);
    const file = ifExists === 'append' ? undefined : await triggerFile(from);
    const entry = file && (await store.stat(from));
    await takeAway(from, () => store.move(from, to, ifExists, options));
    if (!file?.process || !entry || entry.tag) return;
    const { runId, process } = file;
    const now = Date.now();
    const moved = { runId, process, path: filePath(to), size: entry.size, movedAt: now, checkAt: now };
    // The move has succeeded, so this must not fail its step.
    await table
      .put<MovedFile>(movedKey(to), { format: 1, ...moved }, { expiresAt: new Date(now + KEEP_MS) })
      .catch(() => {});
  }

  const { onDisk, adopt } = store;
  const guarded: Partial<FileStore> = {
    read: readFile,
    delete: (path) => takeAway(path, () => store.delete(path)),
    move,
    write: (path, content, ...rest) =>
      consuming(content, () => release(path).then(() => store.write(path, content, ...rest))),
    ...(onDisk && { onDisk: (path) => noteEndOnDisk(path).then(() => onDisk.call(store, path)) }),
    ...(adopt && { adopt: (path, ...rest) => release(path).then(() => adopt.call(store, path, ...rest)) }),
  };
  return Object.assign(Object.create(store), guarded);
}
