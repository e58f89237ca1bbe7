import { CsvError, type Options, Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { invalidData, lineBreaks } from '../decode.ts';
import { type CsvDialect, literalPattern, quoteOf } from './dialect.ts';

export interface CsvRecord {
  /** Where it begins. */
  readonly line: number;
  readonly lastLine: number;
  readonly cells: readonly string[];
  /** Whether it has quotes. In a table of one column, only they tell an empty value from an empty line. */
  readonly quoted?: boolean;
  /** It is the file's last, and has no line end. */
  readonly unterminated?: boolean;
}

interface Parsed {
  readonly record: string[];
  readonly raw: string;
}

/** Without a limit, an unclosed quote would draw the rest of a large file into memory. */
const MAX_RECORD_BYTES = 8 * 1024 * 1024;

/** Unicode reserves the code points from here on for a program's own use. */
const NONCHARACTERS = 0xfdd0;

function optionsOf(dialect: CsvDialect): Options {
  const quote = quoteOf(dialect) || null;
  const { delimiter, spaced } = dialect;
  // Quotes are relaxed to allow `5" pipe`. `checkedCells` catches the errors that this lets through.
  const relaxed = { relax_column_count: true, relax_quotes: true };
  return { delimiter, quote, escape: quote, ltrim: spaced, record_delimiter: ['\r\n', '\n', '\r'], ...relaxed };
}

/** The library knows an escape character only within quotes. So escaped characters pass through it as placeholders. */
function escaping(dialect: CsvDialect): { hide(text: string): string; show(cells: string[]): string[] } {
  const { delimiter, escape: mark } = dialect;
  if (!mark) return { hide: (text) => text, show: (cells) => cells };
  const special = [mark, delimiter, quoteOf(dialect), '\r\n', '\r', '\n'].filter(Boolean);
  const escaped = new RegExp(`${literalPattern(mark)}(${special.map(literalPattern).join('|')})`, 'g');
  const shown = (placeholder: string): string => special[placeholder.charCodeAt(0) - NONCHARACTERS] ?? placeholder;
  return {
    hide: (text) => text.replace(escaped, (_, plain) => String.fromCharCode(NONCHARACTERS + special.indexOf(plain))),
    show: (cells) => cells.map((cell) => cell.replace(/[\uFDD0-\uFDD5]/g, shown)),
  };
}

/** The records at the start of a text, as far as they can be told: a sample may end in the middle of one. */
export function sampleRecords(text: string, dialect: CsvDialect, firstLine: number, count: number): CsvRecord[] {
  const { hide, show } = escaping(dialect);
  let next = firstLine;
  const options = { ...optionsOf(dialect), raw: true, skip_records_with_error: true, to: count };
  return (parse(hide(text), options) as unknown as Parsed[]).map(({ record, raw }) => {
    const [line, cells] = [next, show(record)];
    next += 1 + lineBreaks(cells.join(' '));
    return { line, lastLine: next - 1, cells, quoted: hasQuote(raw, dialect) };
  });
}

function hasQuote(raw: string, dialect: CsvDialect): boolean {
  return dialect.quote !== '' && raw.includes(quoteOf(dialect));
}

/** The records of a text, some at a time. */
export async function* readCsvRecords(
  text: AsyncIterable<string>,
  dialect: CsvDialect,
  firstLine: number,
  file: string,
): AsyncGenerator<CsvRecord[]> {
  let line = firstLine;
  const [quote, { hide, show }] = [quoteOf(dialect), escaping(dialect)];
  const options = { ...optionsOf(dialect), raw: true, max_record_size: MAX_RECORD_BYTES };
  // The buffer holds all of a chunk's records, so those before an error can still be read, and give the error its line.
  const stream = { readableHighWaterMark: 2 ** 30, autoDestroy: false };
  const parser = new Parser({ ...options, ...stream }).on('error', () => {});
  const refuse = (cause: string): never => {
    throw invalidData(file, line, cause);
  };

  async function* feed(
    send: (done: (error?: Error | null) => void) => void,
    isEnd = false,
  ): AsyncGenerator<CsvRecord[]> {
    const error = await new Promise<Error | null | undefined>(send);
    const found: CsvRecord[] = [];
    while (parser.readableLength > 0) {
      const { record, raw }: Parsed = parser.read();
      const quoted = hasQuote(raw, dialect);
      const cells = show(quoted ? checkedCells(raw, record, dialect, refuse) : record);
      const lastLine = quoted || dialect.escape ? line + lineBreaks(cells.join(' ')) : line;
      found.push({ line, lastLine, cells, quoted, unterminated: isEnd && !/[\r\n]$/.test(raw) });
      line = lastLine + 1;
    }
    yield found;
    if (error) throw error instanceof CsvError ? invalidData(file, line, causeOf(error, quote)) : error;
  }

  let rest = '';
  for await (const chunk of text) {
    // An escaped character must not be split from its escape, so the last line waits for the next chunk.
    const whole = rest + chunk;
    const end = dialect.escape && whole.length < MAX_RECORD_BYTES ? whole.lastIndexOf('\n') + 1 : whole.length;
    rest = whole.slice(end);
    yield* feed((done) => parser.write(hide(whole.slice(0, end)), done));
  }
  yield* feed((done) => parser.end(hide(rest), done), true);
}

/** What to do about a fault that a quote causes. */
export function quoteAdvice(quote: string): string {
  return `A quote inside a quoted value is written twice (${quote}${quote}); if the file has another way, set "escape". If its quotes are plain text, set "quote: none".`;
}

function causeOf({ code, message }: CsvError, quote: string): string {
  if (code === 'CSV_MAX_RECORD_SIZE')
    return `The row is longer than ${MAX_RECORD_BYTES / 1024 / 1024} MB. Is a quote never closed? ${quoteAdvice(quote)}`;
  if (code !== 'CSV_QUOTE_NOT_CLOSED') return message;
  return `A quote is opened in this row and never closed. ${quoteAdvice(quote)}`;
}

/** Whether the file may use no quoting: no `quote` is set, and the delimiter is one that is chosen to avoid quotes. */
export function mayBeUnquoted({ delimiter, quote }: CsvDialect): boolean {
  return quote === undefined && (delimiter === '\t' || delimiter === '|');
}

/** The cells of a record that has quotes. A value may begin with a quote only if it was quoted and that quote was doubled. */
function checkedCells(raw: string, cells: string[], dialect: CsvDialect, refuse: (cause: string) => never): string[] {
  const quote = quoteOf(dialect);
  const lines = mayBeUnquoted(dialect) && cells.length > 1 ? raw.replace(/^\n|[\r\n]+$/g, '').split(/\r\n?|\n/) : [];
  if (lines.length > 1 && lines.every((line) => line.split(dialect.delimiter).length === cells.length)) {
    refuse(
      `Quotes join ${lines.length} lines into one row, though each has all the columns. If the file's quotes are plain text, set "quote: none"; else set quote: '"'.`,
    );
  }
  const isStray = (cell: string): boolean =>
    cell.replace(/^ +/, '').startsWith(quote) && !raw.includes(quote + cell.replaceAll(quote, quote + quote) + quote);
  if (!cells.some(isStray)) return cells;
  try {
    // Spaces around a quoted value, as in `1, "Lee, A"`, are only padding, and so are those around the row's other
    // values.
    const [trimmed] = parse(raw, {
      ...optionsOf(dialect),
      relax_quotes: false,
      ltrim: true,
      rtrim: true,
      skip_empty_lines: true,
    });
    if (trimmed) return trimmed;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
  }
  return refuse(`A quoted value does not end at its closing quote, or is never closed. ${quoteAdvice(quote)}`);
}
