import { setTimeout as sleep } from 'node:timers/promises';

interface Backoff {
  readonly attempts: number;
  /** The maximum first delay. It doubles each time, up to `mostMs`. */
  readonly firstMs: number;
  readonly mostMs?: number;
  /** Whether the call had no effect, and so can be retried. */
  isRepeatable(error: Error): boolean;
}

/** Exponential backoff with full jitter, so that callers that have collided do not collide again. */
export async function withBackoff<Result>(
  call: () => Promise<Result>,
  { attempts, firstMs, mostMs = Infinity, isRepeatable }: Backoff,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (!isRepeatable(error as Error) || attempt === attempts) throw error;
      await sleep(Math.random() * Math.min(firstMs * 2 ** (attempt - 1), mostMs));
    }
  }
}
