import { AsyncLocalStorage } from 'node:async_hooks';

/** Times are milliseconds since 1970. */
export interface Clock {
  now(): number;
  /** Calls `callback` at `time`, unless the function that it returns is called first. */
  alarm(time: number, callback: () => void): () => void;
  /** Marks real work, during which virtual time is paused. */
  hold<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Marks a wait, inside such work, for something that needs virtual time to advance, such as another execution. */
  release<Result>(wait: () => Promise<Result>): Promise<Result>;
}

/** A timer cannot be longer than 24 days, and does not count the time that a laptop sleeps. */
const MAX_TIMER_MS = 60_000;

export const realClock: Clock = {
  now: () => Date.now(),
  alarm(time, callback) {
    const set = (): NodeJS.Timeout => setTimeout(check, Math.max(0, Math.min(time - Date.now(), MAX_TIMER_MS)));
    const check = (): void => {
      if (Date.now() >= time) callback();
      else timer = set();
    };
    let timer = set();
    return () => clearTimeout(timer);
  },
  hold: (work) => work(),
  release: (wait) => wait(),
};

interface Hold {
  waits: number;
}

/** Jumps to the next alarm whenever no real work is going on, so that a week's wait takes no time. */
export class VirtualClock implements Clock {
  #now: number;
  readonly #alarms = new Set<{ readonly time: number; readonly callback: () => void }>();
  readonly #holds = new Set<Hold>();
  readonly #current = new AsyncLocalStorage<Hold>();
  #due = false;

  constructor(start: number = Date.now()) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  alarm(time: number, callback: () => void): () => void {
    const alarm = { time, callback };
    this.#alarms.add(alarm);
    this.#advanceSoon();
    return () => this.#alarms.delete(alarm);
  }

  async hold<Result>(work: () => Promise<Result>): Promise<Result> {
    const hold = { waits: 0 };
    this.#holds.add(hold);
    try {
      return await this.#current.run(hold, work);
    } finally {
      this.#holds.delete(hold);
      this.#advanceSoon();
    }
  }

  async release<Result>(wait: () => Promise<Result>): Promise<Result> {
    const hold = this.#current.getStore() ?? { waits: 0 };
    hold.waits++;
    this.#advanceSoon();
    try {
      return await wait();
    } finally {
      hold.waits--;
    }
  }

  /** Lets `ms` pass, also from inside a function that a machine has called. */
  sleep(ms: number): Promise<void> {
    return this.release(() => new Promise((resolve) => this.alarm(this.#now + ms, resolve)));
  }

  #advanceSoon(): void {
    if (this.#due) return;
    this.#due = true;
    setImmediate(() => {
      this.#due = false;
      if (this.#alarms.size === 0 || [...this.#holds].some(({ waits }) => waits === 0)) return;
      const next = [...this.#alarms].reduce((first, alarm) => (alarm.time < first.time ? alarm : first));
      this.#alarms.delete(next);
      this.#now = Math.max(this.#now, next.time);
      next.callback();
      this.#advanceSoon();
    });
  }
}
