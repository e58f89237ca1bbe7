import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import driver, { type Connection, type FieldPacket, type Query, type ResultSetHeader } from 'mysql2';
import { isoText } from '../../clock.ts';
import {
  allRows,
  CONNECT_MS,
  type DatabaseLogin,
  type DriverConnection,
  type DriverStatement,
  type LoadPlan,
  type Routine,
  type RoutineParameter,
  tlsOptions,
} from '../../driver.ts';
import { outputsOf, resultColumns } from '../../routines.ts';
import { RowQueue } from '../../row-queue.ts';
import type { Cell, DatabaseColumn, LoadCounts, ResultSet } from '../../session.ts';
import { asBytes, asDigit, floatText } from '../../values.ts';
import { resultColumn } from './catalogue.ts';
import { load } from './load.ts';
import { SessionZone } from './zone.ts';

const FLOAT = 4;
/** What MySQL stores for "no date". */
const ZERO_DATE = /^0000-00-00[ 0:.]*$/;

export async function connect(login: DatabaseLogin): Promise<DriverConnection> {
  return new MysqlConnection(await openSocket(login), login);
}

async function openSocket(login: DatabaseLogin, encrypt = login.address.tls !== 'off'): Promise<Connection> {
  const { host, port, database, tls } = login.address;
  const connection = driver.createConnection({
    ...{ host, port, database: login.schema ?? database, user: login.user, password: login.password },
    ...{ rowsAsArray: true, dateStrings: true, jsonStrings: true, supportBigNumbers: true, bigNumberStrings: true },
    ssl: encrypt ? { ...tlsOptions(login), verifyIdentity: tls === 'verified' } : undefined,
    // Without TLS, MySQL's default login needs the server's public key. Anyone who could forge that can read the rows
    // anyway.
    allowPublicKeyRetrieval: !encrypt,
    flags: ['-LOCAL_FILES'],
    connectTimeout: CONNECT_MS,
    maxPreparedStatements: 50,
  });
  try {
    await new Promise((resolve, reject) => connection.on('connect', resolve).on('error', reject));
    return connection;
  } catch (error) {
    connection.destroy();
    const plainOnly = (error as { code?: string }).code === 'HANDSHAKE_NO_SSL_SUPPORT';
    if (encrypt && tls === 'preferred' && plainOnly) return openSocket(login, false);
    throw error;
  }
}

class MysqlConnection implements DriverConnection {
  alive = true;
  readonly zone: SessionZone;
  private reading: RowQueue | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly login: DatabaseLogin,
  ) {
    this.zone = new SessionZone(this, login.timezone);
    connection.on('error', (error) => {
      this.alive = false;
      this.reading?.end(error);
    });
  }

  async prepare(): Promise<void> {
    // Unless it is strict, MySQL cuts a value that does not fit and carries on.
    const strict = "sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES')";
    await this.run({ text: `SET ${this.zone.reset()}, autocommit = 1, ${strict}` });
  }

  async transact(command: string): Promise<void> {
    await this.run({ text: command.replace('BEGIN', 'START TRANSACTION') });
  }

  async run(given: DriverStatement): Promise<number> {
    const statement = given.isUsers ? await this.zone.fit(given) : given;
    return new Promise((resolve, reject) => {
      this.send(statement, (error, result) => (error ? reject(error) : resolve(result.affectedRows ?? 0)));
    });
  }

  async read(given: DriverStatement): Promise<ResultSet> {
    const statement = given.isUsers ? await this.zone.fit(given) : given;
    const { connection } = this;
    const queue = new RowQueue({
      pause: () => connection.pause(),
      resume: () => connection.resume(),
      cancel: () => this.cancel(),
    });
    this.reading = queue;
    let readers: ((value: unknown) => Cell)[] = [];
    this.send(statement)
      .on('fields', (fields?: FieldPacket[]) => {
        if (!fields) return;
        const columns = fields.map(resultColumn);
        readers = columns.map(
          (column, index) => (value) => this.cellOf(value, column, fields[index]?.columnType === FLOAT),
        );
        queue.start(columns);
      })
      .on('result', (row) => {
        try {
          if (Array.isArray(row)) queue.add(readers.map((read, index) => read(row[index])));
        } catch (error) {
          queue.fail(error as Error);
        }
      })
      .on('error', (error) => queue.end(error))
      .on('end', () => queue.end());
    return queue.rows;
  }

  load(plan: LoadPlan, csv: Readable): Promise<LoadCounts> {
    return load(this, plan, csv);
  }

  /** OUT arguments come back through user variables. */
  async call(routine: Routine, given: ReadonlyMap<RoutineParameter, Cell>): Promise<Cell[]> {
    const { target, parameters, isFunction } = routine;
    await this.zone.enterToWrite(await this.zone.needsRules(`CALL ${target}`), [...given.values()]);
    const values = (some: readonly RoutineParameter[]): DriverStatement['values'] =>
      some.map((each) => this.bound(given.get(each) ?? null, each));
    const outputs = outputsOf(routine);
    const variable = (parameter: RoutineParameter): string => `@stepgate_${outputs.indexOf(parameter)}`;
    const args = parameters.map((parameter) => (parameter.direction === 'in' ? '?' : variable(parameter)));
    const inputs = values(parameters.filter(({ direction }) => direction === 'in'));
    if (isFunction) return (await allRows(this, { text: `SELECT ${target}(${args})`, values: inputs }))[0] ?? [];

    if (outputs.length > 0)
      await this.run({ text: `SET ${outputs.map((each) => `${variable(each)} = ?`)}`, values: values(outputs) });
    await this.run({ text: `CALL ${target}(${args})`, values: inputs });
    const [row = []] = await allRows(this, { text: `SELECT ${['NULL', ...outputs.map(variable)]}` });
    return resultColumns(routine).map((column, index) => this.cellOf(row[index] ?? null, column, false));
  }

  async cancel(): Promise<void> {
    const other = await openSocket(this.login);
    await other
      .promise()
      .query(`KILL QUERY ${this.connection.threadId}`)
      .finally(() => other.end());
  }

  async close(): Promise<void> {
    this.alive = false;
    this.connection.destroy();
    // The driver only half closes its socket, so a server that has rows to send would wait, and keep its locks.
    (Reflect.get(this.connection, 'stream') as Socket).destroy();
  }

  /** As a prepared statement if the server is to bind values, or to give a FLOAT with more than six digits. */
  private send(
    { text, values = [], isUsers }: DriverStatement,
    done?: (error: Error | null, result: ResultSetHeader) => void,
  ): Query {
    const finish =
      done &&
      ((error: (Error & { fatal?: boolean }) | null, result: ResultSetHeader): void => {
        if (error?.fatal) this.alive = false;
        done(error, result);
      });
    const prepared = values.length > 0 || (isUsers && /^[\s(]*(select|with)\b/i.test(text));
    return prepared ? this.connection.execute(text, [...values], finish) : this.connection.query(text, finish);
  }

  private cellOf(value: unknown, { type, zoned }: DatabaseColumn, isFloat: boolean): Cell {
    if (value === null) return null;
    if (type === 'boolean') return String(Buffer.isBuffer(value) ? value[0] !== 0 : value !== '0');
    if (Buffer.isBuffer(value)) return value.toString(type === 'binary' ? 'hex' : 'utf8');
    if ((type === 'date' || type === 'datetime') && ZERO_DATE.test(String(value))) return null;
    if (zoned) return this.zone.fromServer(isoText(String(value)));
    if (type === 'datetime' || type === 'time') return isoText(String(value));
    if (typeof value === 'object') return JSON.stringify(value);
    return isFloat ? floatText(Number(value)) : String(value);
  }

  bound(cell: Cell, column: DatabaseColumn): Cell | Buffer {
    if (cell === null) return null;
    if (column.zoned) return this.zone.toServer(cell);
    if (column.type === 'datetime') return this.zone.clock.local(cell);
    return column.type === 'binary' ? asBytes(cell, column) : asDigit(cell, column);
  }
}
