import { setImmediate } from 'node:timers/promises';
import type { Clock } from './clock.ts';

const SLICE_MS = 10;

/** Keeps executions that never wait for anything from starving the event loop. */
export class Pacer {
  readonly #clock: Clock;
  #since = performance.now();
  #pause: Promise<void> | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** A promise that yields to the event loop, if the engine has used up its time slice. */
  pause(): Promise<void> | undefined {
    if (performance.now() - this.#since < SLICE_MS) return undefined;
    this.#pause ??= this.#clock.hold(async () => {
      await setImmediate();
      this.#since = performance.now();
      this.#pause = undefined;
    });
    return this.#pause;
  }
}
