import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { FaultError } from '#model/fault.ts';

/** Runs `work` with a signal that follows `outer`, and raises the fault `Timeout` after `seconds`. */
export async function withinTime<Value>(
  seconds: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  // Linked by hand, since AbortSignal.any cannot be unsubscribed, and one `outer` may see a million calls.
  const own = new AbortController();
  const follow = (): void => own.abort(outer?.reason);
  const timer = setTimeout(() => own.abort(new FaultError('Timeout', `No reply within ${seconds} s.`)), seconds * 1000);
  if (outer) setMaxListeners(0, outer);
  outer?.addEventListener('abort', follow);
  try {
    outer?.throwIfAborted();
    return await work(own.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', follow);
  }
}

export async function pause(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  await sleep(milliseconds, undefined, { signal }).catch(() => signal?.throwIfAborted());
}
