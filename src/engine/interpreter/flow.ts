import type { Flow, State } from '#model/asl.ts';
import { messageOf } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { CANCELLED, type Cancellation } from './cancellation.ts';
import { StateFailure } from './failure.ts';
import { StateRun } from './state-run.ts';
import { runState } from './states.ts';
import type { ExecutionOutcome } from './storage.ts';
import type { Interpretation, Thread } from './thread.ts';
import { ScopedVariables } from './variables.ts';
import { type Exit, reopen, type StateVisit } from './visit.ts';

export const MAX_EXECUTION_SECONDS = { EXPRESS: 5 * 60, STANDARD: 365 * 24 * 60 * 60 } as const;

/** Runs an execution from where its history ends. Cancelled from outside, it ends as `ABORTED`. */
export function interpret(execution: Interpretation, outside: Cancellation): Promise<ExecutionOutcome> {
  const { runtime, flow, mode, input, startedAt, redrivenAt = startedAt } = execution;
  const { clock } = runtime;
  const deadline = Math.min(
    redrivenAt + (flow.TimeoutSeconds ?? Infinity) * 1000,
    startedAt + MAX_EXECUTION_SECONDS[mode] * 1000,
  );
  return outside.nest(async (cancellation) => {
    const unset = clock.alarm(deadline, () => cancellation.cancel());
    if (clock.now() >= deadline) cancellation.cancel();
    try {
      const output = await runFlow(flow, input, { execution, key: '', variables: new ScopedVariables(), cancellation });
      return { status: 'SUCCEEDED', output, endedAt: clock.now() };
    } catch (error) {
      const endedAt = clock.now();
      if (error !== CANCELLED) return { status: 'FAILED', failure: asFailure(error).failure, endedAt };
      if (outside.cancelled) return { status: 'ABORTED', failure: {}, endedAt };
      return { status: 'TIMED_OUT', failure: { error: 'States.Timeout' }, endedAt };
    } finally {
      unset();
    }
  });
}

/**
 * Runs a flow to its end. What its thread did before a crash or a redrive is replayed from the history, not repeated.
 */
export async function runFlow(flow: Flow, input: Json, thread: Thread): Promise<Json> {
  const { history, runtime } = thread.execution;
  let at: Exit = { output: input, next: flow.StartAt };
  let unfinished: StateVisit | undefined;
  try {
    for (const visit of history.earlier(thread.key)) {
      if (visit.exit?.assigned) thread.variables.assign(visit.exit.assigned);
      if (visit.exit) at = visit.exit;
      else unfinished = resume(visit, history.redrives);
    }
    while (at.next !== undefined) {
      await runtime.pacer.pause();
      thread.cancellation.check();
      const state = flow.States[at.next] as State;
      const visit = unfinished ?? history.enter(thread.key, at.next, state.Type, at.output, runtime.clock.now());
      unfinished = undefined;
      at = await visitState(state, new StateRun(thread, visit));
    }
    return at.output;
  } finally {
    thread.variables.drop();
  }
}

function resume(visit: StateVisit, redrives: number): StateVisit {
  if (visit.redrives < redrives) reopen(visit, redrives);
  else if (visit.status === 'FAILED') throw StateFailure.of(visit.failure ?? {});
  return visit;
}

async function visitState(state: State, step: StateRun): Promise<Exit> {
  const { visit, execution } = step;
  if (visit.status !== 'RUNNING') {
    visit.status = 'RUNNING';
    visit.endedAt = undefined;
    step.save();
  }
  try {
    const exit = await runState(state, step);
    execution.history.count(1);
    visit.exit = exit;
    visit.status = visit.failure ? 'FAILED' : 'SUCCEEDED';
    return exit;
  } catch (error) {
    visit.status = error === CANCELLED ? 'ABORTED' : 'FAILED';
    if (error !== CANCELLED) visit.failure = asFailure(error).failure;
    throw error;
  } finally {
    visit.endedAt = execution.runtime.clock.now();
    step.save();
    // An iteration's machine is `machine/label`.
    execution.runtime.onVisit?.(
      execution.id.machine.replace(/\/.*/, ''),
      visit.name,
      visit.exit && (visit.exit.by ?? 'next'),
    );
  }
}

/** An internal error of the engine fails only this execution. */
function asFailure(error: unknown): StateFailure {
  return error instanceof StateFailure ? error : new StateFailure('States.Runtime', messageOf(error));
}
