import { convert } from '#expressions/convert.ts';
import { TEXT } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { hasUnknownOutcome } from '#platform/journal.ts';
import type { CallOutputs } from '../task/commit/call-log.ts';
import type { Work } from '../task/work.ts';
import { parseArguments } from './arguments.ts';
import { typeOfColumn } from './database-columns.ts';
import type { TextRow } from './duck.ts';
import { store } from './execute.ts';
import { rowFailure } from './failure.ts';
import { FormulaBatch } from './formulas.ts';
import { intake } from './intake.ts';
import type { RowField, RowQuery } from './rows.ts';

interface Procedure {
  readonly connection: string;
  readonly procedure: string;
  readonly args: readonly string[];
  readonly repeatable?: boolean | undefined;
}

/** Calls it for each row where the SQL `asked` is true, in order, with the arguments that the column `json` holds. A preview calls nothing. */
export async function callProcedure(
  work: Work,
  given: RowQuery,
  { connection, procedure: name, args, repeatable }: Procedure,
  json: string,
  asked = 'true',
): Promise<{ rows: RowQuery; results: RowField[] }> {
  const { duck } = work;
  const rows = await store(work, given);
  const session = await work.connections.outsideTransaction(connection);
  const columns = (await session.describeProcedure(name, args)).map((column) => ({ column, sql: duck.name() }));

  const calls = `SELECT ${rows.order}::VARCHAR, ${rows.origin}::VARCHAR, ${json} FROM (${rows.sql}) WHERE ${work.isPreview ? false : asked}`;
  const names = columns.map(({ column }) => column.name);
  // On the embedded database a call may be part of the task's transaction, and is then undone with it.
  const callOnce = repeatable || session.inTransaction ? undefined : await work.calls?.site(name, names, inputs);

  async function* inputs(): AsyncIterable<string> {
    for await (const batch of duck.stream(calls)) for (const [, , values] of batch) yield values ?? '';
  }

  async function callFor([position = null, origin, values]: TextRow): Promise<TextRow> {
    let refused = false;
    async function make(): Promise<CallOutputs> {
      const result = await session.procedure(name, parseArguments(values)).catch(async (error: unknown) => {
        if (!(error instanceof FaultError)) throw error;
        refused = !hasUnknownOutcome(error.fault) && !work.signal.aborted;
        throw await rowFailure(work.origins, work.step, origin, error.fault.reason);
      });
      return Object.fromEntries(names.map((each, index) => [each, result.values[index] ?? null]));
    }
    const describe = async (text: string): Promise<string> =>
      (await rowFailure(work.origins, work.step, origin, text)).message;
    const row = { position: Number(position), input: values ?? '', make, describe, didNothing: () => refused };
    const answer = await (callOnce?.(row) ?? make());
    return [position, ...names.map((each) => answer?.[each] ?? null)];
  }

  async function* results(): AsyncIterable<TextRow[]> {
    for await (const batch of duck.stream(calls)) {
      const answered: TextRow[] = [];
      for (const row of batch) {
        work.signal.throwIfAborted();
        work.ledger.doing = `${work.step}, row ${Number(row[0]) + 1} of ${rows.count}`;
        answered.push(await callFor(row));
      }
      yield answered;
    }
  }

  const position = duck.name();
  const texts = columns.map(({ sql }) => sql);
  const answers = await intake(duck, [position, ...texts], results());
  const sql = `SELECT * FROM (${rows.sql}) LEFT JOIN (${answers}) ON ${rows.order} = ${position}::BIGINT`;
  const typed = new FormulaBatch(work, { ...rows, sql, sorted: false, scratch: [...rows.scratch, ...texts] });
  const fields = columns.map(({ column, sql: text }) => ({
    ...typed.stage(convert({ sql: text, type: TEXT, label: column.name }, typeOfColumn(column))),
    name: column.name,
  }));
  return { rows: await typed.finish(), results: fields };
}
