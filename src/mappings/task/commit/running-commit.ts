import { FaultError, messageOf } from '#model/fault.ts';
import type { TaskResult } from '#model/payloads.ts';
import type { StepReport } from '#model/step-report.ts';
import { isFault, uploadPathOf } from '#platform/files/paths.ts';
import { hasUnknownOutcome } from '#platform/journal.ts';
import type { Key } from '#platform/table.ts';
import { saveVariables, type VariablesChange } from '#runs/task-variables.ts';
import { TaskConnections } from '../connections.ts';
import type { TaskRequest } from '../open-work.ts';
import { noteUndelivered } from '../state/staged.ts';
import {
  type CommitAction,
  type CommitResources,
  describeAction,
  type Evidence,
  evidenceFor,
  type PublishAction,
  perform,
  restore,
  tookEffect,
} from './actions.ts';
import type { CommitUnit, Rerun } from './progress.ts';
import { NotRedoable } from './redo-log.ts';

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
  /** Present once the next action has begun, until its outcome is recorded. */
  readonly begun?: Evidence | undefined;
  readonly variables?:
    | {
        readonly task: string;
        readonly change: VariablesChange;
        readonly stagedBy?: string | undefined;
        /** The run whose stage holds rows that the new watermark has passed. */
        readonly undelivered?: string | undefined;
      }
    | undefined;
  /** The mapping masks fields, so database messages, which may quote their values, must be redacted. */
  readonly masks?: boolean | undefined;
  readonly result: TaskResult;
  /** For the report of the attempt that finishes it. */
  readonly steps: readonly StepReport[];
  readonly rerun: Rerun;
}

/** A commit has stopped after some of its actions. */
export class PartlyDone extends Error {}

const ACTIONS_PER_ITEM = 100;

/** Finishes or abandons an earlier attempt's incomplete commit, if there is one. */
export async function recoverCommit(unit: CommitUnit): Promise<void> {
  const { commit: record } = unit.record;
  if (!record) return;
  const { platform, signal } = unit.progress.request;
  await unit.update({});
  const { partition, sort } = actionsKey(unit, record.id);
  const actions = (await platform.table.query<CommitAction[]>(partition, sort)).flatMap(({ value }) => value);
  const running = new RunningCommit(unit, record, actions);
  await running.withResources(signal, (resources) => running.recover(resources));
}

/** A commit record and its actions, as held by the attempt that performs or recovers the commit. */
export class RunningCommit {
  /** An action is known to have been performed, but the stored record does not say so yet. */
  private isUnsaved = false;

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
    this.isUnsaved = false;
  }

  async saveActions(): Promise<void> {
    for (const [page, key] of this.pages().entries())
      await this.request.platform.table.put(
        key,
        this.actions.slice(page * ACTIONS_PER_ITEM, (page + 1) * ACTIONS_PER_ITEM),
      );
  }

  async begin(index: number, resources: CommitResources): Promise<void> {
    await this.save({ done: index, begun: await evidenceFor(this.actions[index] as CommitAction, resources) });
  }

  /** Saved with the next write, so that a later failure does not leave the action's outcome unknown. */
  performed(index: number): void {
    this.record = { ...this.record, done: index + 1, begun: undefined };
    this.isUnsaved = true;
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

  async withResources(signal: AbortSignal, use: (resources: CommitResources) => Promise<void>): Promise<void> {
    const { platform, openers } = this.request;
    const connections = new TaskConnections(platform, openers, this.record.stageOf, signal);
    await use({ connections, logs: platform.storage.stage(this.record.id) }).finally(() => connections.close());
  }

  async recover(resources: CommitResources): Promise<void> {
    await this.resolveOutcome(resources);
    if (this.record.done === 0 && this.record.actions > 0) return this.abandon(resources);
    for (let index = this.record.done; index < this.record.actions; index++) {
      const action = this.actions[index] as CommitAction;
      try {
        await restore(action, resources, this.request.platform.secrets);
        await this.begin(index, resources);
        await perform(action, resources);
        this.performed(index);
      } catch (error) {
        await resources.connections.rollback();
        await this.resolveOutcome(resources, error);
        if (this.record.done > index) continue;
        // The commit's own run can be resumed until the cause is fixed. A later run must be able to skip the action.
        if (this.record.runId === this.request.runId && !isUnrecoverable(error)) throw this.partlyDone(error);
        const reason = messageOf(this.redacted(error));
        const question = `Run ${this.record.runId} stopped halfway, and ${describeAction(action)} cannot be finished: ${this.request.redactor?.hide(reason) ?? reason} Fix that and repeat it, or skip it and lose its rows.`;
        if ((await this.request.attempt.decide(`${this.record.id} ${index} failed`, question)) === 'repeat') index--;
        else await this.skip(index, resources);
      }
    }
    await this.end();
  }

  /** Finishes the commit if the failed action did take effect. Otherwise it throws. */
  async afterFailure(error: unknown, resources: CommitResources): Promise<void> {
    const { done, begun } = this.record;
    try {
      await this.resolveOutcome(resources, error);
    } catch (second) {
      throw isFault(second, 'Outcome.Unknown') ? second : this.partlyDone(error);
    }
    if (begun && this.record.done > done) return this.recover(resources);
    if (this.record.done > 0) throw this.partlyDone(error);
    // What cannot be removed now stays on record for the next attempt.
    await this.abandon(resources).catch(() => {});
    throw this.redacted(error);
  }

  /** Determines whether the started action took effect, or asks the user. `error` is what it failed with. */
  private async resolveOutcome(resources: CommitResources, error?: unknown): Promise<void> {
    if (this.isUnsaved) await this.save({});
    const { id, runId, done, begun } = this.record;
    const action = this.actions[done];
    if (!begun || !action) return;
    let took = isRefusal(action, error) ? false : await tookEffect(action, begun, resources);
    if (took === undefined) {
      const question = `Run ${runId} was cut off during ${describeAction(action)}, which may or may not have been made.`;
      took = (await this.request.attempt.decide(`${id} ${done}`, question)) === 'skip';
      if (took) return this.skip(done, resources);
    }
    await this.save({ done: took ? done + 1 : done, begun: undefined });
  }

  private async skip(index: number, resources: CommitResources): Promise<void> {
    await this.save({ done: index + 1, begun: undefined });
    await removeHidden(this.actions.slice(index, index + 1), resources);
  }

  private async abandon(resources: CommitResources): Promise<void> {
    // This write fences off an earlier holder that was presumed dead but is still running.
    await this.save({});
    await removeHidden(this.actions, resources);
    await this.unit.update({ commit: undefined });
    await this.cleanUp();
  }

  /** Nothing refers to these any more, so the task does not fail if they cannot be removed. */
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

  /** A constraint or a trigger that fires at the commit may quote a row. */
  private redacted(error: unknown): unknown {
    const mayQuoteRow =
      (isFault(error, 'Database.Constraint') || isFault(error, 'Database.Failed')) && !(error instanceof NotRedoable);
    if (!this.record.masks || !mayQuoteRow || hasUnknownOutcome(error.fault)) return error;
    const reason =
      'The database refused the commit. The reason is not shown, since it may hold a value that is masked.';
    return FaultError.of({ ...error.fault, reason });
  }

  private partlyDone(error: unknown): PartlyDone {
    const { done, begun } = this.record;
    const list = (actions: readonly CommitAction[]): string =>
      actions.slice(0, 10).map(describeAction).join(', ') + (actions.length > 10 ? ', …' : '');
    const made = done > 0 ? ` Done by then: ${list(this.made)}.` : '';
    const open = begun ? ` Perhaps done: ${list(this.actions.slice(done, done + 1))}.` : '';
    return new PartlyDone(
      `${messageOf(this.redacted(error))}${made}${open} A resume, or the task's next run, does only the rest.`,
    );
  }
}

function actionsKey({ progress }: CommitUnit, id: string, page?: number): Key {
  return progress.key(`actions ${id} ${page === undefined ? '' : String(page).padStart(6, '0')}`);
}

async function removeHidden(actions: readonly CommitAction[], { connections }: CommitResources): Promise<void> {
  const files = actions.filter((action): action is PublishAction => action.kind === 'file');
  await Promise.allSettled(
    files.flatMap(({ connection, hidden }) =>
      [hidden, uploadPathOf(hidden)].map(async (path) => (await connections.files(connection)).delete(path)),
    ),
  );
}

/** Whether the database definitely refused the commit. */
function isRefusal({ kind }: CommitAction, error: unknown): boolean {
  return (
    kind === 'database' &&
    error instanceof FaultError &&
    ['Database.Constraint', 'Database.Busy'].includes(error.fault.code)
  );
}

/** The action's rows are gone, so no retry can succeed. */
function isUnrecoverable(error: unknown): boolean {
  return isFault(error, 'File.NotFound') || error instanceof NotRedoable;
}
