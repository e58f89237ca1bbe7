import { setTimeout as delay } from 'node:timers/promises';
import type { EngineOptions, StatusEvent } from './options.ts';

const FIRST_PAUSE_MS = 50;
const MAX_PAUSE_MS = 60_000;

type Host = Pick<EngineOptions, 'onStatusChange' | 'onError'>;

/** Delivers status events to the host, with retries. Events still undelivered at closing stay in the outbox. */
export class EventDispatcher {
  readonly #host: Host;
  readonly #acknowledge: (event: StatusEvent) => void;
  readonly #closed = new AbortController();

  constructor(host: Host, acknowledge: (event: StatusEvent) => void) {
    this.#host = host;
    this.#acknowledge = acknowledge;
  }

  async deliver(event: StatusEvent): Promise<void> {
    const { signal } = this.#closed;
    for (let pause = FIRST_PAUSE_MS; !signal.aborted; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
      try {
        await this.#host.onStatusChange(event);
        return this.#acknowledge(event);
      } catch (error) {
        if (!signal.aborted) this.#host.onError(error);
        await delay(pause, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  close(): void {
    this.#closed.abort();
  }
}
