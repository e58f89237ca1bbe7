import { randomUUID } from 'node:crypto';
import { FaultError } from '#model/fault.ts';
import type { Table } from '#platform/table.ts';
import { admit, type Queue, QueueLease, type Ticket, taskQueue } from '#runs/queue.ts';
import { CHILD, readRun, runKey } from '#runs/record.ts';
import type { TaskRequest } from '../open-work.ts';
import type { TaskPlatform } from '../work.ts';

/** A task's exclusive lock on the state that it keeps between runs. */
export interface TaskLock {
  /** Keeps the lock after the task ends, until that run ends. The run's own steps may still run the task. */
  keepForRun(runId: string): void;
}

/** The length of one wait for the lock. After it a Lambda gives up, and a job checks for deadlock again. */
export const LOCK_WAIT_MS = 20_000;

/** An item under a run's partition for each queue that a task of it waits in. It outlives the pause before a retry. */
const WAITS = 'waits#';
const WAITS_MS = 90_000;

/**
 * Does `work` when no other attempt of the task is running. After `maxWaitMs` milliseconds it fails with `Task.Busy`,
 * which the machines retry, so that the wait takes little of a Lambda's time.
 */
export async function withTaskLock<Result>(
  request: TaskRequest,
  maxWaitMs: number,
  work: (request: TaskRequest) => Promise<Result>,
): Promise<Result> {
  const { platform, plan, runId, signal } = request;
  const { table } = platform;
  if (!platform.manifest.tasks[plan.name]?.keepsState || request.part) return work(request);
  const runs = await withAwaitingRuns(table, runId);

  async function lockAndWork(queue: Queue, heldFor: readonly string[]): Promise<Result> {
    // The oldest run is served first, so a retried task keeps its place in the queue.
    const lease = new QueueLease(table, queue, { id: `${runId}#${randomUUID()}`, runId });
    let owner: string | undefined;
    let nextHolder: string | undefined;
    const isHeldByOwnRun = async (holders: readonly Ticket[]): Promise<boolean> => {
      platform.waiting?.add(queue, runId);
      owner = holders.find((each) => each.since !== undefined && runs.includes(each.runId))?.runId;
      return owner !== undefined;
    };
    try {
      await wait(request, queue, maxWaitMs, (ms) => lease.acquire(ms, signal, isHeldByOwnRun));
      if (owner === undefined) {
        const keepForRun = (id: string): void => {
          if (!heldFor.includes(id)) nextHolder = id;
        };
        return await work({ ...request, signal: AbortSignal.any([signal, lease.signal]), turn: { keepForRun } });
      }
    } finally {
      await lease.release(nextHolder);
    }
    // The steps of the run that holds the lock share a second lock.
    return lockAndWork(taskQueue(`${queue.name}#${owner}`), [...heldFor, owner]);
  }
  return lockAndWork(taskQueue(plan.name), []);
}

async function wait(
  { platform, plan, runId }: TaskRequest,
  queue: Queue,
  maxWaitMs: number,
  acquire: (ms: number) => Promise<boolean>,
): Promise<void> {
  const { table } = platform;
  const key = runKey(runId, WAITS + queue.name);
  const deadline = Date.now() + maxWaitMs;
  if (!(await acquire(0))) {
    do {
      await table.put(key, queue, { expiresAt: new Date(Date.now() + WAITS_MS), unsynced: true });
      if ((await readRun(table, runId))?.status === 'STOPPED')
        throw new FaultError('Run.Stopped', 'The run was stopped.');
      if (await isDeadlocked(platform, runId)) {
        await table.delete(key, { unsynced: true });
        const reason = `The task ${plan.name} is held by a run that in turn waits for this one. Run the tasks in the same order in both processes, and resume this run.`;
        throw new FaultError('State.Conflict', reason);
      }
      if (Date.now() >= deadline) throw new FaultError('Task.Busy', `Another run of ${plan.name} is still going.`);
    } while (!(await acquire(Math.min(LOCK_WAIT_MS, deadline - Date.now()))));
  }
  await table.delete(key, { unsynced: true });
}

/** The run, and its ancestors that wait for it. */
export async function withAwaitingRuns(table: Table, runId: string): Promise<string[]> {
  const parent = (await readRun(table, runId))?.parent;
  return [runId, ...(parent?.token === undefined ? [] : await withAwaitingRuns(table, parent.runId))];
}

/** Processes cannot call each other recursively, so every deadlock involves a waiting task. */
async function isDeadlocked(platform: TaskPlatform, runId: string): Promise<boolean> {
  const awaited = new Set(await awaitedBy(platform, runId));
  for (const each of awaited) for (const next of await awaitedBy(platform, each)) awaited.add(next);
  return awaited.has(runId);
}

/** The runs that have to end before this one can. */
async function awaitedBy({ table, manifest }: TaskPlatform, runId: string): Promise<string[]> {
  const { partition } = runKey(runId);
  const run = await readRun(table, runId);
  const queues = (await table.query<Queue>(partition, WAITS)).map(({ value }) => value);
  // With more slots than one, another holder may free one.
  if (run?.queued && manifest.processes[run.name]?.concurrency === 1) {
    queues.push({ of: 'process', name: run.name, slots: 1 });
  }
  const holders = (await Promise.all(queues.map((queue) => admit(table, queue)))).flat();
  const children = (await table.query(partition, CHILD)).map(({ sort }) => sort.slice(CHILD.length));
  return [
    ...holders.filter((each) => each.since !== undefined && each.runId !== runId).map((each) => each.runId),
    ...children,
  ];
}
