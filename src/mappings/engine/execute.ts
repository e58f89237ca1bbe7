import { raisedReason } from '#expressions/value.ts';
import type { Work } from '../task/work.ts';
import { rowFailure } from './failure.ts';
import { type RowQuery, selectInOrder } from './rows.ts';

/** Rows in a table, in order. `order` is their position there, from 0. */
export interface StoredRows extends RowQuery {
  readonly count: number;
  /** The value of `sql` when the rows were stored. If `sql` differs, a step has wrapped them in a new query. */
  readonly storedAs: string;
}

/** Runs a statement that consumes all of `rows` and returns their count. A failing row is reported with its origin. */
export async function execute({ duck, origins }: Work, rows: RowQuery, statement: string): Promise<number> {
  try {
    const count = await duck.number(statement);
    for (const waiting of rows.uncounted) waiting.rows = count;
    return count;
  } catch (error) {
    const raised = raisedReason(error as Error);
    if (raised === undefined) throw error;
    // The fast path carries no line numbers, so the rows are read again to find the one that failed.
    for (const { step, failures } of rows.checks) {
      const [[origin, reason] = []] = await duck.query(`${failures} LIMIT 1`);
      if (reason) throw await rowFailure(origins, step, origin, reason);
    }
    throw await rowFailure(origins, rows.checks[0]?.step ?? 'a formula', undefined, raised);
  }
}

function isStored(rows: RowQuery): rows is StoredRows {
  return 'storedAs' in rows && rows.storedAs === rows.sql && rows.sorted;
}

/** Materialises the query, so that the rows can be read more than once, or one at a time. */
export async function store(work: Work, rows: RowQuery, { disposable = false } = {}): Promise<StoredRows> {
  if (isStored(rows)) {
    for (const waiting of rows.uncounted) waiting.rows = rows.count;
    return { ...rows, uncounted: [] };
  }
  const [table, position] = [work.duck.name(), work.duck.name()];
  const needed = [
    rows.origin,
    ...rows.fields.map(({ sql }) => sql),
    ...rows.scratch,
    ...Object.values(rows.groups ?? {}),
  ];
  const columns = [...new Set(needed)].filter((sql) => sql.startsWith('"'));
  const count = await execute(work, rows, `CREATE TABLE ${table} AS ${selectInOrder(rows, columns)}`);
  if (disposable) work.duck.disposable.add(table);
  const sql = `SELECT *, rowid AS ${position} FROM ${table}`;
  return {
    ...rows,
    sql,
    storedAs: sql,
    count,
    order: position,
    numbered: true,
    sorted: true,
    checks: [],
    uncounted: [],
  };
}

/** Materialises the rows if their query is so long, or they are so wide, that extending it would exceed memory. */
export async function withinMemory(work: Work, rows: RowQuery): Promise<RowQuery> {
  if (isStored(rows) || work.duck.canRun(rows.sql, rows.fields.length + rows.scratch.length)) return rows;
  return store(work, rows, { disposable: true });
}
