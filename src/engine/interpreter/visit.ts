import type { Failure } from '#model/fault.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import type { Execution, HistoryStep } from '#platform/machines.ts';
import { TOO_LARGE } from './failure.ts';

/**
 * One visit to a state: its history entry, and everything needed to resume it after a crash. It is stored as JSON, so a
 * change to it needs a new format in store/schema.ts.
 */
export interface StateVisit {
  /** Its place among the visits of its execution. */
  readonly seq: number;
  /** The branch or iteration that it is in. The execution's own flow is ''. */
  readonly thread: string;
  readonly name: string;
  readonly type: string;
  readonly input: Json;
  readonly startedAt: number;
  /** The number of its `StateEntered` event. */
  readonly eventId: number;
  /** How many events the history had when this was last saved. */
  events: number;
  /** How often the execution had been redriven when this was last worked on. */
  redrives: number;
  status: HistoryStep['status'];
  attempts: number;
  /**
   * Distinguishes the branches of one attempt from those of the previous one. A redrive keeps it, and so keeps their
   * work.
   */
  generation: number;
  attempt?: StateAttempt | undefined;
  /** What the latest attempt failed with. */
  failure?: Failure | undefined;
  /** How often each retrier has been used. */
  retries?: number[] | undefined;
  retryAt?: number | undefined;
  /** Present once the state has been left, by a catcher or not. */
  exit?: Exit;
  endedAt?: number | undefined;
}

/** The progress of one attempt. */
export interface StateAttempt {
  /**
   * A Task's or Parallel's arguments, or a Map's items. They are stored because evaluating them again might give other
   * values.
   */
  readonly request?: Json;
  readonly token?: string;
  /** The function has been given the token. */
  submitted?: boolean;
  /** When a Wait ends, or a token expires. */
  readonly until?: number;
  readonly mapRun?: string;
  /** How many times a Task's call was started but not finished, excluding clean shutdowns. 0.2.0 did not count. */
  unended?: number;
  /** The notes that a function saved for its retry under 0.2.0. */
  notes?: JsonObject | undefined;
  result?: Json;
}

export interface Exit {
  readonly output: Json;
  readonly assigned?: JsonObject | undefined;
  /** Undefined at the end of the flow. */
  readonly next?: string | undefined;
  /** The rule or catcher that was taken, if one was. */
  readonly by?: HistoryStep['exit'];
}

/** Resets an unfinished visit for a redrive, including its retry counts. */
export function reopen(visit: StateVisit, redrives: number): void {
  // AWS runs even the finished branches again when their data was too large.
  const afresh = visit.type === 'Task' || visit.failure?.error === TOO_LARGE;
  if (afresh) visit.generation++;
  const { attempt, failure } = visit;
  // A call that 0.2.0 cancelled has no journal entry, so its attempt is the only evidence that it was sent.
  const isUnjournaled = attempt !== undefined && attempt.unended === undefined && !attempt.token;
  if (afresh && (failure || (attempt?.result === undefined && !isUnjournaled))) visit.attempt = undefined;
  visit.attempts++;
  visit.redrives = redrives;
  visit.failure = visit.retries = visit.retryAt = undefined;
}

/** What the history shows of a visit. The other fields serve to resume it. */
export type VisitSummary = Omit<
  StateVisit,
  'seq' | 'thread' | 'eventId' | 'events' | 'redrives' | 'generation' | 'retries' | 'retryAt'
>;

/** An execution that is stopped from outside leaves its last visits running; they end when it does. */
export function toHistoryStep(visit: VisitSummary, execution: Execution): HistoryStep {
  const { name, type, input, startedAt, attempts, failure, exit, attempt } = visit;
  const cut = visit.status === 'RUNNING' && execution.status !== 'RUNNING';
  const endedAt = cut ? execution.endedAt : visit.endedAt;
  const { request, result } = (type === 'Task' && attempt) || {};
  const invoked = isObject(request) && 'FunctionName' in request;
  const sent = invoked ? request.Payload : request;
  const received = invoked && !attempt?.token && isObject(result) ? result.Payload : result;
  return {
    name,
    type,
    status: cut ? 'ABORTED' : visit.status,
    input,
    startedAt,
    attempts,
    ...(exit && { output: exit.output, exit: exit.by ?? 'next' }),
    ...(exit?.assigned && { assigned: exit.assigned }),
    ...(sent !== undefined && { sent }),
    ...(received !== undefined && { received }),
    ...(endedAt !== undefined && { endedAt }),
    ...(failure && { failure }),
  };
}
