import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#model/fault.ts';
import type { ExecutionId } from '#platform/machines.ts';
import type { Platform } from '#platform/platform.ts';
import { advanceQueue, holdersOf } from '#runs/advance.ts';
import { queueOf } from '#runs/concurrency.ts';
import type { Queue, QueueWaiters } from '#runs/queue.ts';
import { childIds, readRun } from '#runs/record.ts';
import { executionOf, type Run } from '#runs/run.ts';
import { settleRun } from '#runs/settle.ts';

const POLL_MS = 200;

/** A queued run that has left its slot unused for this long is assumed to have lost its command. */
const UNCLAIMED_MS = 3000;

/**
 * The queued runs of a command. Each command starts only its own, since it could not exit while running another's. But
 * without `serve`, it must also finish a run ahead of them whose command has died.
 */
export class WaitingRuns implements QueueWaiters {
  private readonly queues = new Map<string, Queue>();
  /** When each run of another command was first seen to leave its turn unused. */
  private readonly dueSince = new Map<string, number>();
  private polling: Promise<void> | undefined;
  private closed = false;

  constructor(
    private readonly platform: () => Platform,
    /** Takes over an execution if its process has crashed. */
    private readonly takeOver: (execution: ExecutionId) => Promise<void>,
  ) {}

  add(queue: Queue, runId: string): void {
    this.queues.set(runId, queue);
    this.polling ??= this.poll();
  }

  has(runId: string): boolean {
    return this.queues.has(runId);
  }

  get busy(): boolean {
    return this.polling !== undefined;
  }

  /** Resolves when none is waiting. */
  async settled(): Promise<void> {
    await this.polling;
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.polling;
  }

  private async poll(): Promise<void> {
    while (this.queues.size > 0 && !this.closed) {
      await sleep(POLL_MS);
      await this.look().catch((error: unknown) => this.platform().log.error(`A queue is stuck: ${messageOf(error)}`));
    }
    this.polling = undefined;
  }

  private async look(): Promise<void> {
    const platform = this.platform();
    const distinct = new Map([...this.queues.values()].map((queue) => [`${queue.of} ${queue.name}`, queue]));
    for (const queue of distinct.values()) {
      for (const holder of await holdersOf(platform, queue)) await this.rescue(holder);
      await advanceQueue(platform, queue);
    }
    // A task that is still waiting adds itself again.
    for (const runId of this.queues.keys())
      if (!(await readRun(platform.table, runId))?.queued) this.queues.delete(runId);
  }

  /** Continues a run, and the children that it waits for, if their process has died. */
  async rescue(run: Run): Promise<void> {
    const { runId, name, queued } = run;
    const platform = this.platform();
    const { table, manifest } = platform;
    if (queued) {
      const since = this.dueSince.get(runId) ?? Date.now();
      this.dueSince.set(runId, since);
      if (Date.now() - since > UNCLAIMED_MS) this.add(queueOf(manifest, name), runId);
      return;
    }
    await this.takeOver(executionOf(run));
    // Its process may have died between its execution and its record.
    await settleRun(platform, run);
    for (const childId of await childIds(table, runId)) {
      const child = await readRun(table, childId);
      if (child?.status === 'RUNNING' && child.parent?.token !== undefined) await this.rescue(child);
    }
  }
}
