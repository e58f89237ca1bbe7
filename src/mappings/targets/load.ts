import { createReadStream } from 'node:fs';
import { RowRefusal } from '#connections/database/savepoints.ts';
import type { TableLoad } from '#connections/database/session.ts';
import { quoteText } from '#expressions/value.ts';
import { type Fault, FaultError } from '#model/fault.ts';
import { rejectRows } from '../engine/compute.ts';
import { execute, store } from '../engine/execute.ts';
import { rowFailure } from '../engine/failure.ts';
import { intake } from '../engine/intake.ts';
import { RowCount } from '../engine/row-counts.ts';
import { counted, numbered, type RowQuery, selectInOrder } from '../engine/rows.ts';
import type { Work } from '../task/work.ts';
import type { TableWrite } from './destinations.ts';
import { findRefused, reasonOf } from './refused.ts';

/**
 * A task with too many rejects fails anyway. Up to this many more are collected, so that the rejects file shows the
 * cause.
 */
const BEYOND_MAX = 1000;

export type LoadMode = TableLoad['mode'];

export interface LoadTarget {
  readonly into: TableWrite;
  /** `sql` is the text sent to the database, and `key` the value used to compare rows. */
  readonly columns: readonly { readonly name: string; readonly sql: string; readonly key: string }[];
  readonly keys: readonly string[];
}

export function keyColumns({ columns, keys }: LoadTarget): string[] {
  return columns.filter(({ name }) => keys.includes(name)).map(({ key }) => key);
}

/**
 * Bulk-loads the rows and returns the affected row count. Only if the load fails are the bad rows located and rejected,
 * and the rest reloaded.
 */
export async function loadRows(work: Work, given: RowQuery, loading: LoadTarget, mode: LoadMode): Promise<number> {
  let rows = given;
  // Deferred constraints are searched last, and only if they fail: checking earlier would split rows that depend on
  // each other.
  for (let searches = 0; ; searches++) {
    try {
      return await loadAll(work, rows, loading, mode);
    } catch (error) {
      if (!(error instanceof FaultError) || !(error instanceof RowRefusal || error.name === 'Database.Constraint'))
        throw error;
      const { deferred } = await loading.into.constraints();
      if (!(error instanceof RowRefusal) || searches > (deferred.length > 0 ? 1 : 0))
        throw await failureOf(work, error.fault);
      rows = await withoutRefused(work, rows, loading, mode, searches > 0 ? deferred : []);
    }
  }
}

/** For duplicate keys the last row wins, as if each had been applied in turn. */
async function loadAll(work: Work, given: RowQuery, loading: LoadTarget, mode: LoadMode): Promise<number> {
  const { duck, account } = work;
  const { into, columns } = loading;
  const all = new RowCount();
  const rows = lastOfEach(work, { ...given, uncounted: [...given.uncounted, all] }, keysFor(loading, mode));
  const file = duck.file();
  const query = selectInOrder(rows, columns.length > 0 ? columns.map(({ sql }) => sql) : ['NULL']);
  // To PostgreSQL, a line that is just \. without quotes would be the end of the data.
  const quoting = columns.length === 1 ? ', FORCE_QUOTE *' : '';
  const count = await execute(work, rows, `COPY (${query}) TO ${quoteText(file)} (FORMAT csv, HEADER false${quoting})`);
  if (count === 0) return 0;

  work.ledger.doing = `${work.step}, loading ${count} rows`;
  await into.prepare();
  const { deferred } = await into.constraints();
  const session = await work.connections.transaction(into.connection);
  const { changed, applied } = await session.load(
    { ...loadOf(loading, mode, deferred), rows: count },
    createReadStream(file, { highWaterMark: 2 ** 20 }),
  );
  into.loaded();
  account.filter('superseded', () => all.rows - count);
  account.filter('unapplied', () => count - applied);
  account.added += changed - applied;
  return changed;
}

/** The rows that the database accepts. The others go to the rejects, or else the first of them fails the task. */
async function withoutRefused(
  work: Work,
  given: RowQuery,
  loading: LoadTarget,
  mode: LoadMode,
  check: readonly string[],
): Promise<RowQuery> {
  const { duck, rejected, ledger } = work;
  const rows = await store(work, given);
  const search = {
    session: await work.connections.database(loading.into.connection),
    load: loadOf(loading, mode, check),
    limit: work.mapping.rejects ? Math.max(0, rejected.allowance(work)) + BEYOND_MAX : 1,
    selfReferring: (await loading.into.constraints()).selfReferring,
    onProgress: (tried: number): void => {
      ledger.doing = `${work.step}, looking for refused rows, ${tried} of ${rows.count}`;
    },
  };
  const refused = await findRefused(search, duck.stream(candidates(rows, loading, mode)));
  if (refused.size === 0) return rows;
  if (!work.mapping.rejects) {
    const [position, refusal] = [...refused].reduce((a, b) => (Number(a[0]) < Number(b[0]) ? a : b));
    const [[origin] = []] = await duck.query(
      `SELECT ${rows.origin} FROM (${rows.sql}) WHERE ${rows.order} = ${position}`,
    );
    throw await failureOf(work, refusal, origin);
  }

  const [position, reason] = [duck.name(), duck.name()];
  const reasons = await intake(
    duck,
    [position, reason],
    [[...refused].map(([at, refusal]) => [at, reasonOf(refusal)])],
  );
  const sql = `SELECT * FROM (${rows.sql}) LEFT JOIN (${reasons}) ON ${rows.order} = ${position}::BIGINT`;
  const accepted = await rejectRows(work, { ...rows, sql, sorted: false }, reason);
  if (refused.size >= search.limit) await rejected.refuseTooMany(work);
  return accepted;
}

/** A query for the rows as `findRefused` takes them. */
function candidates(rows: RowQuery, loading: LoadTarget, mode: LoadMode): string {
  const keys = keysFor(loading, mode);
  const over = `OVER (${partitionBy(rows, keys)} ORDER BY ${rows.order} DESC)`;
  const [next, later] = keys.length > 0 ? [`lag(${rows.order}) ${over}`, `row_number() ${over} - 1`] : ['NULL', '0'];
  const texts = [rows.order, 'next', 'later', ...loading.columns.map(({ sql }) => sql)].map(
    (sql) => `(${sql})::VARCHAR`,
  );
  return `SELECT ${texts.join(', ')} FROM (SELECT *, ${next} AS next, ${later} AS later FROM (${rows.sql})) ORDER BY later, ${rows.order}`;
}

function loadOf({ into, columns, keys }: LoadTarget, mode: LoadMode, check: readonly string[]): TableLoad {
  const names = (columns.length > 0 ? columns : into.table.columns).map(({ name }) => name);
  return { table: into.name, columns: names, mode, keys: keys.length > 0 ? keys : undefined, recover: { check } };
}

function failureOf({ origins, step }: Work, fault: Fault, origin?: string | null): Promise<Error> {
  return rowFailure(origins, step, origin, reasonOf(fault), { cause: fault.code });
}

function keysFor(loading: LoadTarget, mode: LoadMode): string[] {
  return mode === 'insert' ? [] : keyColumns(loading);
}

/** A key that is NULL equals no other. */
function partitionBy({ order }: RowQuery, keys: readonly string[]): string {
  const isNull = ['false', ...keys.map((key) => `${key} IS NULL`)].join(' OR ');
  return `PARTITION BY ${[...keys, `CASE WHEN ${isNull} THEN ${order} END`].join(', ')}`;
}

function lastOfEach({ duck }: Work, given: RowQuery, keys: readonly string[]): RowQuery {
  if (keys.length === 0) return given;
  const rows = numbered(duck, counted(duck, given));
  const last = `row_number() OVER (${partitionBy(rows, keys)} ORDER BY ${rows.order} DESC) = 1`;
  return { ...rows, sql: `SELECT * FROM (${rows.sql}) QUALIFY ${last}`, sorted: false };
}
