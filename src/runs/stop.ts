import { stopQueued } from './end.ts';
import { runKey } from './record.ts';
import { executionOf, type Run, type RunPlatform, RunRefusal } from './run.ts';
import { stopping } from './run-fault.ts';
import { settleRun } from './settle.ts';

/** `describe` may lag behind a stop on AWS, so the status event is awaited for this long. */
const EVENT_MS = 15_000;

/** Stops a run permanently, with the subprocesses that it waits for. Refuses with `Conflict`. */
export async function stopRun(platform: RunPlatform, run: Run): Promise<Run> {
  const refuse = (why: string): RunRefusal => new RunRefusal('Conflict', `Run ${run.runId} cannot be stopped: ${why}`);
  if (run.status !== 'RUNNING') throw refuse(`it has already ended as ${run.status}.`);
  if (run.mode === 'EXPRESS') throw refuse('it is an Express run, which ends by itself within seconds.');
  const unqueued = run.queued && (await stopQueued(platform, run, stopping()));
  if (unqueued) return unqueued;
  await platform.machines.stop(executionOf(run), stopping()).catch((error: Error) => {
    throw error.name === 'ExecutionDoesNotExist' ? refuse('it has not begun.') : error;
  });
  await settleRun(platform, run);
  const ended = await platform.table.watch<Run>(runKey(run.runId), ({ status }) => status !== 'RUNNING', EVENT_MS);
  return ended?.value ?? run;
}
