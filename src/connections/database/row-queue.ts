import { FaultError } from '#model/fault.ts';
import { BATCH_ROWS } from './driver.ts';
import type { Cell, DatabaseColumn, ResultSet } from './session.ts';

interface FlowControl {
  pause(): void;
  resume(): void;
  cancel(): Promise<void>;
}

/** Adapts a driver's events to a `ResultSet`, with backpressure while a batch waits to be read. */
export class RowQueue {
  private columns: readonly DatabaseColumn[] | undefined;
  private waiting: Cell[][] = [];
  private ended = false;
  private abandoned = false;
  private error: Error | undefined;
  private wake = (): void => {};

  constructor(private readonly flow: FlowControl) {}

  get rows(): Promise<ResultSet> {
    return this.until(() => this.columns !== undefined).then(() => {
      if (this.error && !this.columns) throw this.error;
      return { columns: this.columns ?? [], batches: this.batches() };
    });
  }

  start(columns: readonly DatabaseColumn[]): void {
    if (this.columns) this.fail(new FaultError('Database.Failed', 'The query gives more than one set of rows.'));
    this.columns ??= columns;
    this.wake();
  }

  add(row: Cell[]): void {
    if (this.abandoned || this.error || this.waiting.push(row) < BATCH_ROWS) return;
    this.flow.pause();
    this.wake();
  }

  /** The rest of the rows are dropped. */
  fail(error: Error): void {
    this.error ??= error;
  }

  end(error?: Error | null): void {
    if (this.ended) return;
    if (error) this.fail(error);
    this.ended = true;
    this.wake();
  }

  private async *batches(): AsyncIterable<Cell[][]> {
    try {
      while (!this.ended || this.waiting.length > 0) {
        await this.until(() => this.waiting.length >= BATCH_ROWS);
        if (this.error) break;
        const batch = this.waiting.splice(0);
        this.flow.resume();
        if (batch.length > 0) yield batch;
      }
      if (this.error) throw this.error;
    } finally {
      this.abandoned = true;
      if (!this.ended) await this.flow.cancel();
      this.flow.resume();
      await this.until(() => false);
    }
  }

  /** Waits until `ready` is true, or the rows end. */
  private async until(ready: () => boolean): Promise<void> {
    while (!this.ended && !ready()) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }
}
