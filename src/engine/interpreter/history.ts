import type { Mode } from '#model/asl.ts';
import type { Json } from '#model/json.ts';
import { HISTORY_EVENTS } from '#model/limits.ts';
import { StateFailure } from './failure.ts';
import type { ExecutionStorage } from './storage.ts';
import type { StateVisit } from './visit.ts';

export interface StoredHistory {
  readonly storage: ExecutionStorage;
  readonly iteration: string;
  readonly redrives: number;
  /** The visits made before a crash or a redrive. */
  readonly visits: StateVisit[];
}

/** The visits of one execution or iteration, and the count of the events that AWS would have written for them. */
export class History {
  readonly visits: StateVisit[];
  readonly redrives: number;
  readonly #kept: StoredHistory | undefined;
  readonly #maxEvents: number;
  readonly #earlier = new Map<string, StateVisit[]>();
  #events = 1;

  /** A running Express execution is not stored, unless it is an iteration of a Distributed Map. */
  constructor(mode: Mode, kept?: StoredHistory) {
    this.#kept = kept;
    // The last event is the one that ends the execution.
    this.#maxEvents = mode === 'STANDARD' ? HISTORY_EVENTS - 1 : Infinity;
    this.visits = kept?.visits ?? [];
    this.redrives = kept?.redrives ?? 0;
    for (const visit of this.visits) {
      const thread = this.#earlier.get(visit.thread) ?? [];
      this.#earlier.set(visit.thread, thread);
      thread.push(visit);
      // Each later redrive added two events: the one that ended the execution, and its own.
      this.#events = Math.max(this.#events, visit.events + 2 * (this.redrives - visit.redrives));
    }
  }

  get events(): number {
    return this.#events;
  }

  /** What a thread had done before a crash or a redrive. */
  earlier(thread: string): readonly StateVisit[] {
    return this.#earlier.get(thread) ?? [];
  }

  count(events: number): void {
    this.#events += events;
    if (this.#events <= this.#maxEvents) return;
    const cause = `The execution reached the maximum number of history events (${HISTORY_EVENTS}).`;
    throw new StateFailure('States.Runtime', cause);
  }

  enter(thread: string, name: string, type: string, input: Json, startedAt: number): StateVisit {
    this.count(1);
    const visit: StateVisit = {
      seq: this.visits.length,
      thread,
      name,
      type,
      input,
      startedAt,
      eventId: this.#events,
      events: this.#events,
      redrives: this.redrives,
      status: 'RUNNING',
      attempts: 1,
      generation: 0,
    };
    this.visits.push(visit);
    this.save(visit);
    return visit;
  }

  save(visit: StateVisit): void {
    visit.events = this.#events;
    this.#kept?.storage.saveVisit(this.#kept.iteration, visit);
  }
}
