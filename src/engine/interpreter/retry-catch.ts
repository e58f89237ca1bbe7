import type { MapState, Parallel, Retrier, Task } from '#model/asl.ts';
import type { Failure } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { matchesError, StateFailure } from './failure.ts';
import type { StateRun } from './state-run.ts';
import type { Exit } from './visit.ts';

/** Runs a state's attempts under its Retry and Catch. Each turn of the loop can begin from a visit that was stored. */
export async function withRetryAndCatch<Guarded extends Task | Parallel | MapState>(
  state: Guarded,
  step: StateRun,
  attempt: (state: Guarded, step: StateRun) => Promise<Json>,
): Promise<Exit> {
  const { visit } = step;
  for (;;) {
    if (visit.retryAt !== undefined) {
      await step.sleepUntil(visit.retryAt);
      visit.attempts++;
      visit.generation++;
      visit.attempt = visit.failure = visit.retryAt = undefined;
    }
    if (!visit.failure) {
      try {
        const result = visit.attempt?.result !== undefined ? visit.attempt.result : await attempt(state, step);
        return await step.leave(state, state.Next, result, { result });
      } catch (error) {
        if (!(error instanceof StateFailure)) throw error;
        visit.failure = error.failure;
      }
    }
    const { failure } = visit;
    visit.retryAt = planRetry(state.Retry ?? [], failure, step);
    step.save();
    if (visit.retryAt !== undefined) continue;

    const index = state.Catch?.findIndex(({ ErrorEquals }) => matchesError(ErrorEquals, failure)) ?? -1;
    const catcher = state.Catch?.[index];
    if (!catcher) throw StateFailure.of(failure);
    const errorOutput = { Error: failure.error ?? null, Cause: failure.cause ?? null };
    return { ...(await step.leave(catcher, catcher.Next, errorOutput, { errorOutput })), by: `catch${index}` };
  }
}

/** Uses up one retry of the first retrier that matches, and returns when it is due. */
function planRetry(retriers: readonly Retrier[], failure: Failure, { visit, execution }: StateRun): number | undefined {
  const index = retriers.findIndex(({ ErrorEquals }) => matchesError(ErrorEquals, failure));
  const retrier = retriers[index];
  const used = visit.retries?.[index] ?? 0;
  if (!retrier || used >= (retrier.MaxAttempts ?? 3)) return undefined;
  visit.retries = (visit.retries ?? retriers.map(() => 0)).with(index, used + 1);
  const { IntervalSeconds = 1, BackoffRate = 2, MaxDelaySeconds = Infinity, JitterStrategy } = retrier;
  const seconds = Math.min(IntervalSeconds * BackoffRate ** used, MaxDelaySeconds);
  return execution.runtime.clock.now() + Math.round(seconds * 1000 * (JitterStrategy === 'FULL' ? Math.random() : 1));
}
