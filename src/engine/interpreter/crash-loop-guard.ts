import { StateFailure } from './failure.ts';
import type { StateRun } from './state-run.ts';
import type { StateAttempt } from './visit.ts';

/** From this many deaths on, a call is made alone among those like it, so that a bystander is not blamed. */
const SUSPECTED_AT = 2;
const FAILED_AT = 4;

/** Functions run in the engine's own process, so one that takes all memory would end it again at every start. */
export class CrashLoopGuard {
  readonly #underWay = new Map<StateAttempt, StateRun>();
  #turn: Promise<unknown> = Promise.resolve();

  /** Makes the call, unless the engine has died during it too often. `call` commits the count before it begins. */
  async watch<Result>(attempt: StateAttempt, step: StateRun, call: () => Promise<Result>): Promise<Result> {
    if (!step.execution.storage) return call();
    const deaths = attempt.unended ?? 0;
    if (deaths >= FAILED_AT) {
      const cause = `Stepgate died ${deaths} times during the step "${step.visit.name}", which may take more memory than there is. The step was not begun again.`;
      throw new StateFailure('Runtime.ExitError', cause);
    }
    const counted = (): Promise<Result> => {
      step.thread.cancellation.check();
      count(attempt, step, deaths + 1);
      this.#underWay.set(attempt, step);
      return call().finally(() => this.#underWay.delete(attempt));
    };
    if (deaths < SUSPECTED_AT) return counted();
    const turn = this.#turn.then(counted, counted);
    this.#turn = turn;
    return step.thread.cancellation.race(turn);
  }

  /** The engine is closing of its own accord. */
  markCleanExit(): void {
    for (const [attempt, step] of this.#underWay) count(attempt, step, 0);
  }
}

function count(attempt: StateAttempt, step: StateRun, unended: number): void {
  attempt.unended = unended;
  step.save();
}
