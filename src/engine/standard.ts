import type { MachineDefinition } from '#model/asl.ts';
import type { Failure } from '#model/fault.ts';
import { HISTORY_EVENTS, RESUME_DAYS } from '#model/limits.ts';
import { DAY_MS } from '#model/time.ts';
import type { ExecutionId } from '#platform/machines.ts';
import { EventDispatcher } from './event-dispatcher.ts';
import { interpret, MAX_EXECUTION_SECONDS } from './interpreter/flow.ts';
import { History } from './interpreter/history.ts';
import type { TokenAnswer } from './interpreter/storage.ts';
import type { EngineRuntime } from './interpreter/thread.ts';
import type { StateVisit } from './interpreter/visit.ts';
import type { CheckedMachine } from './machine-cache.ts';
import type { EngineOptions, StatusEvent } from './options.ts';
import type { Pending } from './pending.ts';
import { EngineRefusal } from './refusal.ts';
import { Committer } from './store/committer.ts';
import { EngineLock } from './store/engine-lock.ts';
import { type ExecutionRow, Executions, readAnswer, readVisits } from './store/executions.ts';
import { Outbox } from './store/outbox.ts';
import { OwnedExecution } from './store/owned-execution.ts';
import type { Sql } from './store/sql.ts';

const KEEP_MS = 90 * DAY_MS;

/**
 * Standard executions. Each that is running has one owner among the processes that share the file. Another process
 * changes it only in a transaction that leaves the owner a notice, and every transaction begins by reading its notices.
 */
export class StandardExecutions {
  readonly table: Executions;
  readonly #sql: Sql;
  readonly #runtime: EngineRuntime;
  readonly #onError: (error: unknown) => void;
  readonly #pending: Pending;
  readonly owner: EngineLock;
  readonly #outbox: Outbox;
  readonly #committer: Committer;
  readonly #owned = new Map<number, OwnedExecution>();
  readonly #dispatcher: EventDispatcher;
  #closing = false;

  constructor(
    sql: Sql,
    runtime: EngineRuntime,
    pending: Pending,
    host: Pick<EngineOptions, 'file' | 'onStatusChange' | 'onError'>,
  ) {
    this.#sql = sql;
    this.#runtime = runtime;
    this.#pending = pending;
    this.#onError = host.onError;
    this.table = new Executions(sql);
    this.owner = new EngineLock(host.file);
    this.#outbox = new Outbox(sql);
    this.#committer = new Committer(sql, runtime.clock, () => this.#readNotices(), host.onError);
    this.#dispatcher = new EventDispatcher(host, (event) =>
      this.#committer.enlistLazily(this.#outbox.delivered(event)),
    );
  }

  async start(id: ExecutionId, program: CheckedMachine, input: string): Promise<boolean> {
    const { row, earlier } = await this.#committer.requestSynced(() => {
      const row = this.table.insert(id, program, input, this.owner.claim(), this.#runtime.clock.now());
      return { row, earlier: row ? undefined : this.table.find(id) };
    });
    if (row) this.#drive(row, program.definition, false);
    return !earlier || (earlier.status === 'RUNNING' && earlier.input === input);
  }

  async redrive(id: ExecutionId): Promise<void> {
    const { row, definition } = await this.#committer.requestSynced(() => {
      const now = this.#runtime.clock.now();
      const ended = this.#existing(id);
      checkRedrivable(ended, readVisits(this.#sql, ended.key, ''), now);
      const row = this.table.reopen(ended, this.owner.claim(), now);
      return { row, definition: this.table.definition(row.definition) };
    });
    this.#drive(row, definition, true);
  }

  async stop(id: ExecutionId, failure: Failure): Promise<void> {
    const stopped = await this.#committer.requestSynced(() => {
      const row = this.#existing(id);
      if (row.owner === null) return undefined;
      if (row.owner !== this.owner.id) this.table.notify(row.owner, { execution: row.key, token: null });
      const ended = this.table.end(row, { status: 'ABORTED', failure, endedAt: this.#runtime.clock.now() });
      return { key: row.key, event: this.#outbox.add(ended, this.owner.claim()) };
    });
    if (!stopped) return;
    this.#owned.get(stopped.key)?.lose();
    this.#background(this.#dispatcher.deliver(stopped.event));
  }

  async answer(token: string, answer: TokenAnswer): Promise<boolean> {
    const waiting = await this.#committer.requestSynced(() => {
      const row = this.table.answer(token, answer, this.#runtime.clock.now());
      if (row?.owner && row.owner !== this.owner.id) this.table.notify(row.owner, { execution: row.key, token });
      return row;
    });
    if (waiting) this.#owned.get(waiting.key)?.hear(token, answer);
    return waiting !== undefined;
  }

  async poll(): Promise<void> {
    const isNoticed = this.#owned.size > 0 && this.table.hasNotices(this.owner.id);
    if (isNoticed || this.#committer.hasWrites) await this.#committer.request(() => undefined);
  }

  async takeOverOrphans(): Promise<void> {
    for (const dead of this.table.owners().filter((owner) => !this.owner.lives(owner))) {
      const definitions = new Map<string, MachineDefinition>();
      const { rows, events } = await this.#committer.request(() => {
        const owner = this.owner.claim();
        const rows = this.table.takeOver(dead, owner);
        for (const hash of new Set(rows.map((row) => row.definition)))
          definitions.set(hash, this.table.definition(hash));
        return { rows, events: this.#outbox.takeOver(dead, owner) };
      });
      for (const event of events) this.#background(this.#dispatcher.deliver(event));
      for (const row of rows) this.#drive(row, definitions.get(row.definition) as MachineDefinition, true);
    }
  }

  deadOwnerOf(id: ExecutionId): string | undefined {
    const owner = this.table.find(id)?.owner;
    return owner && !this.owner.lives(owner) ? owner : undefined;
  }

  async takeOver(id: ExecutionId): Promise<void> {
    const dead = this.deadOwnerOf(id);
    if (!dead) return;
    const row = await this.#committer.request(() => this.table.takeOverOne(id, dead, this.owner.claim()));
    if (row) this.#drive(row, this.table.definition(row.definition), true);
  }

  /** Deletes the executions that are past AWS's retention period. */
  async prune(): Promise<void> {
    this.owner.sweep();
    while (await this.#committer.request(() => this.table.prune(this.#runtime.clock.now() - KEEP_MS)));
  }

  park(): void {
    this.#closing = true;
    this.#dispatcher.close();
    for (const execution of this.#owned.values()) execution.park();
  }

  close(): void {
    this.#committer.close();
    for (const execution of this.#owned.values()) execution.lose();
    this.owner.resign();
  }

  #existing(id: ExecutionId): ExecutionRow {
    const row = this.table.find(id);
    if (row) return row;
    throw new EngineRefusal('ExecutionDoesNotExist', `"${id.machine}" has no Standard execution "${id.name}".`);
  }

  #drive(row: ExecutionRow, flow: MachineDefinition, resumed: boolean): void {
    // The next engine takes it over.
    if (this.#closing) return;
    const storage = new OwnedExecution(row.key, this.#sql, this.#committer);
    this.#owned.set(row.key, storage);
    this.#background(this.#run(row, flow, storage, resumed));
  }

  async #run(row: ExecutionRow, flow: MachineDefinition, storage: OwnedExecution, resumed: boolean): Promise<void> {
    const { machine, name, startedAt, redrives } = row;
    const visits = resumed ? storage.visits('') : [];
    const outcome = await interpret(
      {
        runtime: this.#runtime,
        id: { machine, name },
        mode: 'STANDARD',
        flow,
        input: JSON.parse(row.input),
        startedAt,
        redrivenAt: row.redrivenAt ?? undefined,
        history: new History('STANDARD', { storage, iteration: '', redrives, visits }),
        storage,
      },
      storage.cancellation,
    );
    let event: StatusEvent | undefined;
    // Otherwise a power cut could revive an execution whose end has been reported.
    storage.syncNextCommit();
    storage.defer(() => {
      event = this.#outbox.add(this.table.end(row, outcome), this.owner.id);
    });
    await storage.committed();
    if (this.#owned.get(row.key) === storage) this.#owned.delete(row.key);
    if (event && !storage.cancellation.cancelled) await this.#dispatcher.deliver(event);
  }

  #readNotices(): void {
    for (const { execution, token } of this.table.takeNotices(this.owner.id)) {
      const owned = this.#owned.get(execution);
      const answer = token && readAnswer(this.#sql, token);
      if (token === null) owned?.lose();
      else if (answer) owned?.hear(token, answer);
    }
  }

  #background(work: Promise<void>): void {
    this.#pending.track(work).catch(this.#onError);
  }
}

/** Refuses a redrive where AWS does, with its reasons. */
function checkRedrivable(
  { status, startedAt, endedAt }: ExecutionRow,
  visits: readonly StateVisit[],
  now: number,
): void {
  const refuse = (reason: string): never => {
    throw new EngineRefusal('ExecutionNotRedrivable', reason);
  };
  if (status === 'RUNNING' || status === 'SUCCEEDED') refuse(`Execution is ${status} and cannot be redriven.`);
  if (now - (endedAt ?? now) > RESUME_DAYS * DAY_MS) refuse('Execution redrivable period exceeded.');
  if (now - startedAt >= MAX_EXECUTION_SECONDS.STANDARD * 1000)
    refuse('Execution has exceeded the max execution time.');
  // Beside the event that ended it, there must be room for the redrive's own and for one more.
  if (visits.some(({ events }) => events + 3 > HISTORY_EVENTS)) refuse('Execution history event limit exceeded.');
}
