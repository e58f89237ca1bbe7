import { once } from 'node:events';
import net from 'node:net';
import type { Readable } from 'node:stream';
import pg from 'pg';
import Cursor from 'pg-cursor';
import { FaultError } from '#model/fault.ts';
import { isoText } from '../../clock.ts';
import {
  allRows,
  BATCH_ROWS,
  CONNECT_MS,
  type DatabaseLogin,
  type DriverConnection,
  type DriverStatement,
  doubleQuoted,
  type LoadPlan,
  type Routine,
  type RoutineParameter,
  type TransactionCommand,
  tlsOptions,
} from '../../driver.ts';
import { outputsOf } from '../../routines.ts';
import type { Cell, LoadCounts, ResultSet } from '../../session.ts';
import { resultColumn } from './catalogue.ts';
import { cellFor, load } from './load.ts';

const CANCEL_REQUEST = 80877102;
const ENDED = 'Connection terminated unexpectedly';
const FORMATS = ['IntervalStyle = postgres', 'bytea_output = hex', 'extra_float_digits = 1'];
/** Undoes whatever SQL may have left in a session. DISCARD ALL cannot share a message with other statements. */
const RESET =
  'CLOSE ALL; RESET ALL; RESET ROLE; DEALLOCATE ALL; UNLISTEN *; DISCARD TEMP; SELECT pg_advisory_unlock_all()';
const USERS_TRANSACTION =
  /^(?:(?:begin|start\s+transaction)[\w\s,]*|(?:commit|end|rollback|abort)(?:\s+work|\s+transaction)?)$/i;
/** The SQLSTATEs for statements such as VACUUM inside a transaction, and for a procedure's COMMIT inside one. */
const NEEDS_NO_TRANSACTION = ['25001', '2D000'];

const PARSERS: Readonly<Record<string, (text: string) => string>> = {
  boolean: (text) => String(text === 't'),
  binary: (text) => text.slice(2),
  datetime: isoText,
};

/** The driver's own parsers would put dates in the machine's zone, and numbers in doubles. */
const types = {
  getTypeParser: (oid: number) => PARSERS[resultColumn('', oid, -1).type] ?? String,
} as pg.CustomTypesConfig;

export async function connect(login: DatabaseLogin, encrypt = login.address.tls !== 'off'): Promise<DriverConnection> {
  const { host, port, database, tls } = login.address;
  const client = new pg.Client({
    ...{ host, port, database, types, user: login.user, password: () => login.password },
    ssl: encrypt && tlsOptions(login),
    application_name: 'stepgate',
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
  });
  const connection = new PostgresConnection(client, login);
  try {
    await client.connect();
    return connection;
  } catch (error) {
    await connection.close();
    if (encrypt && tls === 'preferred' && /does not support SSL/.test(String(error))) return connect(login, false);
    throw error;
  }
}

class PostgresConnection implements DriverConnection {
  alive = true;
  /** A pooler such as PgBouncer is in front of the server, so each transaction may get a different session. */
  private pooled: boolean | undefined;
  private idle = true;
  private readonly waiting = new Set<(error: Error) => void>();

  constructor(
    private readonly client: pg.Client,
    private readonly login: DatabaseLogin,
  ) {
    const died = (): void => {
      this.alive = false;
      // Deferred, so that the driver's own, better message wins if there is one.
      setImmediate(() => {
        for (const reject of this.waiting) reject(new Error(ENDED));
      });
    };
    client.on('error', died).on('end', died);
    client.connection.on('readyForQuery', ({ status }: { status: string }) => {
      this.idle = status === 'I';
    });
  }

  async prepare(): Promise<void> {
    this.pooled ??= !this.login.embedded && (await this.isPooled());
    await this.client.query(this.pooled ? 'SELECT 1' : `${RESET}; ${this.settings('SESSION')}`);
  }

  async transact(command: TransactionCommand): Promise<void> {
    const rest = command.startsWith('BEGIN') ? this.settings('LOCAL') : RESET;
    // A pooler keeps its server until a whole message is answered, so the reset reaches the one that ran the
    // transaction.
    const [done] = [await this.client.query(this.pooled ? `${command}; ${rest}` : command)].flat();
    if (command === 'COMMIT' && done?.command !== command)
      throw new FaultError('Database.Failed', 'Nothing was committed, since a statement had failed.');
  }

  async run({ text, values = [] }: DriverStatement): Promise<number> {
    if (this.pooled && USERS_TRANSACTION.test(text)) {
      const rest = /^(begin|start)/i.test(text) ? this.settings('LOCAL') : RESET;
      await this.client.query(`${text}; ${rest}`);
      return 0;
    }
    const { command, rowCount } = await this.withSettings(() => this.client.query(text, [...values]));
    return command === 'SELECT' ? 0 : (rowCount ?? 0);
  }

  async read(statement: DriverStatement): Promise<ResultSet> {
    if (!this.lacksSettings) return this.openCursor(statement);
    await this.transact('BEGIN');
    const end = (command: TransactionCommand): Promise<void> => this.transact(command);
    const rows = await this.openCursor(statement).catch((error: unknown) => this.abort(error));
    async function* batches(): AsyncIterable<Cell[][]> {
      let complete = false;
      try {
        yield* rows.batches;
        complete = true;
      } finally {
        await (complete ? end('COMMIT') : end('ROLLBACK').catch(() => {}));
      }
    }
    return { columns: rows.columns, batches: batches() };
  }

  private async openCursor({ text, values = [] }: DriverStatement): Promise<ResultSet> {
    const cursor = this.client.query(new Cursor<Cell[]>(text, [...values], { rowMode: 'array', types }));
    const fetch = (): Promise<{ rows: Cell[][]; fields: pg.FieldDef[] }> =>
      this.whileAlive(
        new Promise((resolve, reject) =>
          cursor.read(BATCH_ROWS, (error, rows, result) =>
            error ? reject(error) : resolve({ rows, fields: result?.fields ?? [] }),
          ),
        ),
      );
    const close = (): Promise<void> => this.whileAlive(cursor.close());
    const first = await fetch();
    async function* batches(): AsyncIterable<Cell[][]> {
      let open = true;
      try {
        for (let { rows } = first; rows.length > 0; ) {
          yield rows;
          open = false;
          ({ rows } = await fetch());
          open = true;
        }
      } finally {
        // A cursor that has failed has closed itself.
        if (open) await close();
      }
    }
    const columns = first.fields.map(({ name, dataTypeID, dataTypeModifier }) =>
      resultColumn(name, dataTypeID, dataTypeModifier),
    );
    return { columns, batches: batches() };
  }

  load(plan: LoadPlan, csv: Readable): Promise<LoadCounts> {
    return this.whileAlive(load(this.client, plan, csv));
  }

  async call(routine: Routine, given: ReadonlyMap<RoutineParameter, Cell>): Promise<Cell[]> {
    const read = (statement: DriverStatement): Promise<ResultSet> => this.openCursor(statement);
    const [row = []] = await this.withSettings(() => allRows({ read }, callStatement(routine, given)));
    const outputs = outputsOf(routine).map((_, index) => row[index] ?? null);
    return [routine.returns ? (row[0] ?? null) : null, ...outputs];
  }

  /** Sends the protocol's CancelRequest on a separate connection. */
  async cancel(): Promise<void> {
    const { processID, secretKey } = this.client as unknown as { processID: number; secretKey: number };
    const request = Buffer.alloc(16);
    for (const [index, word] of [16, CANCEL_REQUEST, processID, secretKey].entries())
      request.writeInt32BE(word, index * 4);
    const socket = net.connect(this.login.address.port, this.login.address.host).unref().resume();
    // PgBouncer drops a request whose sender has closed the socket, whereas the embedded database waits for that close.
    socket.write(request);
    await once(this.login.embedded ? socket.end() : socket, 'close');
  }

  close(): Promise<void> {
    this.alive = false;
    return this.client.end();
  }

  /** A pooler makes up the process id that it gives at login, since it cannot know which server will answer. */
  private async isPooled(): Promise<boolean> {
    const { rows } = await this.client.query<{ id: string }>('SELECT pg_backend_pid() AS id');
    return Number(rows[0]?.id) !== Reflect.get(this.client, 'processID');
  }

  private get lacksSettings(): boolean {
    return this.pooled === true && this.idle;
  }

  private settings(scope: 'SESSION' | 'LOCAL'): string {
    const { schema } = this.login;
    const names = schema ? [...new Set([schema, schema.toLowerCase(), 'public'])] : [];
    const path = schema ? [`search_path = ${names.map(doubleQuoted).join(', ')}`] : [];
    return [...this.dateSettings, ...FORMATS, ...path].map((setting) => `SET ${scope} ${setting}`).join('; ');
  }

  /** PgBouncer keeps these two for each of its clients. */
  private get dateSettings(): string[] {
    return [`TimeZone = ${pg.escapeLiteral(this.login.timezone)}`, "DateStyle = 'ISO, YMD'"];
  }

  /** Behind a pooler, settings last only for a transaction, so a statement outside one is wrapped in its own. */
  private async withSettings<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!this.lacksSettings) return work();
    await this.transact('BEGIN');
    try {
      const result = await work().catch((error: unknown) => this.abort(error));
      await this.transact('COMMIT');
      return result;
    } catch (error) {
      if (!NEEDS_NO_TRANSACTION.includes((error as pg.DatabaseError).code ?? '')) throw error;
    }
    if (this.login.schema) {
      throw new FaultError(
        'Database.Failed',
        'This statement cannot run in a transaction, and behind a connection pooler "schema" holds only within one. Run it on a connection that has no "schema", or that leads to the server itself.',
      );
    }
    await this.client.query(this.dateSettings.map((setting) => `SET ${setting}`).join('; '));
    return work();
  }

  private async abort(error: unknown): Promise<never> {
    await this.transact('ROLLBACK').catch(() => {});
    throw error;
  }

  /** A cursor or a COPY whose connection ends at the wrong moment waits for ever. */
  private whileAlive<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiting.add(reject);
      work.then(resolve, reject).finally(() => this.waiting.delete(reject));
      if (!this.alive) reject(new Error(ENDED));
    });
  }
}

/** Arguments go by position until one is left out, and by name from there. */
function callStatement(
  { target, parameters, isFunction, returns }: Routine,
  given: ReadonlyMap<RoutineParameter, Cell>,
): DriverStatement {
  const values: Cell[] = [];
  let named = false;
  const args = parameters.flatMap((parameter) => {
    if (parameter.direction === 'out' && isFunction) return [];
    if (parameter.direction !== 'out' && parameter.optional && !given.has(parameter)) {
      named = true;
      return [];
    }
    const value = `$${values.push(cellFor(given.get(parameter) ?? null, parameter))}::${parameter.native}`;
    return named ? `${doubleQuoted(parameter.name)} => ${value}` : value;
  });
  const call = `${target}(${args.join(', ')})`;
  const list = { rows: "coalesce(json_agg(result), '[]')", row: 'to_json(result)' }[returns?.name ?? ''] ?? '*';
  return { text: isFunction ? `SELECT ${list} FROM ${call} AS result` : `CALL ${call}`, values };
}
