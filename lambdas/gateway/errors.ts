import { FaultError } from '#model/fault.ts';
import type { Log } from '#platform/log.ts';
import { type Run, RunRefusal } from '#runs/run.ts';
import { HttpError, inputTooLarge, refusal } from './response.ts';

/** AWS's throttling errors, which remain after the SDK's retries. */
const BUSY = /Throttl|LimitExceeded|ThroughputExceeded|ServiceUnavailable/;

/** Converts any error to a response that is safe to show. */
export function toHttpError(error: unknown, log: Log): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof RunRefusal && error.code === 'DiskFull') return refusal(503, error.message);
  if (error instanceof RunRefusal) return refusal(error.code === 'KeyReused' ? 422 : 409, error.message);
  if (error instanceof FaultError && error.fault.code === 'Data.TooLarge') return inputTooLarge();
  if (error instanceof FaultError && error.fault.code === 'Platform.Busy') {
    return refusal(503, error.fault.reason, { 'Retry-After': '1' });
  }
  log.error('A request failed.', { error: error instanceof Error ? (error.stack ?? error.message) : String(error) });
  if (error instanceof Error && BUSY.test(error.name)) {
    return refusal(503, 'The service is busy. Try again.', { 'Retry-After': '1' });
  }
  return refusal(500, 'The request failed. The cause is in the log.');
}

/** A `throw` is written for the caller. The reason of any other fault may name hosts, paths or data. */
export function faultForCaller({ runId, status, fault }: Run): { code: string; reason: string; status: number } {
  if (fault?.status !== undefined) return { code: fault.code, reason: fault.reason, status: fault.status };
  if (!fault || status === 'STOPPED') return { code: 'Run.Stopped', reason: 'The run was stopped.', status: 500 };
  const reason = `The run failed. Its operators can find the cause under the id ${runId}.`;
  return { code: fault.code, reason, status: 500 };
}
