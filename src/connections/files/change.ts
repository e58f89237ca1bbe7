import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { isFault, isPartName } from '#platform/files/paths.ts';
import type { FileEntry, FileStore } from '#platform/storage.ts';
import type { Key, Table } from '#platform/table.ts';
import { digest } from '#runs/idempotency.ts';

/** A change that was about to be made to `path`, with the evidence to check later whether it was. */
export interface FileChange {
  readonly connection: string;
  readonly path: string;
  /** The file that a `move` or a `delete` removes, and a mark that distinguishes it from a later file of that name. */
  readonly gone?: string;
  readonly mark?: string;
  /** The hidden file that is to become `path`. While it is there, that has not happened. */
  readonly part?: string | undefined;
  /** Where the bytes begin, once all of them have been seen. */
  readonly start?: number;
  readonly whole?: ByteRange;
  readonly chunk?: ByteRange;
  readonly replaces?: boolean;
  /** For an append: the bytes just before `start`. */
  readonly tail?: ByteRange;
  /** For an append: its number among those of the same bytes at the same place, and whether it had the file's lock. */
  readonly ticket?: number;
  readonly locked?: boolean;
}

export interface ByteRange {
  readonly length: number;
  readonly digest: string;
}

/** `gone`: there is no trace of the change, but the file may have been removed since. */
export type ChangeFinding = 'made' | 'not made' | 'gone' | 'unclear';

/** Whether the bytes of a change are in their place. */
export async function findBytes(store: FileStore, table: Table, change: FileChange): Promise<ChangeFinding> {
  const { path, part, start, whole, chunk, tail, replaces, ticket, locked } = change;
  if (start === undefined || !whole) return 'not made';
  const size = (await store.stat(path))?.size;
  if ((!replaces || size === whole.length) && (await containsBytes(store, path, start, whole))) {
    if (ticket === undefined) return 'made';
    const tickets = (await table.get<number>(ticketKey(change)))?.value;
    // A later lock holder that found the file's end at the same offset proves that this append was not made.
    if (locked) return tickets === ticket ? 'made' : 'not made';
    return tickets === 1 ? 'made' : 'unclear';
  }
  if (!replaces && chunk && (await containsBytes(store, path, start, chunk))) return 'unclear';
  if (tail) return (await containsBytes(store, path, start - tail.length, tail)) ? 'not made' : 'gone';
  return size !== undefined || (part !== undefined && (await store.stat(part))) ? 'not made' : 'gone';
}

export function ticketKey({ connection, path, start = 0, whole }: FileChange): Key {
  return { partition: `append#${digest([connection, path, start, whole?.digest ?? ''])}`, sort: 'tickets' };
}

export function fingerprintOfEntry({ size, modified, tag }: FileEntry): string {
  return `${size} ${modified} ${tag ?? ''}`;
}

/** The file that the change was to remove, if it is still there. */
export async function remainingSource(store: FileStore, { gone, mark }: FileChange): Promise<FileEntry | undefined> {
  const found = gone === undefined ? undefined : await store.stat(gone);
  return found && (mark === undefined || mark === fingerprintOfEntry(found)) ? found : undefined;
}

export async function removePart(store: FileStore, { part }: FileChange): Promise<void> {
  if (part === undefined || !isPartName(posix.basename(part))) return;
  await store.delete(part).catch((error: unknown) => {
    if (!isFault(error, 'File.NotFound') && !isFault(error, 'File.Failed')) throw error;
  });
}

/** A store adds at least this much at a time, so a shorter append is never cut in two. */
const CHUNK_BYTES = 16 * 1024;

/** Digests bytes as they pass. */
export class ByteDigester {
  private readonly chunk = createHash('sha256');
  private readonly whole = createHash('sha256');
  private length = 0;

  add(bytes: Buffer): void {
    this.chunk.update(bytes.subarray(0, Math.max(0, CHUNK_BYTES - this.length)));
    this.whole.update(bytes);
    this.length += bytes.length;
  }

  get measured(): { chunk: ByteRange; whole: ByteRange } {
    const { chunk, whole, length } = this;
    return {
      chunk: { length: Math.min(length, CHUNK_BYTES), digest: chunk.copy().digest('hex') },
      whole: { length, digest: whole.copy().digest('hex') },
    };
  }
}

/** Up to `length` bytes of a file, from `start` on. */
export async function digestRange(store: FileStore, path: string, start = 0, length = Infinity): Promise<ByteDigester> {
  const digester = new ByteDigester();
  let left = length;
  for await (const bytes of length === 0 ? [] : await store.read(path, start)) {
    digester.add(bytes.subarray(0, left));
    left -= bytes.length;
    if (left <= 0) break;
  }
  return digester;
}

export async function containsBytes(store: FileStore, path: string, start: number, bytes: ByteRange): Promise<boolean> {
  if (((await store.stat(path))?.size ?? -1) < start + bytes.length) return false;
  return (await digestRange(store, path, start, bytes.length)).measured.whole.digest === bytes.digest;
}
