import type { Failure } from '#model/fault.ts';

/** Thrown by a state that fails. It is not an `Error`, since a stack trace would be slow and useless. */
export class StateFailure {
  readonly failure: Failure;

  constructor(error: string | undefined, cause: string | undefined) {
    this.failure = { ...(error !== undefined && { error }), ...(cause !== undefined && { cause }) };
  }

  static of({ error, cause }: Failure): StateFailure {
    return new StateFailure(error, cause);
  }
}

export const TOO_LARGE = 'States.DataLimitExceeded';

/** Whether a Retry or Catch with these `ErrorEquals` takes the failure. */
export function matchesError(errorEquals: readonly string[], { error = '' }: Failure): boolean {
  if (error === 'States.Runtime') return false;
  if (errorEquals.includes(error)) return true;
  if (error === TOO_LARGE) return false;
  const timedOut = error === 'States.Timeout' || error === 'States.HeartbeatTimeout';
  return errorEquals.includes('States.ALL') || errorEquals.includes(timedOut ? 'States.Timeout' : 'States.TaskFailed');
}
