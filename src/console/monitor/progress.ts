import type { RunStatus } from '#runs/run.ts';
import type { StepRun } from './step-runs.ts';

/** A run's outcome at a node of its diagram. `caught` means that the step failed and the run continued. */
export interface StepProgress {
  readonly outcome: 'done' | 'going' | 'failed' | 'caught' | 'stopped' | 'unrecorded';
  readonly times: number;
  readonly retries: number;
  readonly rows?: number;
}

const OUTCOMES = { RUNNING: 'going', SUCCEEDED: 'done', FAILED: 'caught', ABORTED: 'stopped' } as const;
export const UNRECORDED: StepProgress = { outcome: 'unrecorded', times: 0, retries: 0 };
const ONCE: StepProgress = { outcome: 'done', times: 1, retries: 0 };

/** By node id. `failed` are the steps whose faults ended the run and its `onFailure`. */
export function progressOf(
  status: RunStatus,
  stepRuns: readonly StepRun[],
  failed: readonly string[],
): Record<string, StepProgress> {
  const progress = new Map([['$start', ONCE]]);
  for (const { step, attempts, ...stepRun } of stepRuns) {
    const { times = 0, retries = 0 } = progress.get(step) ?? {};
    progress.set(step, { outcome: OUTCOMES[stepRun.status], times: times + 1, retries: retries + attempts - 1 });
  }
  /** The enclosing groups get the step's outcome too. */
  const settle = (id: string, outcome: StepProgress['outcome']): void => {
    const groups = [...progress.keys()].filter((outer) => holds(outer, id));
    for (const each of [...groups, id]) {
      progress.set(each, { ...(progress.get(each) ?? ONCE), outcome });
    }
  };
  for (const stepRun of stepRuns) if (stepRun.status === 'RUNNING') settle(stepRun.step, 'going');
  for (const stepRun of stepRuns)
    if (stepRun.status === 'ABORTED' && status === 'STOPPED') settle(stepRun.step, 'stopped');
  for (const id of failed) settle(id, 'failed');

  if (status === 'SUCCESS') progress.set('$end', ONCE);
  const last = stepRuns.at(-1);
  if (last && isAfterFailure(last.step)) {
    progress.set('$failure', ONCE);
    if (last.status !== 'RUNNING' && !failed.some(isAfterFailure)) progress.set('$failed', ONCE);
  }
  return Object.fromEntries(progress);
}

export function isAfterFailure(step: string): boolean {
  return step.startsWith('onFailure.');
}

/** Whether `inner` is in a loop, a group or a parallel branch of `outer`, and not only in a branch or a handler. */
function holds(outer: string, inner: string): boolean {
  return ['steps', 'do', 'parallel'].some((key) => inner.startsWith(`${outer}.${key}.`));
}
