import { type Execution, type ExecutionId, executionId, type Machines, type StatusChange } from '#platform/machines.ts';
import { advanceQueue, queuesOf, type SWEEP, sweepQueue } from '#runs/advance.ts';
import { queueOf } from '#runs/concurrency.ts';
import { followExecution, releaseStage } from '#runs/end.ts';
import { attemptOfOnFailure } from '#runs/on-failure.ts';
import { enqueue } from '#runs/queue.ts';
import { changeRun, readRun } from '#runs/record.ts';
import type { Run, RunPlatform } from '#runs/run.ts';
import { faultOfExecution } from '#runs/run-fault.ts';
import { isRunId } from '#runs/run-id.ts';
import type { Handler } from '#runs/step-handler.ts';

/**
 * Handles Step Functions' status events. Ignores loop iterations and manually started executions, which are not runs.
 */
export function createHandler(platform: RunPlatform): Handler<{ readonly detail: StatusChange } | typeof SWEEP, void> {
  return async (event) => {
    if (!('detail' in event)) return sweep(platform);
    const { detail } = event;
    if (detail.status === 'RUNNING' && !detail.redriveCount) return;
    const id = executionId(detail.executionArn);
    const attempt = attemptOfOnFailure(id);
    if (!attempt && !isRunId(id.name)) return;
    // The rule may match another environment's run, whose execution this function may not describe.
    if (!isWhole(detail) && !(await readRun(platform.table, attempt?.runId ?? id.name))) return;
    const execution = await executionIn(platform.machines, id, detail);
    if (attempt) return followOnFailure(platform, attempt, execution);
    const run = await followExecution(platform, execution);
    if (run?.ticket === undefined) return;
    const queue = queueOf(platform.manifest, run.name);
    // A redrive from the AWS console cannot be queued. With its old ticket it takes the next slot, so later runs wait.
    if (detail.status === 'RUNNING') await enqueue(platform.table, queue, run.ticket, run.runId);
    await advanceQueue(platform, queue);
  };
}

/** An error in one queue does not block the others. */
async function sweep(platform: RunPlatform): Promise<void> {
  for (const queue of queuesOf(platform.manifest)) {
    await sweepQueue(platform, queue).catch((error: Error) =>
      platform.log.error(`The queue of ${queue.name} could not be checked: ${error.message}`),
    );
  }
}

/** An event leaves out what is too large for it. */
const isWhole = ({ status, input, output }: StatusChange): boolean =>
  (status === 'SUCCEEDED' ? output : input) !== null;

/** Uses the event's data where possible, since `describe` has a much lower rate limit than starting runs. */
async function executionIn(machines: Machines, id: ExecutionId, change: StatusChange): Promise<Execution> {
  const { status, input, output, error, cause, startDate, stopDate } = change;
  const described = isWhole(change) ? undefined : await machines.describe(id);
  if (status === 'SUCCEEDED' && !isWhole(change) && described?.status !== status) {
    throw new Error(`The output of ${id.name} cannot be read yet.`);
  }
  return {
    machine: id.machine,
    name: id.name,
    status,
    input: described?.input ?? JSON.parse(input ?? 'null'),
    output: described?.output ?? JSON.parse(output ?? 'null'),
    failure: { error: error ?? undefined, cause: cause ?? undefined },
    startedAt: startDate,
    endedAt: stopDate ?? undefined,
    redrives: change.redriveCount ?? 0,
  };
}

async function followOnFailure(
  platform: RunPlatform,
  { runId, resumes }: Pick<Run, 'runId' | 'resumes'>,
  execution: Execution,
): Promise<void> {
  if (execution.status === 'RUNNING') return;
  const fault = execution.status === 'SUCCEEDED' ? null : await faultOfExecution(platform.machines, execution);
  if (fault) platform.log.error(`The onFailure steps failed with ${fault.code}: ${fault.reason}`, { runId });
  const run = await changeRun(platform.table, runId, (stored) =>
    stored.resumes === resumes ? { ...stored, onFailure: { fault } } : stored,
  );
  if (run?.status === 'FAILED') await releaseStage(platform, run);
}
