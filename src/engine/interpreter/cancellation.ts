import type { Clock } from '../clock.ts';

/** Thrown through work that has been cancelled. */
export const CANCELLED = Symbol('cancelled');

/** Cancels work. An `AbortController` would cost more than a short execution does. */
export class Cancellation {
  #cancelled = false;
  #listeners: Set<() => void> | undefined;

  get cancelled(): boolean {
    return this.#cancelled;
  }

  cancel(): void {
    this.#cancelled = true;
    for (const listener of this.#listeners ?? []) listener();
  }

  check(): void {
    if (this.#cancelled) throw CANCELLED;
  }

  /** Runs `work` under a child cancellation, which this one also cancels. */
  async nest<Result>(work: (inner: Cancellation) => Promise<Result>): Promise<Result> {
    const inner = new Cancellation();
    const forget = this.#listen(() => inner.cancel());
    try {
      return await work(inner);
    } finally {
      forget();
    }
  }

  /** Waits for `promise`, or until this is cancelled. */
  race<Result>(promise: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const forget = this.#listen(() => reject(CANCELLED));
      promise.then(resolve, reject).then(forget);
    });
  }

  /** Waits for `promise`, if there is one, and returns undefined once `time` has come. */
  async until<Result>(clock: Clock, time: number, promise?: Promise<Result>): Promise<Result | undefined> {
    let unset = (): void => undefined;
    const first = new Promise<Result | undefined>((resolve, reject) => {
      promise?.then(resolve, reject);
      if (time !== Infinity) unset = clock.alarm(time, () => resolve(undefined));
    });
    try {
      return await this.race(first);
    } finally {
      unset();
    }
  }

  #listen(listener: () => void): () => void {
    if (this.#cancelled) listener();
    this.#listeners ??= new Set();
    this.#listeners.add(listener);
    return () => this.#listeners?.delete(listener);
  }
}
