import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { FaultError, UNKNOWN_OUTCOME } from '#model/fault.ts';
import type { Appending } from '../storage.ts';
import type { Disk, DiskEntry } from './disk.ts';
import { withLock } from './file-lock.ts';
import {
  alreadyThere,
  changedMeanwhile,
  ifRefused,
  isFault,
  isPartName,
  notFound,
  partName,
  sourceRemains,
} from './paths.ts';

/**
 * Atomically appends bytes, or a file on the same disk, to `target`, even if the process or its connection dies. What
 * fits in one request is written in place, so that a loop does not copy the file in every iteration. More is written to
 * a copy, which then replaces the file; that needs permission to rename. An appended file is deleted.
 */
export function appendOnDisk(disk: Disk, target: string, added: Buffer | string, options: Appending): Promise<void> {
  const { begins, signal, witness } = options;
  const id = randomUUID();
  const { copy, aside } = partsOf(target, id);
  const part = typeof added === 'string' && isPartName(posix.basename(added)) ? posix.basename(added) : '';
  const claim = { note: `${id} ${part}`.trim(), undo: (note: string) => undo(disk, target, note), signal };

  return withLock(disk, target, claim, async (confirm) => {
    const before = await disk.stat(target);
    if (begins && before?.size) throw alreadyThere(posix.basename(target));
    const size = typeof added === 'string' ? await sizeOf(disk, added) : added.length;

    /**
     * `change` is the only step visible to others. If its response is lost, the file's size shows whether it happened.
     */
    async function commit(change: () => Promise<void>): Promise<void> {
      const source = typeof added === 'string' ? added : copy;
      await witness?.appending({
        start: before?.size ?? 0,
        part: before ? undefined : source,
        locked: Boolean(confirm),
      });
      await confirm?.();
      signal?.throwIfAborted();
      await change().catch(async (error: unknown) => {
        if (!isFault(error, 'Network.Failed')) throw error;
        const now = await disk.stat(target).catch(() => Promise.reject(unknownOutcome(target, before)));
        if (now?.size !== (before?.size ?? 0) + size) throw error;
        await undo(disk, target, id).catch(() => {});
      });
    }

    if (!before) {
      if (typeof added !== 'string') await disk.create(copy, [added]);
      return commit(async () => {
        if (!(await disk.renameToNew(typeof added === 'string' ? added : copy, target))) throw changed(target);
      });
    }
    if (typeof added !== 'string') return commit(() => appendInPlace(disk, target, added, before));
    const maxBytes = await disk.maxWriteBytes();
    const refuse = (): Promise<void> => Promise.reject(needsRename(target, maxBytes));
    if (size <= maxBytes) {
      const bytes = await buffer(await disk.read(added));
      await commit(() => appendInPlace(disk, target, bytes, before));
    } else if (confirm) {
      await disk.join(copy, [target, added], before.mode);
      await requireUnchanged(disk, target, before);
      await commit(() => disk.renameOver(copy, target, aside).catch(ifRefused(refuse)));
    } else await refuse();
    await disk.remove(added).catch((error: Error) => {
      if (!part && !isFault(error, 'File.NotFound')) throw sourceRemains(posix.basename(target), error);
    });
  });
}

async function appendInPlace(disk: Disk, target: string, bytes: Buffer, { size }: DiskEntry): Promise<void> {
  await disk.append(target, bytes).catch(async (error: unknown) => {
    // A full disk accepts a part of the bytes.
    if (isFault(error, 'File.Failed')) await disk.truncate(target, size).catch(() => {});
    throw error;
  });
}

/** A partner who removes or writes to the file does not respect the lock. */
async function requireUnchanged(disk: Disk, target: string, before: DiskEntry): Promise<void> {
  const now = await disk.stat(target);
  if (now?.size !== before.size || Number(now.modified) !== Number(before.modified)) throw changed(target);
}

/**
 * Removes the temporary files that a note names. Restores the old file if it was moved aside for a copy that never
 * arrived.
 */
async function undo(disk: Disk, target: string, note: string): Promise<void> {
  // The hidden file of a task's commit has a name of another form. It stays, for whoever finishes that commit.
  const [, id, part] = /^([\da-f-]{36})(?: (\.stepgate-[\da-f-]{36}\.part)$)?/.exec(note) ?? [];
  if (!id) return;
  const { copy, aside } = partsOf(target, id);
  const isOnlyCopy = (await disk.stat(copy)) && (await disk.stat(aside));
  // If the name has been taken since, the old file stays hidden, and is not lost.
  if (isOnlyCopy) await disk.renameToNew(aside, target);
  for (const left of [copy, !isOnlyCopy && aside, part && posix.join(posix.dirname(target), part)]) {
    if (left && (await disk.stat(left))) await disk.remove(left).catch(ifRefused());
  }
}

function partsOf(target: string, id: string): { copy: string; aside: string } {
  const beside = (name: string): string => posix.join(posix.dirname(target), partName(name));
  return { copy: beside(id), aside: beside(`${id}-old`) };
}

async function sizeOf(disk: Disk, file: string): Promise<number> {
  const entry = await disk.stat(file);
  if (!entry) throw notFound(posix.basename(file));
  return entry.size;
}

/** Written in several requests, the bytes could be cut short, or be mixed with another run's. */
function needsRename(target: string, maxBytes: number): FaultError {
  const reason = `Nothing was added to "${posix.basename(target)}": an append of more than ${Math.floor(maxBytes / 1024)} KB needs the right to rename files, which was refused. Ask for that right, or append less at a time.`;
  return new FaultError('File.Failed', reason);
}

function changed(target: string): FaultError {
  return changedMeanwhile(posix.basename(target));
}

/** Not a transient error, since a retry might add the bytes twice. */
function unknownOutcome(target: string, before: DiskEntry | undefined): FaultError {
  const reason = `The connection broke, so "${posix.basename(target)}" may or may not have been added to from byte ${before?.size ?? 0} on.`;
  return new FaultError('File.Failed', reason, UNKNOWN_OUTCOME);
}
