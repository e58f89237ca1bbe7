import { listRuns, readRun, STARTER_MS } from './record.ts';
import { type RunPlatform, RunRefusal } from './run.ts';
import { settleRun } from './settle.ts';

/**
 * The latest run that a schedule started. It holds the lock for as long as its record says `RUNNING`, so nothing has to
 * release the lock, and a resumed run holds it again.
 */
interface Lock {
  readonly runId: string;
  readonly at: number;
}

/** Enough to get past a few records whose end event was lost. */
const MAX_CHECKED = 10;

/** Takes the lock of a process for `runId`, or refuses with `Overlap` while any run of it is running. */
export async function refuseOverlap(platform: RunPlatform, name: string, runId: string): Promise<void> {
  const { table } = platform;
  const key = { partition: `lock#${name}`, sort: 'lock' };
  const skip = (other: string): RunRefusal =>
    new RunRefusal('Overlap', `${name} is skipped: ${other} is still running.`);

  const { value: lock, version = 0 } = (await table.get<Lock>(key)) ?? {};
  if (lock?.runId === runId) return;
  const holder = lock && (await readRun(table, lock.runId));
  if (lock && !holder && Date.now() - lock.at < STARTER_MS) throw skip(`run ${lock.runId}`);
  const others = await listRuns(table, { name, status: 'RUNNING', limit: MAX_CHECKED });
  for (const run of holder ? [holder, ...others] : others) {
    if ((await settleRun(platform, run)).status === 'RUNNING') throw skip(`run ${run.runId}`);
  }
  if (!(await table.put<Lock>(key, { runId, at: Date.now() }, { ifVersion: version }))) throw skip('another run');
}
