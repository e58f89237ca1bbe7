import { RESUME_DAYS } from '#model/limits.ts';
import type { MachineInput } from '#model/payloads.ts';
import { takeTurn, withTicket } from './concurrency.ts';
import { requireChoices } from './journal/unknown-outcomes.ts';
import { isStale } from './kept-state.ts';
import { changeRun } from './record.ts';
import {
  executionOf,
  isResumable,
  type Parent,
  processOf,
  type Run,
  type RunPlatform,
  RunRefusal,
  reopened,
} from './run.ts';

/**
 * Continues a failed run from the step that failed. `parent`, if given, is notified of its end.
 * Refuses with `Conflict`.
 */
export async function resumeRun(platform: RunPlatform, run: Run, parent?: Parent): Promise<Run> {
  if (!isResumable(run)) throw new RunRefusal('Conflict', `Run ${run.runId} cannot be resumed: ${whyNot(run)}`);
  await refuseStale(platform, run);
  // Resuming the parent has checked its children's choices. Under a `retry` there is no user, and the child fails again.
  if (!parent) await requireChoices(platform, run);
  // The record comes first, so that a late event of the failure is recognised as stale.
  const resumed = await withTicket(platform, { ...reopened(run, run.resumes + 1), parent: parent ?? run.parent });
  const stored = await changeRun(platform.table, run.runId, (now) => (now.resumes === run.resumes ? resumed : now));
  if (stored !== resumed) throw new RunRefusal('Conflict', `Run ${run.runId} has just been resumed by someone else.`);
  try {
    const begun = resumed.queued ? await takeTurn(platform, resumed) : resumed;
    if (begun) await redrive(platform, begun);
    return begun ?? resumed;
  } catch (error) {
    if (error instanceof RunRefusal) {
      await changeRun(platform.table, run.runId, (now) => (now.resumes === resumed.resumes ? run : now));
    }
    throw error;
  }
}

/** Redrives the execution of a run whose record has already counted the resume. */
export async function redrive(platform: RunPlatform, run: Run): Promise<void> {
  const { machines } = platform;
  // Other runs may have had their turn since the resume was asked for.
  await refuseStale(platform, run);
  try {
    await machines.redrive(executionOf(run));
  } catch (error) {
    const { name, message } = error as Error;
    if (name !== 'ExecutionNotRedrivable' && name !== 'ExecutionDoesNotExist') throw error;
    const execution = await machines.describe(executionOf(run));
    if (execution && execution.redrives >= run.resumes) return;
    const why = execution
      ? `that is possible for ${RESUME_DAYS} days, and until its history is full. ${message}`
      : 'it never began, or its state machine has been removed. Start a new run.';
    throw new RunRefusal('Conflict', `Run ${run.runId} cannot be resumed: ${why}`);
  }
}

/** A run keeps the state that it began with, so resuming it would repeat the numbers and ranges of a later run. */
async function refuseStale({ manifest, machines, table }: RunPlatform, run: Run): Promise<void> {
  if (!processOf(manifest, run)?.state) return;
  const input = (await machines.describe(executionOf(run)))?.input as MachineInput | undefined;
  if (!input?.state || !(await isStale(table, run.name, run.runId, input.state.version))) return;
  const why = `the state of ${run.name} has changed since it began, and it would go on from the old values. Start a new run.`;
  throw new RunRefusal('Conflict', `Run ${run.runId} cannot be resumed: ${why}`);
}

function whyNot({ status, mode, name, supersededBy }: Run): string {
  if (supersededBy) return `run ${supersededBy} has taken over the rows in its Stage, which would be delivered twice.`;
  if (status === 'RUNNING') return 'it is still running.';
  if (status === 'SUCCESS') return 'it succeeded.';
  if (status === 'STOPPED' || mode === 'STANDARD') return 'it was stopped. Start a new run.';
  return `it was an Express run, which keeps nothing to go on from. Run it again, or give ${name} "mode: standard".`;
}
