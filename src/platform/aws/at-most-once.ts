import { withBackoff } from '../backoff.ts';

const NEW_SOCKET = { keepAlive: false };

/**
 * Client settings for a call that must not be made twice, as the SDK would after a broken connection. A keep-alive
 * socket may have died while its Lambda slept, and that could not be told from a call that got through, so each has a
 * new one.
 */
export const AT_MOST_ONCE = { maxAttempts: 1, requestHandler: { httpAgent: NEW_SOCKET, httpsAgent: NEW_SOCKET } };

const THROTTLED_ATTEMPTS = 5;

/** A throttled call has done nothing, and so can be made again. */
export function despiteThrottling<Result>(
  call: () => Promise<Result>,
  isThrottled: (error: Error) => boolean,
): Promise<Result> {
  return withBackoff(call, { attempts: THROTTLED_ATTEMPTS, firstMs: 400, isRepeatable: isThrottled });
}
