import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { convert } from '#expressions/convert.ts';
import { quoteText } from '#expressions/value.ts';
import { TEXT } from '#model/column-types.ts';
import type { TypedName } from '#model/mapping-steps.ts';
import type { Work } from '../task/work.ts';
import { quotePath } from './duck.ts';
import type { StoredRows } from './execute.ts';
import { rowFailure } from './failure.ts';
import { FormulaBatch } from './formulas.ts';
import { orderedBy, type RowQuery, widenDeclaredType } from './rows.ts';

export interface SnippetProgram {
  readonly command: string;
  /** The paths of the three files (see `runSnippet`) go between `before` and `after`. */
  readonly before: readonly string[];
  readonly after: readonly string[];
  /** SQL for the line that it gets for each row: JSON that holds the row's position. */
  readonly line: string;
  /** The fields that it outputs. Other fields are copied from the input row. */
  readonly makes: readonly TypedName[];
}

const MAX_LOGGED_LINES = 1000;

/**
 * Runs the user's code in a separate process, which can be killed and does not get the task's credentials. It uses
 * three files. The first has one input line per row. To the second it writes a JSON array of strings per output row:
 * the input row's position, then `makes`. To the third it finally writes `[]`, or `[position, reason]` on failure,
 * because an exit code would not reveal code that exited early.
 */
export async function runSnippet(work: Work, rows: StoredRows, program: SnippetProgram): Promise<RowQuery> {
  const { duck } = work;
  const [input, output, outcome] = [duck.file(), duck.file(), duck.file()];
  await duck.query(
    `COPY (SELECT ${program.line} FROM (${rows.sql})) TO ${quoteText(input)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')`,
  );
  const lastLine = await runProgram(work, program.command, [
    ...program.before,
    input,
    output,
    outcome,
    ...program.after,
  ]);
  const unfinished = JSON.stringify([null, `It ended before its last row. ${lastLine}`.trim()]);
  const [failed, reason]: [string | null, string?] = JSON.parse(
    await fs.readFile(outcome, 'utf8').catch(() => unfinished),
  );
  if (reason !== undefined) {
    const [[origin] = []] = await duck.query(
      `SELECT ${rows.origin} FROM (${rows.sql}) WHERE ${rows.order} = ${Number(failed ?? -1)}`,
    );
    throw await rowFailure(work.origins, work.step, origin, reason);
  }

  const [from, position] = [duck.name(), duck.name()];
  const made = program.makes.map((field) => ({ ...field, sql: duck.name() }));
  const columns = [
    `row_number() OVER () AS ${position}`,
    `cells[1]::BIGINT AS ${from}`,
    ...made.map(({ sql }, index) => `cells[${index + 2}] AS ${sql}`),
  ];
  const lines = `read_json(${quotePath(output)}, format = 'newline_delimited', records = false, columns = {cells: 'VARCHAR[]'})`;
  const productive = await duck.number(`SELECT count(DISTINCT cells[1]) FROM ${lines}`);
  work.account.filter('empty', () => rows.count - productive);
  const sql = `SELECT * FROM (SELECT ${columns.join(', ')} FROM ${lines}) LEFT JOIN (${rows.sql}) ON ${rows.order} = ${from}`;
  const formulas = new FormulaBatch(work, {
    ...orderedBy({ ...rows, sql, scratch: made.map((field) => field.sql) }, [position]),
    numbered: true,
  });
  for (const { name, sql: column, type } of made)
    formulas.set(name, convert({ sql: column, type: TEXT, label: name }, widenDeclaredType(type)));
  return formulas.finish();
}

/** Gives the last line that it printed. */
async function runProgram(
  { platform, runId, signal, step, masked }: Work,
  command: string,
  args: readonly string[],
): Promise<string> {
  const env = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    LC_ALL: 'C.UTF-8',
    TZ: platform.manifest.timezone,
  };
  const child = spawn(command, args, { env, signal, killSignal: 'SIGKILL', stdio: ['ignore', 'pipe', 'pipe'] });
  const isHidden = masked.mayQuote(step);
  let [count, last] = [0, ''];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => {
      last = line || last;
      const shown = isHidden ? 'What it prints is not logged, since it may hold a value that is masked.' : line;
      if (++count <= (isHidden ? 1 : MAX_LOGGED_LINES)) platform.log.info(`${step}: ${shown}`, { runId });
    });
  }
  await once(child, 'close');
  return last;
}
