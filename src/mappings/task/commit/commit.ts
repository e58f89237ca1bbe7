import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { FaultError, messageOf } from '#model/fault.ts';
import type { IfExists } from '#model/files.ts';
import type { TaskResult } from '#model/payloads.ts';
import { newRunId } from '#model/run-id.ts';
import type { StepReport } from '#model/step-report.ts';
import { alreadyThere, filePath, isFault, partName } from '#platform/files/paths.ts';
import type { FileStore } from '#platform/storage.ts';
import type { Key } from '#platform/table.ts';
import { saveVariables, type VariablesChange } from '#runs/task-variables.ts';
import type { OutputFile } from '../../targets/outputs.ts';
import { TaskConnections } from '../connections.ts';
import type { TaskRequest } from '../open-work.ts';
import { noteUndelivered } from '../state/staged.ts';
import type { Work } from '../work.ts';
import {
  type CommitAction,
  type CommitResources,
  describeAction,
  type Evidence,
  evidenceFor,
  type FileAction,
  firstBytes,
  perform,
  restore,
  tookEffect,
} from './actions.ts';
import { isRepeatable, queryWrites } from './idempotence.ts';
import type { CommitUnit, Rerun } from './progress.ts';

/**
 * The record of a task's commit. Files are uploaded under hidden names and redo logs are saved, and then the actions
 * follow one by one: databases, files, and last the variables. Until the first action has taken effect the commit can
 * be abandoned. From then on, whoever finds the record finishes it.
 */
export interface CommitRecord {
  /** It has the form of a run's id, and names the stage that holds the redo logs. */
  readonly id: string;
  readonly runId: string;
  readonly stageOf: string;
  /** How many actions there are. They are stored beside the record. */
  readonly actions: number;
  /** How many of them have taken effect. */
  readonly done: number;
  /** Present while the next one may have too. */
  readonly begun?: Evidence | undefined;
  readonly variables?:
    | {
        readonly task: string;
        readonly change: VariablesChange;
        readonly stagedBy?: string | undefined;
        /** The run whose stage has rows that the change passes. */
        readonly undelivered?: string | undefined;
      }
    | undefined;
  readonly result: TaskResult;
  /** For the report of the attempt that finishes it. */
  readonly steps: readonly StepReport[];
  readonly rerun: Rerun;
}

/** A commit has stopped after some of its actions. */
export class PartlyDone extends Error {}

const CHUNK = { highWaterMark: 2 ** 20 };
const ACTIONS_PER_ITEM = 100;
const HEADER_BYTES = 64 * 1024;
/** For finding out what a failure has left, when the task's own time may be up. */
const AFTERMATH_MS = 10_000;

/** Publishes all that the task has made. `lastCheck` can still call it off. */
export async function commit(
  work: Work,
  unit: CommitUnit,
  outcome: Pick<CommitRecord, 'variables' | 'result' | 'steps' | 'rerun'>,
  lastCheck: () => Promise<void>,
): Promise<void> {
  const { platform, runId, connections, outputs, signal } = work;
  const { files, outdated } = outputs;
  const [only] = files;
  const isOneStep = files.length + outdated.length <= 1 && !connections.inTransaction && !outcome.variables;
  if (isOneStep && outdated.length === 0 && (!only || only.ifExists === 'replace')) {
    await lastCheck();
    if (only) await upload(await connections.files(only.connection), only.path, only.disk, 'replace', signal);
    work.ledger.published = files;
    const { result, rerun } = outcome;
    // The journal keeps the result of a whole task, and nothing else needs a record of this one.
    const isWhole = unit.record.name === unit.progress.request.plan.name && unit.record.holder === undefined;
    return isWhole && rerun === 'harmless' ? undefined : unit.update({ done: { result, rerun } });
  }

  const id = newRunId();
  const actions = await actionsOf(work, id);
  const reach = { connections, logs: platform.storage.stage(id) };
  const record = { id, runId, stageOf: connections.stageOf, actions: actions.length, done: 0, ...outcome };
  const running = new RunningCommit(unit, record, actions);
  const databases = connections.written.length;
  const outputOf = (index: number): OutputFile | undefined => files[index - databases];
  try {
    await running.save({});
    await running.saveActions();
    for (const [index, action] of actions.entries())
      await prepare(action, outputOf(index), reach, unit.progress.request);
    await checkConstraints(connections);
    await lastCheck();
    for (const [index, action] of actions.entries()) {
      await running.begin(index, reach);
      const ifBegun = outputOf(index)?.ifBegun;
      await perform(action, reach, ifBegun !== undefined).catch(async (error: unknown) => {
        if (!ifBegun || action.kind !== 'file' || !isFault(error, 'File.Exists')) throw error;
        await running.save({ begun: undefined });
        await upload(await connections.files(action.connection), action.hidden, await ifBegun(), 'replace');
        await running.begin(index, reach);
        await perform(action, reach);
      });
    }
    await running.end();
  } catch (error) {
    await connections.rollback();
    await running.withReach(AbortSignal.timeout(AFTERMATH_MS), (fresh) => running.afterFailure(error, fresh));
  } finally {
    work.ledger.published = running.made;
  }
}

/** Finishes or abandons the commit that an attempt has left, if it has left one. */
export async function recoverCommit(unit: CommitUnit): Promise<void> {
  const { commit: record } = unit.record;
  if (!record) return;
  const { platform, signal } = unit.progress.request;
  await unit.update({});
  const { partition, sort } = actionsKey(unit, record.id);
  const actions = (await platform.table.query<CommitAction[]>(partition, sort)).flatMap(({ value }) => value);
  const running = new RunningCommit(unit, record, actions);
  await running.withReach(signal, (reach) => running.recover(reach));
}

class RunningCommit {
  constructor(
    private readonly unit: CommitUnit,
    private record: CommitRecord,
    private readonly actions: readonly CommitAction[],
  ) {}

  private get request(): TaskRequest {
    return this.unit.progress.request;
  }

  get made(): readonly CommitAction[] {
    return this.actions.slice(0, this.record.done);
  }

  async save(changes: Partial<CommitRecord>): Promise<void> {
    const record = { ...this.record, ...changes };
    await this.unit.update({ commit: record });
    this.record = record;
  }

  async saveActions(): Promise<void> {
    for (const [page, key] of this.pages().entries())
      await this.request.platform.table.put(
        key,
        this.actions.slice(page * ACTIONS_PER_ITEM, (page + 1) * ACTIONS_PER_ITEM),
      );
  }

  async begin(index: number, reach: CommitResources): Promise<void> {
    await this.save({ done: index, begun: await evidenceFor(this.actions[index] as CommitAction, reach) });
  }

  async end(): Promise<void> {
    const { variables, result, rerun, actions } = this.record;
    if (variables) {
      await this.save({ done: actions, begun: undefined });
      if (variables.undelivered)
        await noteUndelivered(this.request.platform.table, variables.task, variables.undelivered);
      await saveVariables(this.request.platform.table, variables.task, variables.change, variables.stagedBy);
    }
    await this.unit.update({ commit: undefined, done: { result, rerun } });
    await this.cleanUp();
  }

  async withReach(signal: AbortSignal, use: (reach: CommitResources) => Promise<void>): Promise<void> {
    const { platform, openers } = this.request;
    const connections = new TaskConnections(platform, openers, this.record.stageOf, signal);
    await use({ connections, logs: platform.storage.stage(this.record.id) }).finally(() => connections.close());
  }

  async recover(reach: CommitResources): Promise<void> {
    await this.settle(reach);
    if (this.record.done === 0 && this.record.actions > 0) return this.abandon(reach);
    for (let index = this.record.done; index < this.record.actions; index++) {
      const action = this.actions[index] as CommitAction;
      try {
        await restore(action, reach, this.request.platform.secrets);
        await this.begin(index, reach);
        await perform(action, reach);
      } catch (error) {
        await reach.connections.rollback();
        await this.settle(reach, error);
        if (this.record.done > index) continue;
        // Its own run can be resumed again and again. A later run needs a way past what can never be done.
        if (this.record.runId === this.request.runId && !isLost(action, error)) throw this.partlyDone(error);
        const doubt = `Run ${this.record.runId} stopped halfway, and ${describeAction(action)} cannot be made up for: ${this.request.redactor?.hide(messageOf(error)) ?? messageOf(error)} Fix that and repeat it, or skip it and go without.`;
        if ((await this.request.attempt.decide(`${this.record.id} ${index} failed`, doubt)) === 'repeat') index--;
        else await this.skip(index, reach);
      }
    }
    await this.end();
  }

  /** Goes on if the action that failed took effect all the same. Otherwise it throws. */
  async afterFailure(error: unknown, reach: CommitResources): Promise<void> {
    const { done, begun } = this.record;
    try {
      await this.settle(reach, error);
    } catch (second) {
      throw isFault(second, 'Outcome.Unknown') ? second : this.partlyDone(error);
    }
    if (begun && this.record.done > done) return this.recover(reach);
    if (this.record.done > 0) throw this.partlyDone(error);
    // What cannot be removed now stays on record for the next attempt.
    await this.abandon(reach).catch(() => {});
    throw error;
  }

  /** Finds out whether the action that was begun took effect, or has the user say. `error` is what it failed with. */
  private async settle(reach: CommitResources, error?: unknown): Promise<void> {
    const { id, runId, done, begun } = this.record;
    const action = this.actions[done];
    if (!begun || !action) return;
    let took = isRefusal(action, error) ? false : await tookEffect(action, begun, reach);
    if (took === undefined) {
      const doubt = `Run ${runId} was cut off during ${describeAction(action)}, which may or may not have been made.`;
      took = (await this.request.attempt.decide(`${id} ${done}`, doubt)) === 'skip';
      if (took) return this.skip(done, reach);
    }
    await this.save({ done: took ? done + 1 : done, begun: undefined });
  }

  private async skip(index: number, reach: CommitResources): Promise<void> {
    await this.save({ done: index + 1, begun: undefined });
    await removeHidden(this.actions.slice(index, index + 1), reach);
  }

  private async abandon(reach: CommitResources): Promise<void> {
    // Written first, so that a holder who was only taken for dead cannot go on.
    await this.save({});
    await removeHidden(this.actions, reach);
    await this.unit.update({ commit: undefined });
    await this.cleanUp();
  }

  /** Nothing refers to these any more, so a failure to remove them is no failure of the task. */
  private async cleanUp(): Promise<void> {
    const { table, storage } = this.request.platform;
    const hasLogs = this.actions.some((action) => action.kind === 'database' && action.log !== undefined);
    await Promise.allSettled([
      ...this.pages().map((key) => table.delete(key)),
      hasLogs && storage.emptyStage(this.record.id),
    ]);
  }

  private pages(): Key[] {
    const count = Math.ceil(this.record.actions / ACTIONS_PER_ITEM);
    return Array.from({ length: count }, (_, page) => actionsKey(this.unit, this.record.id, page));
  }

  private partlyDone(error: unknown): PartlyDone {
    const { done, begun } = this.record;
    const list = (actions: readonly CommitAction[]): string =>
      actions.slice(0, 10).map(describeAction).join(', ') + (actions.length > 10 ? ', …' : '');
    const made = done > 0 ? ` Done by then: ${list(this.made)}.` : '';
    const open = begun ? ` Perhaps done: ${list(this.actions.slice(done, done + 1))}.` : '';
    return new PartlyDone(`${messageOf(error)}${made}${open} A resume, or the task's next run, does only the rest.`);
  }
}

function actionsKey({ progress }: CommitUnit, id: string, page?: number): Key {
  return progress.key(`actions ${id} ${page === undefined ? '' : String(page).padStart(6, '0')}`);
}

async function actionsOf({ connections, outputs, mapping }: Work, id: string): Promise<CommitAction[]> {
  const actions: CommitAction[] = connections.written.map(({ connection, log }, index) => ({
    kind: 'database',
    connection,
    log: log?.isWhole && !queryWrites(mapping, connection) ? String(index) : undefined,
    repeatable: isRepeatable(mapping, connection),
  }));
  for (const [index, output] of outputs.files.entries()) {
    const { connection, path, ifExists } = output;
    const hidden = posix.join(posix.dirname(filePath(path)), partName(`${id}-${index}`));
    // An earlier action on the same file settles its header.
    const header =
      ifExists === 'append' && outputs.pending(connection, path)[0] === output
        ? await headerOf(output, connections)
        : undefined;
    actions.push({ kind: 'file', connection, path, ifExists, hidden, header });
  }
  return [...actions, ...outputs.outdated.map((file) => ({ kind: 'removal' as const, ...file }))];
}

async function headerOf(output: OutputFile, connections: TaskConnections): Promise<string | undefined> {
  if (!output.hasHeader) return undefined;
  const start = output.ifBegun
    ? Buffer.concat(await createReadStream(output.disk, { end: HEADER_BYTES }).toArray())
    : await firstBytes(await connections.files(output.connection), output.path, HEADER_BYTES);
  const end = start.indexOf('\n') + 1;
  // In UTF-16 a line feed has a second byte. A longer line than this would not leave room in the record.
  return end > 0 && end < 2048 ? start.toString('base64', 0, start[end] === 0 && end % 2 ? end + 1 : end) : undefined;
}

async function prepare(
  action: CommitAction,
  output: OutputFile | undefined,
  reach: CommitResources,
  request: TaskRequest,
): Promise<void> {
  const { connections, logs } = reach;
  if (action.kind === 'database' && action.log !== undefined)
    await connections.written[Number(action.log)]?.log?.save(logs, action.log, request);
  if (action.kind !== 'file' || !output) return;
  const store = await connections.files(action.connection);
  if (action.ifExists === 'fail' && (await store.stat(action.path))) throw alreadyThere(action.path);
  // `ifBegun` still needs the file on this disk.
  await upload(
    output.ifBegun ? { write: store.write.bind(store) } : store,
    action.hidden,
    output.disk,
    'fail',
    request.signal,
  );
}

/** PostgreSQL checks deferred constraints at the commit, by when another database would have committed. */
async function checkConstraints(connections: TaskConnections): Promise<void> {
  for (const { connection } of connections.written.slice(1)) {
    const session = await connections.database(connection);
    if (session.remembersTransactions) await session.execute('SET CONSTRAINTS ALL IMMEDIATE');
  }
}

function upload(
  store: Pick<FileStore, 'write' | 'adopt'>,
  path: string,
  disk: string,
  ifExists: IfExists,
  signal?: AbortSignal,
): Promise<void> {
  return (
    store.adopt?.(path, disk, ifExists) ?? store.write(path, createReadStream(disk, { signal, ...CHUNK }), ifExists)
  );
}

async function removeHidden(actions: readonly CommitAction[], { connections }: CommitResources): Promise<void> {
  const files = actions.filter((action): action is FileAction => action.kind === 'file');
  await Promise.allSettled(
    files.map(async ({ connection, hidden }) => (await connections.files(connection)).delete(hidden)),
  );
}

/** The database has answered that it does not commit. */
function isRefusal({ kind }: CommitAction, error: unknown): boolean {
  return (
    kind === 'database' &&
    error instanceof FaultError &&
    ['Database.Constraint', 'Database.Busy'].includes(error.fault.code)
  );
}

/** No repeat can make up for it. */
function isLost(action: CommitAction, error: unknown): boolean {
  return isFault(error, 'File.NotFound') || (action.kind === 'database' && action.log === undefined);
}
