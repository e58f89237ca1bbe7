import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { transactionId, wasCommitted } from '#connections/database/transactions.ts';
import { FaultError } from '#model/fault.ts';
import type { IfExists } from '#model/files.ts';
import { STAGE } from '#model/resources.ts';
import { isFault } from '#platform/files/paths.ts';
import type { Secrets } from '#platform/secrets.ts';
import type { FileStore } from '#platform/storage.ts';
import type { TaskConnections } from '../connections.ts';
import { NotRedoable, redo } from './redo-log.ts';

/** One irreversible step of a commit, as it is stored. */
export type CommitAction = DatabaseAction | PublishAction | RemovalAction;

interface DatabaseAction {
  readonly kind: 'database';
  readonly connection: string;
  /** The folder of its redo log, if it has one. */
  readonly log?: string | undefined;
  /** Its changes are idempotent. */
  readonly repeatable: boolean;
}

export interface PublishAction {
  readonly kind: 'file';
  readonly connection: string;
  readonly path: string;
  readonly ifExists: IfExists;
  /** The temporary file beside `path` that holds its content. */
  readonly hidden: string;
  /** For an append to a file with a header: the header line, in base64. */
  readonly header?: string | undefined;
}

interface RemovalAction {
  readonly kind: 'removal';
  readonly connection: string;
  readonly path: string;
}

/** What is recorded just before an action, to tell afterwards whether it took effect. */
export interface Evidence {
  readonly transaction?: string | undefined;
  /** The size of the file that is appended to. */
  readonly size?: number | undefined;
}

export interface CommitResources {
  readonly connections: TaskConnections;
  /** Holds the redo logs. */
  readonly logs: FileStore;
}

export function describeAction({ kind, connection, ...rest }: CommitAction): string {
  if (!('path' in rest)) return `the commit to "${connection}"`;
  const verb =
    kind === 'removal'
      ? 'removal of'
      : 'ifExists' in rest && rest.ifExists === 'append'
        ? 'append to'
        : 'publishing of';
  return `the ${verb} "${rest.path}"`;
}

/** Prepares an action again for recovery, which happens in another process and perhaps days later. */
export async function restore(
  action: CommitAction,
  { connections, logs }: CommitResources,
  secrets: Secrets,
): Promise<void> {
  if (action.kind === 'file' && action.header !== undefined)
    await fitHeader(await connections.files(action.connection), action, Buffer.from(action.header, 'base64'));
  if (action.kind !== 'database') return;
  if (action.log === undefined) throw new NotRedoable(action.connection);
  await redo(connections, action.connection, logs, action.log, secrets);
}

export async function evidenceFor(action: CommitAction, { connections }: CommitResources): Promise<Evidence> {
  if (action.kind === 'database')
    return { transaction: await transactionId(await connections.database(action.connection)) };
  if (action.kind === 'removal' || action.connection === STAGE) return sizeBefore(action, connections);
  // After this check, a missing temporary file means that it was published.
  if (!(await (await connections.files(action.connection)).stat(action.hidden)))
    throw new FaultError('File.NotFound', `The rows for "${action.path}" were in "${action.hidden}", which is gone.`);
  return sizeBefore(action, connections);
}

async function sizeBefore(action: PublishAction | RemovalAction, connections: TaskConnections): Promise<Evidence> {
  if (action.kind === 'removal' || action.ifExists !== 'append') return {};
  return { size: (await (await connections.files(action.connection)).stat(action.path))?.size ?? 0 };
}

export async function perform(action: CommitAction, { connections }: CommitResources, begins = false): Promise<void> {
  if (action.kind === 'database') return connections.commit(action.connection);
  const store = await connections.files(action.connection);
  const done =
    action.kind === 'file'
      ? store.move(action.hidden, action.path, action.ifExists, { begins })
      : store.delete(action.path);
  // The stage of a run that cannot be resumed has been emptied, and its files are not needed.
  const mayBeGone = action.kind === 'removal' || action.connection === STAGE;
  await done.catch((error: unknown) =>
    mayBeGone && isFault(error, 'File.NotFound') ? undefined : Promise.reject(error),
  );
}

/** Whether a started action took effect. Undefined if that cannot be determined. */
export async function tookEffect(
  action: CommitAction,
  { transaction, size = 0 }: Evidence,
  { connections }: CommitResources,
): Promise<boolean | undefined> {
  if (action.kind === 'removal') return false;
  if (action.kind === 'database') {
    const session = transaction === undefined ? undefined : await connections.database(action.connection);
    const committed = session && (await wasCommitted(session, transaction ?? ''));
    return committed ?? (action.repeatable ? false : undefined);
  }
  const store = await connections.files(action.connection);
  const [hidden, target] = [await store.stat(action.hidden), await store.stat(action.path)];
  if (!hidden) return true;
  // A store copies first, and then removes the hidden file.
  const isThere =
    action.ifExists === 'append'
      ? await wasAppended(store, action, { before: size, now: target?.size ?? 0, added: hidden.size })
      : target?.size === hidden.size && (await holds(store, action, 0, hidden.size));
  if (isThere) await store.delete(action.hidden);
  return isThere;
}

/** How much of the start of an append is searched for. */
const PROBE_BYTES = 16 * 1024;

async function wasAppended(
  store: FileStore,
  action: PublishAction,
  { before, now, added }: Readonly<Record<'before' | 'now' | 'added', number>>,
): Promise<boolean | undefined> {
  // The file has been removed or truncated, so whether it got these rows is unknown.
  if (now < before) return undefined;
  if (now === before || added === 0) return false;
  // Other appends may have come before or after it.
  const probe = await firstBytes(store, action.hidden, PROBE_BYTES);
  let [offset, window, isCut] = [before, Buffer.alloc(0), false];
  for await (const chunk of await store.read(action.path, before)) {
    window = Buffer.concat([window, chunk]);
    for (let at = window.indexOf(probe); at >= 0; at = window.indexOf(probe, at + 1)) {
      if (await holds(store, action, offset + at, added)) return true;
      isCut = true;
    }
    const passed = Math.max(0, window.length - probe.length + 1);
    [offset, window] = [offset + passed, window.subarray(passed)];
  }
  return isCut ? undefined : false;
}

async function holds(
  store: FileStore,
  { path, hidden }: PublishAction,
  start: number,
  length: number,
): Promise<boolean> {
  const digest = async (file: string, from: number): Promise<string> => {
    const hash = createHash('sha256');
    for await (const bytes of slice(store, file, from, length)) hash.update(bytes);
    return hash.digest('hex');
  };
  return (await digest(path, start)) === (await digest(hidden, 0));
}

/** The file may have been created or removed since the rows were made, and must have its header once. */
async function fitHeader(store: FileStore, { path, hidden }: PublishAction, header: Buffer): Promise<void> {
  if (!(await store.stat(hidden))) return;
  const begins = async (file: string): Promise<boolean> => header.equals(await firstBytes(store, file, header.length));
  const isBegun = Boolean((await store.stat(path))?.size);
  if (isBegun && !(await begins(path)))
    throw new FaultError('File.Failed', `"${path}" has another header than it had when the rows for it were made.`);
  if (isBegun !== (await begins(hidden))) return;
  async function* content(): AsyncIterable<Buffer> {
    if (!isBegun) yield header;
    yield* slice(store, hidden, isBegun ? header.length : 0, Infinity);
  }
  await store.write(hidden, Readable.from(content(), { objectMode: false }), 'replace');
}

export async function firstBytes(store: FileStore, path: string, length: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const bytes of slice(store, path, 0, length)) chunks.push(bytes);
  return Buffer.concat(chunks);
}

async function* slice(store: FileStore, path: string, start: number, length: number): AsyncIterable<Buffer> {
  // S3 refuses a range that begins at the end.
  if (start >= ((await store.stat(path))?.size ?? 0)) return;
  let left = length;
  for await (const bytes of await store.read(path, start)) {
    yield bytes.subarray(0, left);
    left -= bytes.length;
    if (left <= 0) return;
  }
}
