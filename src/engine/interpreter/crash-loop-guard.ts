import { StateFailure } from './failure.ts';
import type { StateRun } from './state-run.ts';
import type { StateAttempt } from './visit.ts';

/** After this many crashes, suspect calls are made one at a time, so that only the one that causes them is failed. */
const ISOLATE_AFTER = 2;
const FAIL_AFTER = 4;
/** A suspect call first waits, uncounted, so that it is not blamed for kills or crashes that follow every start. */
const DELAY_MS = 5000;

/** Functions run in the engine's own process, so one that exhausts memory would crash it again at every start. */
export class CrashLoopGuard {
  readonly #inProgress = new Map<StateAttempt, StateRun>();
  #turn: Promise<unknown> = Promise.resolve();

  /** Makes the call, unless the engine has died during it too often. `call` commits the count before it begins. */
  async watch<Result>(attempt: StateAttempt, step: StateRun, call: () => Promise<Result>): Promise<Result> {
    if (!step.execution.storage) return call();
    const deaths = attempt.unended ?? 0;
    if (deaths >= FAIL_AFTER) {
      const cause = `Stepgate died ${deaths} times during the step "${step.visit.name}", which may take more memory than there is. The step was not begun again.`;
      throw new StateFailure('Runtime.ExitError', cause);
    }
    const counted = (): Promise<Result> => {
      step.thread.cancellation.check();
      count(attempt, step, deaths + 1);
      this.#inProgress.set(attempt, step);
      return call().finally(() => this.#inProgress.delete(attempt));
    };
    if (deaths < ISOLATE_AFTER) return counted();
    await step.sleepUntil(step.execution.runtime.clock.now() + DELAY_MS);
    const turn = this.#turn.then(counted, counted);
    this.#turn = turn;
    return step.thread.cancellation.race(turn);
  }

  /** An orderly shutdown does not count as a crash. */
  markCleanExit(): void {
    for (const [attempt, step] of this.#inProgress) count(attempt, step, 0);
  }
}

function count(attempt: StateAttempt, step: StateRun, unended: number): void {
  attempt.unended = unended;
  step.save();
}
