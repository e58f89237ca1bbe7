import { FaultError } from '#model/fault.ts';
import type { Dialect, Link, Statement } from './dialect.ts';
import { statementFault } from './faults.ts';
import { discard, type Pool, within } from './pool.ts';
import type { Cell, Rows } from './session.ts';

const CANCEL_MS = 2000;

/** A session's hold on a link: its transaction, its time limit, and what becomes of the link when something fails. */
export class Lease {
  private link: Link | undefined;
  private transaction = false;
  /** The link must serve no other session. */
  spoilt = false;
  /** Rows are still to be read from the link. */
  private reading = false;

  constructor(
    private readonly pool: Pool,
    private readonly dialect: Dialect,
    private readonly signal: AbortSignal,
  ) {}

  get inTransaction(): boolean {
    return this.transaction;
  }

  /** Runs `work`. `writes` says that outside a transaction it could change something for good. */
  async use<Result>(work: (link: Link) => Promise<Result>, writes = false): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      const link = await this.current();
      try {
        return await this.inTime(work(link));
      } catch (error) {
        if (error instanceof FaultError) throw error;
        const diagnosis = this.dialect.diagnose(error as Error);
        const cause = diagnosis.cause ?? (link.alive ? undefined : 'lost');
        if (cause === 'lost' || cause === 'unsent') await this.drop();
        if (cause === 'unsent' && !this.transaction && !this.reading && attempt < 3) continue;
        throw statementFault({ ...diagnosis, cause }, writes && !this.transaction);
      }
    }
  }

  async read(statement: Statement): Promise<Rows> {
    const { columns, batches } = await this.use((link) => link.read(statement));
    this.reading = true;
    return { columns, batches: this.guarded(batches[Symbol.asyncIterator]()) };
  }

  private async *guarded(batches: AsyncIterator<Cell[][]>): AsyncIterable<Cell[][]> {
    try {
      for (;;) {
        if (!this.reading) throw statementFault({ cause: 'lost', message: 'rows were still to be read' }, false);
        const { done, value } = await this.use(() => batches.next());
        if (done) return;
        yield value;
      }
    } finally {
      if (this.reading && !(await within(CANCEL_MS, Promise.resolve(batches.return?.())))) await this.drop();
      this.reading = false;
    }
  }

  async begin(readOnly = false): Promise<void> {
    await this.use((link) => link.transact(readOnly ? 'BEGIN READ ONLY' : 'BEGIN'));
    this.transaction = true;
  }

  async commit(): Promise<void> {
    await this.current();
    this.transaction = false;
    await this.use((link) => link.transact('COMMIT'), true).catch(async (error: unknown) => {
      await this.drop();
      if (error !== this.signal.reason) throw error;
      throw statementFault({ cause: 'lost', message: 'time ran out during the commit' }, true);
    });
  }

  async rollback(): Promise<void> {
    const { link, transaction, reading } = this;
    this.transaction = false;
    if (link && (reading || (transaction && !(await within(CANCEL_MS, link.transact('ROLLBACK')))))) await this.drop();
  }

  async release(): Promise<void> {
    await this.rollback();
    const { link } = this;
    this.link = undefined;
    if (link) await (this.spoilt ? discard(link) : this.pool.give(link));
  }

  /** Between transactions and reads, a link that has broken is replaced. */
  private async current(): Promise<Link> {
    this.signal.throwIfAborted();
    if (this.link?.alive) return this.link;
    const needed = this.transaction || this.reading || this.spoilt;
    await this.drop();
    if (needed) throw statementFault({ cause: 'lost', message: 'nothing was committed' }, false);
    const taking = this.pool.take();
    this.link = await this.inTime(taking).catch((error: unknown) => {
      taking.then(discard, () => {});
      throw error;
    });
    return this.link;
  }

  private async drop(): Promise<void> {
    const { link } = this;
    this.link = undefined;
    this.reading = false;
    if (link) await discard(link);
  }

  /** When time is up, the server is told to stop before the fault is raised. */
  private async inTime<Result>(work: Promise<Result>): Promise<Result> {
    let onAbort = (): void => {};
    const aborted = new Promise<never>((_, reject) => {
      onAbort = () => reject(this.signal.reason);
      this.signal.addEventListener('abort', onAbort);
    });
    try {
      return await Promise.race([work, aborted]);
    } catch (error) {
      if (!this.signal.aborted) throw error;
      if (this.link) await within(CANCEL_MS, this.link.cancel());
      await this.drop();
      throw this.signal.reason;
    } finally {
      this.signal.removeEventListener('abort', onAbort);
    }
  }
}
