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
  turn: StepRun;
  /** The states that this execution has visited. */
  readonly states: Set<string>;
}

/** The maximum number of concurrent iterations of a loop. */
const MAX_CONCURRENT = 40;

/**
 * Converts a history of states to the user's steps, in order of their start. `first` is the index of its first visit.
 */
export function turnsOf(machine: Machine | undefined, history: readonly RunStepReport[], first = 0): StepRun[] {
  const all: OpenStepRun[] = [];
  const recent = new Map<string, OpenStepRun[]>();
  const open = (step: string, time: string, index: number): OpenStepRun => {
    const turn: StepRun = {
      step,
      status: 'SUCCEEDED',
      attempts: 1,
      startTime: time,
      endTime: time,
      visits: [index, index],
    };
    const opened = { turn, states: new Set<string>() };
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
      const own = turnFor(name, recent.get(step) ?? []) ?? open(step, startTime, index);
      own.turn = withVisit(own, visit, index);
      own.states.add(name);
    }
    around.push({ inner, leave: () => leaving.map((id) => open(id, endTime ?? startTime, index)) });
  }
  for (const { leave } of around.reverse()) leave();
  return all.map(({ turn }) => turn);
}

/** A state that repeats without its step starting again belongs to a loop, whose iterations are one execution. */
function turnFor(state: string, turns: readonly OpenStepRun[]): OpenStepRun | undefined {
  return turns.findLast(({ states }) => !states.has(state)) ?? turns.at(-1);
}

function withVisit({ turn, states }: OpenStepRun, visit: RunStepReport, index: number): StepRun {
  const { status, attempts, startTime, endTime, type } = visit;
  if (states.size === 0) return { ...turn, status, attempts, startTime, endTime, visits: [index, index] };
  // A state inside the step's own branches or iterations ends before the step does.
  if (turn.endTime === null || (endTime !== null && endTime < turn.endTime)) return turn;
  // The states that follow a caught fault within the step only classify that fault.
  const keepsFault = turn.status === 'FAILED' && status === 'SUCCEEDED' && !states.has(visit.name);
  const didWork = !keepsFault && (type === 'Task' || status !== 'SUCCEEDED');
  return {
    ...turn,
    status: keepsFault ? turn.status : status,
    attempts: turn.attempts + attempts - 1,
    endTime,
    visits: [didWork ? index : turn.visits[0], index],
  };
}
