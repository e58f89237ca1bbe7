import { once } from 'node:events';
import net from 'node:net';
import type { Readable } from 'node:stream';
import pg from 'pg';
import Cursor from 'pg-cursor';
import { FaultError } from '../../model/fault.ts';
import { isoText } from '../clock.ts';
import {
  allRows,
  BATCH_ROWS,
  CONNECT_MS,
  doubleQuoted,
  type Link,
  type LoadPlan,
  type Login,
  type Parameter,
  type Routine,
  type Statement,
  tlsOptions,
} from '../dialect.ts';
import { outputsOf } from '../routines.ts';
import type { Cell, Loaded, Rows } from '../session.ts';
import { resultColumn } from './postgres-catalogue.ts';
import { cellFor, load } from './postgres-load.ts';

const CANCEL_REQUEST = 80877102;
const ENDED = 'Connection terminated unexpectedly';

const PARSERS: Readonly<Record<string, (text: string) => string>> = {
  boolean: (text) => String(text === 't'),
  binary: (text) => text.slice(2),
  datetime: isoText,
};

/** The driver's own parsers would put dates in the machine's zone, and numbers in doubles. */
const types = {
  getTypeParser: (oid: number) => PARSERS[resultColumn('', oid, -1).type] ?? String,
} as pg.CustomTypesConfig;

export async function connect(login: Login, encrypt = login.address.tls !== 'off'): Promise<Link> {
  const { host, port, database, tls } = login.address;
  const client = new pg.Client({
    ...{ host, port, database, types, user: login.user, password: () => login.password },
    ssl: encrypt && tlsOptions(login),
    application_name: 'stepgate',
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
  });
  const link = new PostgresLink(client, login);
  try {
    await client.connect();
    return link;
  } catch (error) {
    await link.close();
    if (encrypt && tls === 'preferred' && /does not support SSL/.test(String(error))) return connect(login, false);
    throw error;
  }
}

class PostgresLink implements Link {
  alive = true;
  private readonly waiting = new Set<(error: Error) => void>();

  constructor(
    private readonly client: pg.Client,
    private readonly login: Login,
  ) {
    const died = (): void => {
      this.alive = false;
      // After the driver, which has the better message where it gives one.
      setImmediate(() => {
        for (const reject of this.waiting) reject(new Error(ENDED));
      });
    };
    client.on('error', died).on('end', died);
  }

  async prepare(): Promise<void> {
    const { schema, timezone } = this.login;
    const names = schema ? [...new Set([schema, schema.toLowerCase(), 'public'])] : [];
    const path = schema ? `; SET search_path = ${names.map(doubleQuoted).join(', ')}` : '';
    const formats = "SET DateStyle = 'ISO, YMD'; SET bytea_output = hex; SET extra_float_digits = 1";
    await this.client.query(`SET TimeZone = ${pg.escapeLiteral(timezone)}; ${formats}${path}`);
  }

  async transact(command: string): Promise<void> {
    const done = (await this.client.query(command)).command;
    if (done !== command)
      throw new FaultError('Database.Failed', 'Nothing was committed, since a statement had failed.');
  }

  async run({ text, values = [] }: Statement): Promise<number> {
    const { command, rowCount } = await this.client.query(text, [...values]);
    return command === 'SELECT' ? 0 : (rowCount ?? 0);
  }

  async read({ text, values = [] }: Statement): Promise<Rows> {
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

  load(plan: LoadPlan, csv: Readable): Promise<Loaded> {
    return this.whileAlive(load(this.client, plan, csv));
  }

  async call(routine: Routine, given: ReadonlyMap<Parameter, Cell>): Promise<Cell[]> {
    const [row = []] = await allRows(this, callStatement(routine, given));
    const outputs = outputsOf(routine).map((_, index) => row[index] ?? null);
    return [routine.returns ? (row[0] ?? null) : null, ...outputs];
  }

  /** The protocol's own request, on a connection of its own. */
  async cancel(): Promise<void> {
    const { processID, secretKey } = this.client as unknown as { processID: number; secretKey: number };
    const request = Buffer.alloc(16);
    for (const [index, word] of [16, CANCEL_REQUEST, processID, secretKey].entries())
      request.writeInt32BE(word, index * 4);
    const socket = net.connect(this.login.address.port, this.login.address.host).unref().resume();
    await once(socket.end(request), 'close');
  }

  close(): Promise<void> {
    this.alive = false;
    return this.client.end();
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
  given: ReadonlyMap<Parameter, Cell>,
): Statement {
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
