import { withBackoff } from '../backoff.ts';

const NEW_SOCKET = { keepAlive: false };

/**
 * Client settings for a call that must not be retried, as the SDK would after a broken connection. Each call uses a new
 * socket: a keep-alive socket may have died while its Lambda was frozen, which looks the same as a call that got
 * through.
 */
export const AT_MOST_ONCE = { maxAttempts: 1, requestHandler: { httpAgent: NEW_SOCKET, httpsAgent: NEW_SOCKET } };

const THROTTLED_ATTEMPTS = 5;

/** Retries a throttled call, which has had no effect. */
export function despiteThrottling<Result>(
  call: () => Promise<Result>,
  isThrottled: (error: Error) => boolean,
): Promise<Result> {
  return withBackoff(call, { attempts: THROTTLED_ATTEMPTS, firstMs: 400, isRepeatable: isThrottled });
}
