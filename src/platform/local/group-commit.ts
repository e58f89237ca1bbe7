import { type Sqlite, syncedTransaction, transaction } from './sqlite.ts';

interface Write {
  run(): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Gathers the writes of one turn of the event loop into one transaction: a commit costs more than many writes. */
export class GroupCommit<Row> {
  private waiting: Write[] = [];
  private mustSync = false;
  /** The last pending write, if more rows can be added to it. */
  private batch: { readonly rows: Row[]; readonly committed: Promise<void> } | undefined;

  constructor(
    private readonly db: Sqlite,
    private readonly writeRows: (rows: readonly Row[]) => void,
  ) {}

  /** Resolves once `run` is committed, and with `sync` is on the disk. If the database refuses one write, all fail. */
  add<Result>(run: () => Result, sync: boolean): Promise<Result> {
    this.mustSync ||= sync;
    this.batch = undefined;
    return new Promise((resolve, reject) => {
      if (this.waiting.push({ run, resolve, reject }) === 1) setImmediate(() => this.flush());
    });
  }

  /** Like `add`, for a row. Consecutive rows are written together. */
  addRow(row: Row, sync: boolean): Promise<void> {
    if (!this.batch) {
      const rows: Row[] = [];
      this.batch = { rows, committed: this.add(() => this.writeRows(rows), sync) };
    }
    this.mustSync ||= sync;
    this.batch.rows.push(row);
    return this.batch.committed;
  }

  flush(): void {
    const group = this.waiting.splice(0);
    const commit = this.mustSync ? syncedTransaction : transaction;
    this.batch = undefined;
    this.mustSync = false;
    if (group.length === 0) return;
    try {
      if (!this.db.open) throw new Error('The store has been closed.');
      const results = commit(this.db, () => group.map(({ run }) => run()));
      for (const [index, { resolve }] of group.entries()) resolve(results[index]);
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
  }
}
