import { createReadStream } from 'node:fs';
import { quoteText } from '#expressions/value.ts';
import { literalPattern, quoteOf } from '#formats/csv/dialect.ts';
import type { CsvLayout, CsvOptions } from '#formats/csv/layout.ts';
import { readCsv, readLayout } from '#formats/csv/read.ts';
import { mayBeUnquoted } from '#formats/csv/records.ts';
import { endsInDoubt, GROUP_TOTAL, headerForms } from '#formats/csv/table-rows.ts';
import { TEXT } from '#model/column-types.ts';
import { markedEncoding } from '#model/text.ts';
import { inStep } from '../engine/failure.ts';
import { inBatches, intake, strictCsv } from '../engine/intake.ts';
import { rowsOf } from '../engine/rows.ts';
import { endOf, type FileReader } from './reader.ts';

/** What no value without quotes can be. */
const NO_VALUE = '\n';

const CHUNK_BYTES = 2 ** 20;

/**
 * What a CSV file holds is what `readCsv` says. DuckDB reads it instead, several times faster, where it can only find the
 * same. If it meets anything else on the way (a short row, mixed line ends, a subtotal), it starts again from `readCsv`.
 */
export const readCsvFile: FileReader = async ({ duck, origins, signal, step }, source, { path, disk }) => {
  const { footer, encoding } = source;
  const options: CsvOptions = {
    ...source,
    file: path,
    expected: [...new Set(source.fields.map(({ column }) => column))],
  };
  const bytes = (): AsyncIterable<Uint8Array> => createReadStream(disk, { signal, highWaterMark: 256 * 1024 });
  const layout = await readLayout(bytes(), options);
  const fields = layout.names.map((name) => ({ name, sql: duck.name(), type: TEXT }));
  const columns = fields.map(({ sql }) => sql);
  const view = duck.name();

  const readInFull = async (): Promise<void> => {
    const { rows } = await readCsv(bytes(), options);
    const clean = await intake(
      duck,
      ['line', ...columns],
      inBatches(rows, ({ values }) => ['', ...values]),
    );
    await duck.query(`CREATE OR REPLACE VIEW ${view} AS SELECT ${columns.join(', ') || 'line'} FROM (${clean})`);
  };
  const endsPlainly = footer === undefined ? !endsInDoubt(await endOf(disk), layout, columns.length) : footer === 0;
  if (
    layout.plain &&
    endsPlainly &&
    (await isCanonical(createReadStream(disk, { signal, highWaterMark: CHUNK_BYTES }), layout, encoding))
  ) {
    // DuckDB lets a row have one value too many if that is NULL, as in `Lee, Ann,`. So nothing is NULL until it is read.
    const nothingNull = `nullstr = ${quoteText(NO_VALUE)}, allow_quoted_nulls = false`;
    const dialect = `delim = ${quoteText(layout.delimiter)}, skip = ${layout.skipLines}, ${nothingNull}`;
    const values = columns.map((column) => `nullif(${column}, '') AS ${column}`).join(', ');
    const strict = `SELECT ${values} FROM (${strictCsv(disk, columns, dialect, quoteOf(layout))})`;
    duck.onRefusal(disk, () => inStep(step, readInFull));
    const doubts = doubtsAbout(columns, layout, options).map((doubt) => `WHEN ${doubt} THEN ${duck.refusal(disk)}`);
    const isRow = `CASE ${doubts.join(' ')} ${filledCases(columns)} END`;
    await duck.query(`CREATE VIEW IF NOT EXISTS ${view} AS FROM (${strict}) WHERE ${isRow}`);
  } else {
    await readInFull();
  }

  async function linesOf(records: readonly number[]): Promise<number[]> {
    const lines: number[] = [];
    let record = 0;
    for await (const { line } of (await readCsv(bytes(), options)).rows) {
      if (++record === records[lines.length]) lines.push(line);
      if (lines.length === records.length) break;
    }
    return lines;
  }
  const rows = rowsOf(duck, `FROM ${view}`, fields, origins.add({ name: path, unit: 'line', linesOf }));
  return { ...rows, delimiter: layout.delimiter, open: layout.width === Infinity };
};

/** Whether a file is UTF-8, and has none of the quotes that DuckDB takes without a word, but not as `readCsv` does. */
async function isCanonical(chunks: AsyncIterable<Buffer>, layout: CsvLayout, encoding?: string): Promise<boolean> {
  const [quote, delimiter] = [quoteOf(layout), Buffer.from(layout.delimiter).toString('latin1')].map(literalPattern);
  const before = `(?:^|\xBF|${delimiter})`;
  const opening = `${quote}(?<=${before}${quote})`;
  const odd = [
    // Spaces around a quoted value, or between two of them.
    ` (?:${quote}(?<=${before} +${quote})|(?=$|${delimiter}|${quote})(?<=${quote} +))`,
    // A quoted blank, which is a row where there is one column.
    ...(layout.width === 1 ? [`${opening}(?:${quote}|[^!-~])`] : []),
    // A quoted value that goes on in the next line.
    ...(mayBeUnquoted(layout) ? [`${opening}(?:[^${quote}\\r\\n]|${quote}${quote})*$`] : []),
  ];
  const oddQuote = new RegExp(odd.join('|'), 'm');
  let rest: Buffer | undefined;
  for await (const chunk of chunks) {
    if (!rest && new TextDecoder(markedEncoding(chunk) ?? encoding).encoding !== 'utf-8') return false;
    if (!quote) return true;
    const end = Math.max(chunk.lastIndexOf('\n'), chunk.lastIndexOf('\r')) + 1;
    const lines = [rest ?? Buffer.alloc(0), chunk.subarray(0, end)];
    if (end === 0 && chunk.length === CHUNK_BYTES) return false;
    rest = end === 0 ? Buffer.concat([...lines, chunk]) : chunk.subarray(end);
    const hasQuote = end > 0 && lines.some((part) => part.includes(quoteOf(layout)));
    if (hasQuote && oddQuote.test(Buffer.concat(lines).toString('latin1'))) return false;
  }
  return !oddQuote.test(rest?.toString('latin1') ?? '');
}

/** Conditions for the rows that `tableRows` may not take as they are. Each begins with a test that is cheap. */
function doubtsAbout(columns: readonly string[], { header }: CsvLayout, keys: CsvOptions): string[] {
  const label = `coalesce(${columns.join(', ')})`;
  const isTotal = `CASE WHEN contains(${label}, 'l') OR contains(${label}, 'L') THEN regexp_matches(${label}, ${quoteText(GROUP_TOTAL.source)}, 'i') END`;
  const totals = keys.subtotals === 'keep' || columns.length === 1 ? [] : [isTotal];
  if (!header || keys.repeatedHeaders === 'keep') return totals;
  const forms = headerForms(header);
  const lengths = forms.at(-1)?.map((form) => Buffer.byteLength(form));
  const alike = forms.map((form, at) => `lower(coalesce(${columns[at]}, '')) IN (${form.map(quoteText)})`).reverse();
  return [
    ...totals,
    `CASE WHEN coalesce(strlen(${columns.at(-1)}), 0) IN (${lengths}) THEN ${alike.join(' AND ')} END`,
  ];
}

/** The end of a CASE that says whether a row holds more than blanks. Its first character nearly always tells. */
function filledCases(columns: readonly string[]): string {
  const blank = String.raw`regexp_full_match(concat(${columns.join(', ')}), '[\s\v\pZ\x{feff}\x{1a}]*')`;
  return `WHEN ${columns[0]} BETWEEN '!' AND '~' THEN true ELSE NOT ${blank}`;
}
