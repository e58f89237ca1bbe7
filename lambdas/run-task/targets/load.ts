import { createReadStream } from 'node:fs';
import { FaultError, messageOf } from '../../runtime/model/fault.ts';
import { isObject } from '../../runtime/model/json.ts';
import type { WriteMode } from '../../runtime/model/mapping-steps.ts';
import { quoteText } from '../../runtime/model/transform/value.ts';
import { execute } from '../engine/execute.ts';
import { rowFailure } from '../engine/failure.ts';
import { counted, numbered, type Rows, selectInOrder } from '../engine/rows.ts';
import type { Work } from '../work.ts';

export interface Loading {
  readonly connection: string;
  readonly table: string;
  /** `sql` is the text that the database gets, and `key` the value by which rows are told apart. */
  readonly columns: readonly { readonly name: string; readonly sql: string; readonly key: string }[];
  readonly keys: readonly string[];
  readonly allowEmpty: boolean;
}

export function keyColumns({ columns, keys }: Loading): string[] {
  return columns.filter(({ name }) => keys.includes(name)).map(({ key }) => key);
}

/** One bulk load. Of several rows with one key the last counts, as if each had been applied in turn. */
export async function load(work: Work, given: Rows, loading: Loading, mode: WriteMode): Promise<number> {
  const { duck } = work;
  const { connection, table, columns, keys } = loading;
  const rows =
    mode === 'insert' || mode === 'replace' || keys.length === 0 ? given : lastOfEach(work, given, keyColumns(loading));
  const file = duck.file();
  const query = selectInOrder(rows, columns.length > 0 ? columns.map(({ sql }) => sql) : ['NULL']);
  // To PostgreSQL, a line that is just \. without quotes would be the end of the data.
  const quoting = columns.length === 1 ? ', FORCE_QUOTE *' : '';
  const count = await execute(work, rows, `COPY (${query}) TO ${quoteText(file)} (FORMAT csv, HEADER false${quoting})`);
  if (count === 0 && mode !== 'replace') return 0;
  if (count === 0 && !loading.allowEmpty) {
    throw new FaultError(
      'Data.Invalid',
      `There are no rows, so "replace" would empty the table "${table}". If that can be right, set "allowEmpty: true".`,
    );
  }

  work.ledger.doing = `${work.step}, loading ${count} rows`;
  const session = await work.connections.transaction(connection);
  const names =
    columns.length > 0
      ? columns.map(({ name }) => name)
      : ((await session.describe(table))?.columns.map(({ name }) => name) ?? []);
  try {
    const { changed } = await session.load(
      { table, columns: names, mode, keys: keys.length > 0 ? keys : undefined },
      createReadStream(file, { highWaterMark: 2 ** 20 }),
    );
    return changed;
  } catch (error) {
    const row = error instanceof FaultError && isObject(error.fault.detail) ? error.fault.detail.row : undefined;
    if (typeof row !== 'number') throw error;
    const [[origin] = []] = await duck.query(`${selectInOrder(rows, [rows.origin])} LIMIT 1 OFFSET ${row - 1}`);
    throw await rowFailure(work.origins, work.step, origin, messageOf(error));
  }
}

/** A key that is NULL equals no other. */
function lastOfEach({ duck }: Work, given: Rows, keys: readonly string[]): Rows {
  const rows = numbered(duck, counted(duck, given));
  const last = `row_number() OVER (PARTITION BY ${keys.join(', ')} ORDER BY ${rows.order} DESC) = 1`;
  return {
    ...rows,
    sql: `SELECT * FROM (${rows.sql}) QUALIFY ${[last, ...keys.map((key) => `${key} IS NULL`)].join(' OR ')}`,
    sorted: false,
  };
}
