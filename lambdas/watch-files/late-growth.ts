// An upload may pause for longer than its trigger waits. The run then succeeds with a part of the file, and the rest
// arrives afterwards. Loading the file again would double rows, so the growth is recorded as a failed run.

import { FaultError } from '#model/fault.ts';
import type { Watch } from '#model/file-triggers.ts';
import type { FileEntry, FileStore } from '#platform/storage.ts';
import { readRun } from '#runs/record.ts';
import type { RunPlatform } from '#runs/run.ts';
import { startFailed } from '#runs/start.ts';
import { endReadBy, fileEnd, type MovedFile, movedFilesOf, TAIL_BYTES } from '#runs/trigger-file.ts';

/** After this long, a file that has only gained whole lines is taken for a new and longer export. */
const LONGEST_PAUSE_MS = 15 * 60_000;
/** No server keeps an idle upload open for this long. */
const WATCH_MOVED_MS = 3_600_000;

/** The run that an earlier version of a file started. */
export interface EarlierRun {
  readonly runId: string;
  /** When that version was first seen, in milliseconds since 1970. */
  readonly since: number;
}

/** The fault, if `file`, first seen at `since`, is the rest of an upload whose beginning the earlier run has loaded. */
export async function growthFault(
  { table }: RunPlatform,
  store: FileStore,
  file: FileEntry & { readonly since: number },
  earlier: EarlierRun,
): Promise<FaultError | undefined> {
  const end = await endReadBy(table, earlier.runId);
  if (!end?.size || file.size <= end.size) return undefined;
  // A run that is still going fails by itself when it sees the change.
  if ((await readRun(table, earlier.runId))?.status !== 'SUCCESS') return undefined;
  const length = Math.min(end.size, TAIL_BYTES);
  const bytes = await readPart(store, file.path, end.size - length, length + 1);
  if (fileEnd(end.size, bytes.subarray(0, length)).digest !== end.digest) return undefined;
  const wasCutInLine = !end.endsLine && !/[\r\n]/.test(bytes.toString('latin1', length));
  return wasCutInLine || file.since - earlier.since < LONGEST_PAUSE_MS
    ? grown(file, end.size, earlier.runId)
    : undefined;
}

/** Checks the files that runs have moved, at growing intervals. */
export async function checkMovedFiles(platform: RunPlatform, watch: Watch, store: FileStore): Promise<void> {
  const { table } = platform;
  for (const { value, version, ...key } of await table.query<MovedFile>(movedFilesOf(watch.connection.name))) {
    const { runId, path, size, movedAt, checkAt } = value;
    const now = Date.now();
    if (now < checkAt) continue;
    const runnable = watch.watchers.find(({ process }) => process.name === value.process)?.process;
    const file = await store.stat(path);
    if (runnable && file && file.size > size) {
      const request = { runnable, input: { path }, startedBy: 'file', key: `grown:${runId}` } as const;
      await startFailed(platform, request, grown(file, size, runId));
    }
    if (!runnable || file?.size !== size || now - movedAt > WATCH_MOVED_MS) await table.delete(key);
    else await table.put<MovedFile>(key, { ...value, checkAt: now + (now - movedAt) }, { ifVersion: version });
  }
}

async function readPart(store: FileStore, path: string, start: number, length: number): Promise<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of await store.read(path, start)) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= length) break;
  }
  return bytes.subarray(0, length);
}

function grown({ path }: FileEntry, size: number, runId: string): FaultError {
  const reason = `"${path}" has grown since run ${runId} took its first ${size} bytes for the whole file. It was not loaded again. Undo what that run did, and then run the process with this path. To wait for slow uploads, give the trigger a longer "settle" or a "marker".`;
  return new FaultError('File.Changed', reason, { path, runId });
}
