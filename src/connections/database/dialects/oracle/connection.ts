import type { Readable } from 'node:stream';
import oracledb, { type BindParameter, type Connection } from 'oracledb';
import { ZoneClock } from '../../clock.ts';
import { csvBatches } from '../../csv.ts';
import {
  BATCH_ROWS,
  type DatabaseLogin,
  type DriverConnection,
  type DriverStatement,
  doubleQuoted,
  type LoadPlan,
  type Routine,
  type RoutineParameter,
} from '../../driver.ts';
import { joinClauses, mergeStatement } from '../../join-clauses.ts';
import { resultColumns } from '../../routines.ts';
import type { Cell, DatabaseColumn, LoadCounts, ResultSet } from '../../session.ts';
import {
  bindsOf,
  bound,
  cellOf,
  DATE_FORMATS,
  fetchTypeHandler,
  isRewritten,
  resultColumn,
  selected,
} from './values.ts';

/** The longest text that PL/SQL holds. */
const LONGEST = 32_767;

export class OracleConnection implements DriverConnection {
  private autoCommit = true;
  private closed = false;
  private readonly clock: ZoneClock;

  constructor(
    private readonly connection: Connection,
    private readonly login: DatabaseLogin,
  ) {
    this.clock = new ZoneClock(login.timezone);
  }

  get alive(): boolean {
    return !this.closed && this.connection.isHealthy();
  }

  async prepare(): Promise<void> {
    const { schema, timezone } = this.login;
    const owner = schema ? ` CURRENT_SCHEMA = ${doubleQuoted(schema.toUpperCase())}` : '';
    await this.run({
      text: `ALTER SESSION SET TIME_ZONE = '${timezone}' NLS_NUMERIC_CHARACTERS = '.,' ${DATE_FORMATS}${owner}`,
    });
  }

  async transact(command: string): Promise<void> {
    this.autoCommit = !command.startsWith('BEGIN');
    if (this.autoCommit) await (command === 'COMMIT' ? this.connection.commit() : this.connection.rollback());
  }

  async run(statement: DriverStatement): Promise<number> {
    const { autoCommit } = this;
    return (await this.connection.execute(statement.text, bindsOf(statement), { autoCommit })).rowsAffected ?? 0;
  }

  /** The driver would make dates in the machine's zone, to the millisecond, so the server writes them as text. */
  async read(statement: DriverStatement): Promise<ResultSet> {
    const columns = ((await this.connection.getStatementInfo(statement.text)).metaData ?? []).map(resultColumn);
    const list = columns.map(selected).join(', ');
    const text = columns.some(isRewritten) ? `SELECT ${list} FROM (${statement.text}\n)` : statement.text;
    const options = {
      resultSet: true,
      outFormat: oracledb.OUT_FORMAT_ARRAY,
      fetchArraySize: BATCH_ROWS,
      fetchTypeHandler,
    };
    const { resultSet } = await this.connection.execute<unknown[]>(text, bindsOf(statement), {
      ...options,
      autoCommit: this.autoCommit,
    });
    async function* batches(): AsyncIterable<Cell[][]> {
      if (!resultSet) return;
      try {
        for (
          let rows = await resultSet.getRows(BATCH_ROWS);
          rows.length > 0;
          rows = await resultSet.getRows(BATCH_ROWS)
        ) {
          yield rows.map((row) => columns.map((column, index) => cellOf(row[index], column)));
        }
      } finally {
        await resultSet.close();
      }
    }
    return { columns, batches: batches() };
  }

  async load(plan: LoadPlan, csv: Readable): Promise<LoadCounts> {
    const { columns, mode } = plan;
    const sent = mode === 'delete' ? plan.keys : columns;
    const text = loadStatement(plan);
    let [done, changed, unmatched] = [0, 0, 0];
    for await (const rows of csvBatches(csv, 2 * BATCH_ROWS)) {
      const binds = rows.map((row) =>
        sent.map((column) => bound(row[columns.indexOf(column)] ?? null, column, this.clock)),
      );
      const bindDefs = sent.map((column, index) => ({
        type: column.type === 'binary' ? oracledb.BUFFER : oracledb.STRING,
        maxSize: Math.max(1, ...binds.map((row) => Buffer.byteLength(row[index] ?? ''))),
      }));
      const {
        rowsAffected = 0,
        batchErrors = [],
        dmlRowCounts = [],
      } = await this.connection.executeMany(text, binds, {
        bindDefs,
        batchErrors: true,
        dmlRowCounts: true,
      });
      const [error] = batchErrors;
      if (error) throw Object.assign(error, { row: done + (error.offset ?? 0) + 1 });
      done += rows.length;
      changed += rowsAffected;
      unmatched += dmlRowCounts.filter((count) => count === 0).length;
    }
    return { changed, applied: done - unmatched };
  }

  /** PL/SQL converts the texts to and from the parameters' types, by the session's formats. */
  async call(routine: Routine, given: ReadonlyMap<RoutineParameter, Cell>): Promise<Cell[]> {
    const binds: Record<string, BindParameter> = {};
    const bind = (name: string, column: DatabaseColumn, dir: number, cell: Cell = null): string => {
      const value = bound(cell, column, this.clock);
      const val = column.type === 'boolean' && value !== null ? value === '1' : value;
      const type =
        column.type === 'boolean'
          ? oracledb.DB_TYPE_BOOLEAN
          : column.type === 'binary'
            ? oracledb.BUFFER
            : oracledb.STRING;
      binds[name] = { dir, type, val, maxSize: Math.max(LONGEST, Buffer.byteLength(value ?? '')) };
      return `:${name}`;
    };
    const directions = { in: oracledb.BIND_IN, out: oracledb.BIND_OUT, inout: oracledb.BIND_INOUT };
    const passed = routine.parameters.filter((each) => each.direction !== 'in' || given.has(each));
    const args = passed.map(
      (each, index) =>
        `${doubleQuoted(each.name)} => ${bind(`p${index}`, each, directions[each.direction], given.get(each))}`,
    );
    const result = routine.returns ? `${bind('result', routine.returns, oracledb.BIND_OUT)} := ` : '';
    const text = `BEGIN ${result}${routine.target}(${args.join(', ')}); END;`;
    const { outBinds = {} } = await this.connection.execute<Record<string, unknown>>(text, binds, {
      autoCommit: this.autoCommit,
    });
    return resultColumns(routine).map((column, index) =>
      cellOf(outBinds[index === 0 ? 'result' : `p${passed.indexOf(column as RoutineParameter)}`], column),
    );
  }

  cancel(): Promise<void> {
    return this.connection.break();
  }

  close(): Promise<void> {
    this.closed = true;
    return this.connection.close();
  }
}

/** For one row. The driver sends many at once. */
function loadStatement(plan: LoadPlan): string {
  const { target, columns, keys, mode } = plan;
  const parts = joinClauses(plan, doubleQuoted, 't.');
  if (mode === 'insert')
    return `INSERT INTO ${target} (${parts.names}) VALUES (${columns.map((_, index) => `:${index + 1}`).join(', ')})`;
  if (mode === 'delete')
    return `DELETE FROM ${target} WHERE ${keys.map(({ name }, index) => `${doubleQuoted(name)} = :${index + 1}`).join(' AND ')}`;
  const row = columns.map(({ name }, index) => `:${index + 1} ${doubleQuoted(name)}`).join(', ');
  return mergeStatement(target, `(SELECT ${row} FROM dual) s`, mode, parts);
}
