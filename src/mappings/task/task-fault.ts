import { FaultError, messageOf } from '#model/fault.ts';
import { isObject } from '#model/json.ts';
import { isFault } from '#platform/files/paths.ts';
import { StepFailure } from '../engine/failure.ts';
import { PartlyDone } from './commit/running-commit.ts';
import type { WorkRequest } from './open-work.ts';

/** Converts a task's error to the fault that its caller sees. */
export function faultOf(error: unknown, { plan, part, signal, platform, runId }: WorkRequest): FaultError {
  const task = `The task ${plan.name}${part ? `, part ${part.index + 1} of ${part.of},` : ''}`;
  if (isFault(error, 'Outcome.Unknown')) return FaultError.of(error.fault);
  if (signal.aborted && signal.reason instanceof FaultError && !(error instanceof PartlyDone)) return signal.reason;
  if (error instanceof StepFailure) {
    const { reason, detail } = error.fault;
    if (error.cause instanceof TypeError) platform.log.error(error.cause.stack ?? reason, { runId });
    return new FaultError('Task.Failed', `${task} failed at ${error.step}: ${reason}`, {
      task: plan.name,
      step: error.step,
      ...(isObject(detail) && detail),
    });
  }
  if (error instanceof FaultError && error.fault.code === 'Input.Invalid') return error;
  const cause = error instanceof FaultError ? error.fault.code : null;
  return new FaultError('Task.Failed', `${task} failed: ${messageOf(error)}`, { task: plan.name, cause });
}
