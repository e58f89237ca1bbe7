import { Readable } from 'node:stream';
import { csvOf } from '#connections/database/csv.ts';
import { RowRefusal } from '#connections/database/savepoints.ts';
import type { Cell, DatabaseSession, TableLoad } from '#connections/database/session.ts';
import type { Fault } from '#model/fault.ts';
import type { TextRow } from '../engine/duck.ts';

/** A batch that is refused is tried again in this many pieces. */
const PIECES = 4;

interface Candidate {
  readonly position: string;
  readonly cells: readonly Cell[];
}

interface RefusalSearch {
  readonly session: DatabaseSession;
  readonly load: TableLoad;
  /** It may end once it has found this many. */
  readonly limit: number;
  /** A row may refer to a later one, and so be refused only for having come too early. */
  readonly selfReferring: boolean;
  readonly onProgress: (tried: number) => void;
}

/**
 * The rows that a database refuses, by position. Batches are loaded in a dry run, and one that is refused is split
 * until its bad rows stand alone, so each of those costs a few small statements.
 *
 * Each row of `batches` has its position, the position of the next row of its key, the number of such later rows, and
 * then its cells. They are in the order of that number: a row is tried only if all later ones of its key are refused.
 */
export function findRefused(
  { session, load, limit, selfReferring, onProgress }: RefusalSearch,
  batches: AsyncIterable<readonly TextRow[]>,
): Promise<Map<string, Fault>> {
  const refused = new Map<string, Fault>();
  let waiting: Candidate[] = [];
  const isDone = (): boolean => !selfReferring && refused.size >= limit;

  async function attempt(rows: readonly Candidate[]): Promise<void> {
    const [first] = rows;
    if (!first || isDone()) return;
    try {
      await session.load({ ...load, rows: rows.length }, Readable.from([csvOf(rows.map(({ cells }) => cells))]));
      for (const { position } of rows) refused.delete(position);
    } catch (error) {
      if (!(error instanceof RowRefusal)) throw error;
      if (rows.length === 1) {
        refused.set(first.position, error.fault);
        if (selfReferring) waiting.push(first);
        return;
      }
      const size = Math.ceil(rows.length / PIECES);
      for (let start = 0; start < rows.length; start += size) await attempt(rows.slice(start, start + size));
    }
  }

  /** Each pass goes the other way, so that a chain takes few of them whichever way it runs. */
  async function retry(): Promise<void> {
    for (let before = Infinity; waiting.length > 0 && waiting.length < before; ) {
      const rows = waiting.toReversed();
      [before, waiting] = [rows.length, []];
      await attempt(rows);
    }
    waiting = [];
  }

  return session.dryRun(async () => {
    let [tried, rank]: [number, Cell | undefined] = [0, '0'];
    for await (const batch of batches) {
      let rows: Candidate[] = [];
      for (const [position, next = null, later, ...cells] of batch) {
        if (later !== rank) {
          await attempt(rows);
          await retry();
          [rows, rank] = [[], later];
        }
        if (next === null || refused.has(next)) rows.push({ position: position ?? '', cells });
      }
      await attempt(rows);
      if (isDone()) break;
      tried += batch.length;
      onProgress(tried);
    }
    await retry();
    return refused;
  });
}

export function reasonOf({ code, reason }: Fault): string {
  return `The database refused the row${code === 'Database.Constraint' ? ' for a constraint' : ''}: ${reason}`;
}
