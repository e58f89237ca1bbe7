import { HISTORY_EVENTS } from '#model/limits.ts';
import type { Origin } from '../asl/graph.ts';
import type { MachineState } from './machine-state.ts';

/** The worst-case cost of a run up to some step, in time and in history events. */
export class Cost {
  constructor(
    readonly seconds = 0,
    readonly events = 0,
  ) {}

  plus(seconds: number, events: number): Cost {
    return new Cost(this.seconds + seconds, this.events + events);
  }

  max(other: Cost): Cost {
    return new Cost(Math.max(this.seconds, other.seconds), Math.max(this.events, other.events));
  }

  withSeconds(seconds: number): Cost {
    return new Cost(seconds, this.events);
  }

  /** What has been added since `earlier`. */
  since(earlier: Cost): Cost {
    const seconds = this.seconds === Infinity ? Infinity : Math.max(0, this.seconds - earlier.seconds);
    return new Cost(seconds, Math.max(0, this.events - earlier.events));
  }
}

/** The state that a loop comes back to. */
const LOOP_HEAD = new Cost(0.005, 2);

/** Multiplies the cost added since `before` by `iterations`, and notes a loop that can fill the history. */
export function chargeIterations(loop: Origin, before: Cost, iterations: number, machine: MachineState): void {
  const iteration = machine.cost.since(before).plus(LOOP_HEAD.seconds, LOOP_HEAD.events);
  const capacity = Math.max(1, Math.floor((HISTORY_EVENTS - before.events) / iteration.events));
  if (iterations > capacity) machine.longLoops.push({ site: loop.site, iterations: capacity });
  // A loop that already has a warning counts once, or every enclosing loop would get one too.
  const events = iteration.events * (iterations > capacity ? 1 : iterations);
  machine.cost = iterations === 0 ? before : before.plus(iteration.seconds * iterations, events);
}
