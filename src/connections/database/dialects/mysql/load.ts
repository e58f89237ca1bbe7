import type { Readable } from 'node:stream';
import { csvBatches } from '../../csv.ts';
import { allRows, BATCH_ROWS, type DriverConnection, type LoadPlan, type Recovery } from '../../driver.ts';
import { joinClauses } from '../../join-clauses.ts';
import type { Cell, DatabaseColumn, LoadCounts } from '../../session.ts';
import { quote } from './catalogue.ts';
import type { SessionZone } from './zone.ts';

const STAGE = 'stepgate_load';
const MAX_PARAMETERS = 60_000;

/** By SQLSTATE: bad data, a constraint, a view's check option, and what a trigger signals. */
const REFUSED_STATES = /^(22|23|44|45)/;
/** Refusals that have only a general SQLSTATE, by error number. */
const REFUSED_ERRORS = [1265, 1364, 1366, 1369, 1526, 1644, 3819];

export const recovery: Recovery = {
  savepoint: 'SAVEPOINT',
  rollbackTo: 'ROLLBACK TO SAVEPOINT',
  irreversible: (schema, table) => ({
    text: `SELECT 1 FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
      WHERE t.table_schema = ? AND t.table_name = ? AND e.savepoints <> 'YES'`,
    values: [schema, table],
  }),
  isRefusal(error) {
    const { sqlState = '', errno = 0 } = error as Error & { sqlState?: string; errno?: number };
    return REFUSED_STATES.test(sqlState) || REFUSED_ERRORS.includes(errno);
  },
};

interface Loader extends Pick<DriverConnection, 'run' | 'read'> {
  readonly zone: SessionZone;
  /** A cell as the server wants it for a column. */
  bound(cell: Cell, column: DatabaseColumn): Cell | Buffer;
}

/** Keyed modes go through a temporary table, since ON DUPLICATE KEY would match on any unique key. */
export async function load(connection: Loader, plan: LoadPlan, csv: Readable): Promise<LoadCounts> {
  const { target, mode, keys } = plan;
  const cause = await connection.zone.needsRules(`UPDATE ${target}`);
  // A trigger may need the project's zone, in which a TIMESTAMP literal can be ambiguous. Copying from a table is
  // exact.
  const staged = mode !== 'insert' || (cause !== undefined && plan.columns.some(({ zoned }) => zoned));
  if (!staged) {
    const changed = await insert(connection, `INSERT INTO ${target}`, plan, csv, cause);
    return { changed, applied: changed };
  }
  const { names, values, on, set } = joinClauses(plan, quote, 't.');
  const indexed = keys
    .filter(({ type, length = Infinity }) => (type !== 'text' && type !== 'binary') || length <= 255)
    .slice(0, 3);
  // A collation may take "a" and "A" for one key. REPLACE then leaves the last of them, as if they had been loaded one by one.
  const kind = indexed.length === keys.length ? 'UNIQUE' : 'INDEX';
  const index = indexed.length > 0 ? `(${kind} (${indexed.map(({ name }) => quote(name))}))` : '';
  await connection.run({ text: `DROP TEMPORARY TABLE IF EXISTS ${STAGE}` });
  // The outer join makes every column nullable, since a row that is only matched may have NULLs.
  const shape = `SELECT ${values} FROM (SELECT 1) one LEFT JOIN ${target} s ON false LIMIT 0`;
  await connection.run({ text: `CREATE TEMPORARY TABLE ${STAGE} ${index} ${shape}` });
  await insert(connection, `REPLACE INTO ${STAGE}`, plan, csv);
  // A key that is a TIMESTAMP is compared exactly only at a fixed offset.
  await (keys.some(({ zoned }) => zoned) ? connection.zone.enter(cause) : connection.zone.enterToWrite(cause, []));
  if (mode === 'insert') {
    const changed = await connection.run({ text: `INSERT INTO ${target} (${names}) SELECT ${values} FROM ${STAGE} s` });
    return { changed, applied: changed };
  }

  const exists = `EXISTS (SELECT 1 FROM ${target} t WHERE ${on})`;
  let [found, matched, inserted] = [Infinity, 0, 0];
  if (mode === 'delete' || set) {
    if (!plan.unique)
      found = Number((await allRows(connection, { text: `SELECT count(*) FROM ${STAGE} s WHERE ${exists}` }))[0]?.[0]);
    const joined = `${target} t JOIN ${STAGE} s ON ${on}`;
    matched = await connection.run({
      text: mode === 'delete' ? `DELETE t FROM ${joined}` : `UPDATE ${joined} SET ${set}`,
    });
  }
  if (mode === 'upsert') {
    const text = `INSERT INTO ${target} (${names}) SELECT ${values} FROM ${STAGE} s WHERE NOT ${exists}`;
    inserted = await connection.run({ text });
  }
  return { changed: matched + inserted, applied: Math.min(found, matched) + inserted };
}

async function insert(
  connection: Loader,
  into: string,
  plan: LoadPlan,
  csv: Readable,
  cause?: string,
): Promise<number> {
  const { columns } = plan;
  const tuple = `(${columns.map(({ type }) => (type === 'boolean' ? 'CAST(? AS UNSIGNED)' : '?'))})`;
  let done = 0;
  for await (const rows of csvBatches(csv, Math.min(2 * BATCH_ROWS, Math.floor(MAX_PARAMETERS / columns.length)))) {
    const instants = columns.flatMap(({ zoned }, index) => (zoned ? rows.map((row) => row[index]) : []));
    await connection.zone.enterToWrite(cause, instants);
    const text = `${into} (${joinClauses(plan, quote).names}) VALUES ${rows.map(() => tuple)}`;
    const values = rows.flatMap((row) => columns.map((column, index) => connection.bound(row[index] ?? null, column)));
    await connection.run({ text, values }).catch((error: Error) => {
      const row = / at row (\d+)$/.exec(error.message);
      throw row
        ? Object.assign(error, { row: done + Number(row[1]), message: error.message.slice(0, row.index) })
        : error;
    });
    done += rows.length;
  }
  return done;
}
