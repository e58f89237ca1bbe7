import { type StatsFs, statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunRefusal } from '#runs/run.ts';

/** Space reserved for recording the steps in progress. On a small disk it is a tenth of the disk. */
const RESERVE_BYTES = 32 * 1024 * 1024;
const POLL_MS = 250;
/** Concurrent starts share one check of free disk space. Little of the reserve can be written in this time. */
const FRESH_MS = 10;

/** Pauses work before the data folder's disk is full, so that every finished step can still be recorded. */
export class DiskSpaceGuard {
  private wasFull = false;
  private checkedAt = -Infinity;
  private closed = false;

  constructor(
    private readonly folder: string,
    private readonly tell: (message: string) => void,
  ) {}

  require(): void {
    if (this.isFull()) throw new RunRefusal('DiskFull', 'The disk of the data folder is full, so no run can start.');
  }

  async available(): Promise<void> {
    while (!this.closed && this.isFull()) await sleep(POLL_MS);
  }

  close(): void {
    this.closed = true;
  }

  private isFull(): boolean {
    if (performance.now() - this.checkedAt < FRESH_MS) return this.wasFull;
    this.checkedAt = performance.now();
    const space = spaceOf(this.folder);
    if (!space) return false;
    const { bavail, blocks, bsize } = space;
    const full = bavail < Math.min(RESERVE_BYTES / bsize, blocks / 10);
    if (full !== this.wasFull) {
      const disk = `The disk of ${this.folder}`;
      this.tell(full ? `${disk} is full. No run starts, and running ones wait.` : `${disk} has free space again.`);
    }
    this.wasFull = full;
    return full;
  }
}

/** Undefined if the folder is gone. A separate existence check would cost more than `statfs`. */
function spaceOf(folder: string): StatsFs | undefined {
  try {
    return statfsSync(folder);
  } catch {
    return undefined;
  }
}
