import { FaultError } from '#model/fault.ts';
import type { Key, Table } from '#platform/table.ts';
import { changeRun, readRun, recordExpiry, runKey } from '#runs/record.ts';
import { isResumable, type Run } from '#runs/run.ts';
import { dropStagedVariables, type KeptVariables, saveStagedVariables, variablesKey } from '#runs/task-variables.ts';
import type { TaskRequest } from '../open-work.ts';
import { withAwaitingRuns } from './lock.ts';

/** A run's record is updated shortly after the run ends. */
const RECORD_DELAY_MS = 15_000;

/** An item for each run whose stage holds rows that the task's watermark has passed, since other targets have them. */
function undeliveredKey(task: string, runId = ''): Key {
  return { partition: `undelivered#${task}`, sort: runId };
}

export async function noteUndelivered(table: Table, task: string, runId: string): Promise<void> {
  await table.put(undeliveredKey(task, runId), null, { expiresAt: recordExpiry() });
}

/**
 * Handles the rows that other runs of the task left in their stages. Returns the run whose staged variables this one
 * continues from: its own run, or one that waits for it.
 */
export async function settleStages({
  platform: { table },
  plan,
  runId,
  attempt,
}: TaskRequest): Promise<string | undefined> {
  const ownRuns = await withAwaitingRuns(table, runId);
  for (const key of await table.query(undeliveredKey(plan.name).partition)) {
    const run = await readRun(table, key.sort);
    if (ownRuns.includes(key.sort) || run?.status === 'RUNNING') continue;
    if (run && isResumable(run)) {
      const question = `Run ${run.runId} failed with rows of ${plan.name} in its Stage, which no other run will read. Resume that run to deliver them, or skip them.`;
      if ((await attempt.decide(run.runId, question)) === 'repeat') throw new FaultError('State.Conflict', question);
    }
    await table.delete(key);
  }

  for (;;) {
    const stager = (await table.get<KeptVariables>(variablesKey(plan.name)))?.value.staged?.runId;
    if (stager === undefined || ownRuns.includes(stager)) return stager;
    if ((await readRun(table, stager))?.status === 'RUNNING')
      await table.watch<Run>(runKey(stager), ({ status }) => status !== 'RUNNING', RECORD_DELAY_MS);
    // This run stages the same rows, so that one must never deliver its own.
    const run = await changeRun(table, stager, (now) => (isResumable(now) ? { ...now, supersededBy: runId } : now));
    if (run?.status === 'RUNNING') {
      const reason = `Run ${stager} has rows of this task in its Stage, and is still going. Wait for it, or stop it.`;
      throw new FaultError('State.Conflict', reason);
    }
    if (run?.status === 'SUCCESS') await saveStagedVariables(table, stager);
    await dropStagedVariables(table, plan.name, stager);
  }
}
