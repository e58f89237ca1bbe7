import type { Manifest } from '#model/manifest.ts';
import { queueOf } from './concurrency.ts';
import { admit, type Queue, taskQueue } from './queue.ts';
import { readRun } from './record.ts';
import type { Run, RunPlatform } from './run.ts';
import { settleRun } from './settle.ts';

/** The event that makes `run-ended` check every queue. */
export const SWEEP = { source: 'sweep' } as const;

export function queuesOf(manifest: Manifest): Queue[] {
  const processes = Object.values(manifest.processes).filter(({ concurrency }) => concurrency !== undefined);
  const tasks = Object.values(manifest.tasks).filter(({ keepsState }) => keepsState);
  return [...processes.map(({ name }) => queueOf(manifest, name)), ...tasks.map(({ name }) => taskQueue(name))];
}

/** The runs that hold a slot until they end. */
export async function holdersOf({ table }: Pick<RunPlatform, 'table'>, queue: Queue): Promise<Run[]> {
  const tickets = (await admit(table, queue)).filter(({ since }) => since !== undefined);
  return (await Promise.all(tickets.map(({ runId }) => readRun(table, runId)))).flatMap((run) => run ?? []);
}

/** Starts the queued runs that have a free slot. */
export async function advanceQueue(platform: RunPlatform, queue: Queue): Promise<void> {
  const isDue = ({ queued, runId }: Run): boolean => queued === true && (platform.waiting?.has(runId) ?? true);
  for (let due = true; due; ) {
    const runs = (await holdersOf(platform, queue)).filter(isDue);
    const settled = await Promise.all(runs.map((run) => settleRun(platform, run)));
    // One that could not begin has left its slot free.
    due = settled.some(({ status }) => status !== 'RUNNING');
  }
}

/** Checks the holders' executions, since the event of a run's end may be lost, and then advances the queue. */
export async function sweepQueue(platform: RunPlatform, queue: Queue): Promise<void> {
  for (const run of await holdersOf(platform, queue)) if (!run.queued) await settleRun(platform, run);
  await advanceQueue(platform, queue);
}
