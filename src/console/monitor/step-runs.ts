import type { RunStepReport } from '#host/runs/report.ts';
import type { Machine } from '#model/manifest.ts';
import { stepsOfVisits } from './state-visits.ts';

/** One execution of a YAML step. It may span several states, or be fused into another step's state. */
export interface StepRun extends Pick<RunStepReport, 'status' | 'attempts' | 'startTime' | 'endTime'> {
  /** The step's id or, for a state that the machine no longer has, that state's name. */
  readonly step: string;
  /** Where its data is in the history: the visit that did its work, and the one that set its fields. */
  readonly visits: readonly [work: number, last: number];
}

interface OpenStepRun {
  stepRun: StepRun;
  /** The states that this execution has visited. */
  readonly states: Set<string>;
}

/** The maximum number of concurrent iterations of a loop. */
const MAX_CONCURRENT = 40;

/**
 * Converts a history of states to the user's steps, in order of their start. `first` is the index of its first visit.
 */
export function stepRunsOf(machine: Machine | undefined, history: readonly RunStepReport[], first = 0): StepRun[] {
  const all: OpenStepRun[] = [];
  const recent = new Map<string, OpenStepRun[]>();
  const open = (step: string, time: string, index: number): OpenStepRun => {
    const stepRun: StepRun = {
      step,
      status: 'SUCCEEDED',
      attempts: 1,
      startTime: time,
      endTime: time,
      visits: [index, index],
    };
    const opened = { stepRun, states: new Set<string>() };
    all.push(opened);
    recent.set(step, [...(recent.get(step) ?? []), opened].slice(-MAX_CONCURRENT));
    return opened;
  };

  /** The visits that have not exited yet, innermost last. */
  const around: { readonly inner?: ReadonlySet<string>; leave(): void }[] = [];
  const passages = stepsOfVisits(machine, history);
  for (const [at, visit] of history.entries()) {
    const { name, startTime, endTime } = visit;
    const { step, entering, leaving, inner } = passages[at] ?? { step: name, entering: [name], leaving: [] };
    const index = first + at;
    while (around.length > 0 && !around.at(-1)?.inner?.has(name)) around.pop()?.leave();
    for (const id of entering) open(id, startTime, index);
    if (step !== undefined) {
      const own = stepRunFor(name, recent.get(step) ?? []) ?? open(step, startTime, index);
      own.stepRun = withVisit(own, visit, index);
      own.states.add(name);
    }
    around.push({ inner, leave: () => leaving.map((id) => open(id, endTime ?? startTime, index)) });
  }
  for (const { leave } of around.reverse()) leave();
  return all.map(({ stepRun }) => stepRun);
}

/** A state that repeats without its step starting again belongs to a loop, whose iterations are one execution. */
function stepRunFor(state: string, stepRuns: readonly OpenStepRun[]): OpenStepRun | undefined {
  return stepRuns.findLast(({ states }) => !states.has(state)) ?? stepRuns.at(-1);
}

function withVisit({ stepRun, states }: OpenStepRun, visit: RunStepReport, index: number): StepRun {
  const { status, attempts, startTime, endTime, type } = visit;
  if (states.size === 0) return { ...stepRun, status, attempts, startTime, endTime, visits: [index, index] };
  // A state inside the step's own branches or iterations ends before the step does.
  if (stepRun.endTime === null || (endTime !== null && endTime < stepRun.endTime)) return stepRun;
  // The states that follow a caught fault within the step only classify that fault.
  const keepsFault = stepRun.status === 'FAILED' && status === 'SUCCEEDED' && !states.has(visit.name);
  const didWork = !keepsFault && (type === 'Task' || status !== 'SUCCEEDED');
  return {
    ...stepRun,
    status: keepsFault ? stepRun.status : status,
    attempts: stepRun.attempts + attempts - 1,
    endTime,
    visits: [didWork ? index : stepRun.visits[0], index],
  };
}
