import { type StatsFs, statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunRefusal } from '#runs/run.ts';

/** What is left for the steps that are under way to be recorded in. A small disk keeps a tenth of itself. */
const RESERVE_BYTES = 32 * 1024 * 1024;
const LOOK_MS = 250;
/** Runs that start together share one look. Little of the reserve can be written in this time. */
const FRESH_MS = 10;

/** The free space of the data folder. Work stops before it is used up, so that all that is done can be recorded. */
export class Room {
  private wasFull = false;
  private lookedAt = -Infinity;
  private closed = false;

  constructor(
    private readonly folder: string,
    private readonly tell: (message: string) => void,
  ) {}

  require(): void {
    if (this.isFull()) throw new RunRefusal('NoRoom', 'The disk of the data folder is full, so no run can start.');
  }

  async available(): Promise<void> {
    while (!this.closed && this.isFull()) await sleep(LOOK_MS);
  }

  close(): void {
    this.closed = true;
  }

  private isFull(): boolean {
    if (performance.now() - this.lookedAt < FRESH_MS) return this.wasFull;
    this.lookedAt = performance.now();
    const space = spaceOf(this.folder);
    if (!space) return false;
    const { bavail, blocks, bsize } = space;
    const full = bavail < Math.min(RESERVE_BYTES / bsize, blocks / 10);
    if (full !== this.wasFull) {
      const disk = `The disk of ${this.folder}`;
      this.tell(full ? `${disk} is full. No run starts, and those that are going wait.` : `${disk} has room again.`);
    }
    this.wasFull = full;
    return full;
  }
}

/** Nothing if the folder is gone. Asking whether it exists would take longer than the look itself. */
function spaceOf(folder: string): StatsFs | undefined {
  try {
    return statfsSync(folder);
  } catch {
    return undefined;
  }
}
