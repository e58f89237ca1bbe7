import type { Site } from '#loader/site.ts';
import type { Mode } from '#model/asl.ts';
import { ANSWER_SECONDS } from '#model/limits.ts';
import type { Process } from '#model/manifest.ts';
import type { MachineState } from './machine-state.ts';
import type { ProcessKeys } from './schema.ts';

export interface ModeChoice {
  readonly mode: Mode;
  readonly modeReason: string;
  /** The longest that a run can take. */
  readonly seconds: number;
}

/** Express is about a hundred times cheaper, but is for runs that end while their caller waits. */
export function chooseMode(kind: Process['kind'], keys: ProcessKeys, machine: MachineState, site: Site): ModeChoice {
  const seconds = Math.min(machine.cost.seconds, keys.timeout ?? Infinity);
  const standard = (modeReason: string): ModeChoice => ({ mode: 'STANDARD', modeReason, seconds });
  const express = (modeReason: string): ModeChoice => ({
    mode: 'EXPRESS',
    modeReason,
    seconds: Math.min(seconds, ANSWER_SECONDS),
  });
  const must =
    kind === 'taskflow'
      ? { because: 'it is a taskflow, which goes on after its answer', site: site.at('mode') }
      : machine.standard;

  if (keys.mode === 'express') {
    if (must) must.site.reportKey('not-express', must);
    else if ((keys.timeout ?? 0) > ANSWER_SECONDS)
      site.at('timeout').report('not-express', { because: 'its timeout is longer' });
    return express('it says so');
  }
  if (keys.mode === 'standard') return standard('it says so');
  if (must) return standard(must.because);
  if (keys.triggers.length > 0) return standard('it runs unattended, so a failed run must be resumable');
  if (keys.state || keys.concurrency) return standard('its runs take turns, so one may wait longer than its caller');
  if (seconds === Infinity) return standard('a loop or a wait in it has no known end');
  if (seconds > ANSWER_SECONDS)
    return standard(`with its timeouts and retries, a run can take ${Math.ceil(seconds)} s`);
  return express(`a run ends within ${ANSWER_SECONDS} s`);
}
