import type { HistoryEvent } from '@aws-sdk/client-sfn';
import type { Failure } from '#model/fault.ts';
import { isObject, type Json } from '#model/json.ts';
import type { HistoryStep } from '../machines.ts';

type Draft = { -readonly [Key in keyof HistoryStep]: HistoryStep[Key] };

interface Open {
  readonly step: Draft;
  /** The Parallel or Map that it is in. */
  readonly parent: Open | undefined;
  scheduled: number;
  /** Its result comes from a token or a job, so there is no envelope around it. */
  submitted: boolean;
}

/**
 * Folds an execution's events into steps. The events of branches are interleaved, so each is placed by its
 * `previousEventId`.
 */
export function toSteps(events: readonly HistoryEvent[]): HistoryStep[] {
  const all: Open[] = [];
  /** For each event, the state that its branch is in once it has happened. */
  const inside = new Map<number | undefined, Open | undefined>();
  let interrupted: Open[] = [];
  for (const event of events) {
    const { type = '', stateEnteredEventDetails: entered, stateExitedEventDetails: exited } = event;
    const time = Number(event.timestamp);
    let open = inside.get(event.previousEventId);
    if (entered) {
      const step = { name: entered.name ?? '', type: type.replace('StateEntered', ''), input: parse(entered.input) };
      const draft: Draft = { ...step, status: 'RUNNING', startedAt: time, attempts: 1 };
      open = { step: draft, parent: open, scheduled: 0, submitted: false };
      all.push(open);
    } else if (exited) {
      const named = ({ step }: Open): boolean => step.name === exited.name;
      open = enclosing(open, named) ?? all.findLast(named);
      if (open) leave(open, event, all);
      open = open?.parent;
    } else if (/^Execution(Failed|Aborted|TimedOut)$/.test(type)) {
      interrupted = all.filter(({ step }) => step.status === 'RUNNING');
      const failure = failureIn(event);
      for (const each of interrupted) {
        const failed = type === 'ExecutionFailed' && (each.step.failure || enclosing(open, (outer) => outer === each));
        end(each.step, failed ? 'FAILED' : 'ABORTED', time, failed ? { ...failure, ...each.step.failure } : undefined);
      }
    } else if (type === 'ExecutionRedriven') {
      for (const { step } of interrupted) reopen(step);
      open = interrupted.at(-1);
    } else {
      const container = /^(Parallel|Map)(State|Iteration|Run)/.exec(type)?.[1];
      if (container) open = enclosing(open, ({ step }) => step.type === container && isAbout(event, step));
      if (open) note(open, event);
    }
    inside.set(event.id, open);
  }
  return all.map(({ step }) => step);
}

function note(open: Open, event: HistoryEvent): void {
  const { step } = open;
  const { taskScheduledEventDetails: scheduled, taskSucceededEventDetails: succeeded } = event;
  if (scheduled || event.type === 'ParallelStateStarted' || event.type === 'MapStateStarted') {
    step.attempts = ++open.scheduled;
    delete step.failure;
  }
  if (scheduled) step.sent = unwrap(parse(scheduled.parameters), scheduled.resourceType === 'lambda');
  if (event.type === 'TaskSubmitted') open.submitted = true;
  if (succeeded) step.received = unwrap(parse(succeeded.output), !open.submitted);
  const failure = failureIn(event) ?? (/^(Parallel|Map)StateFailed$/.test(event.type ?? '') ? {} : undefined);
  if (failure) step.failure = { ...step.failure, ...failure };
}

function leave(open: Open, { timestamp, stateExitedEventDetails: exited }: HistoryEvent, all: readonly Open[]): void {
  const { step } = open;
  const time = Number(timestamp);
  const output = parse(exited?.output);
  if (step.failure || step.attempts > 1) {
    // States that failed or were aborted inside it have no event of their own.
    for (const { step: inner } of all.filter((each) => enclosing(each.parent, (outer) => outer === open))) {
      if (inner.status !== 'RUNNING') continue;
      end(inner, inner.failure || inner.type === 'Fail' ? 'FAILED' : 'ABORTED', time, inner.failure);
      if (step.failure && !step.failure.error && inner.failure) step.failure = inner.failure;
    }
  }
  end(step, step.failure ? 'FAILED' : 'SUCCEEDED', time, step.failure);
  step.output = output;
  if (!step.failure && step.type !== 'Choice') step.exit = 'next';
  const assigned = Object.entries(exited?.assignedVariables ?? {});
  if (assigned.length > 0) step.assigned = Object.fromEntries(assigned.map(([name, json]) => [name, parse(json)]));
}

function end(step: Draft, status: Draft['status'], time: number, failure: Failure | undefined): void {
  Object.assign(step, { status, endedAt: time }, failure && { failure });
}

function reopen(step: Draft): void {
  step.status = 'RUNNING';
  delete step.endedAt;
  delete step.failure;
}

function enclosing(open: Open | undefined, fits: (open: Open) => boolean): Open | undefined {
  return !open || fits(open) ? open : enclosing(open.parent, fits);
}

/** An iteration's events name their Map, which tells it from a Map inside it. */
function isAbout(event: HistoryEvent, step: Draft): boolean {
  const iteration = event.mapIterationFailedEventDetails ?? event.mapIterationAbortedEventDetails;
  return (iteration?.name ?? step.name) === step.name;
}

function failureIn(event: HistoryEvent): Failure | undefined {
  const details =
    event.taskFailedEventDetails ??
    event.taskTimedOutEventDetails ??
    event.taskStartFailedEventDetails ??
    event.taskSubmitFailedEventDetails ??
    event.evaluationFailedEventDetails ??
    event.mapRunFailedEventDetails ??
    event.executionFailedEventDetails;
  return details && { error: details.error, cause: details.cause };
}

function unwrap(value: Json, wrapped: boolean): Json {
  return wrapped && isObject(value) ? (value.Payload ?? null) : value;
}

function parse(json: string | undefined): Json {
  return JSON.parse(json ?? 'null');
}
