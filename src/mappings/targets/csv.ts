import { attempted, failureReason, quoteName, quoteText, type SqlValue } from '#expressions/value.ts';
import { quoteOf } from '#formats/csv/dialect.ts';
import {
  type CsvStyle,
  cellWriter,
  formulaEscaper,
  formulaPattern,
  HARMLESS_PATTERN,
  UNWRITABLE,
  unwritablePattern,
} from '#formats/csv/writer.ts';
import { isTextual, TEXT } from '#model/column-types.ts';
import type { Duck } from '../engine/duck.ts';
import { formatted, type TargetFileWriter, writeLines } from './writer.ts';

/** Produces the same bytes as `csvLines`. DuckDB applies standard quoting; any other cell is formatted before it. */
export const writeCsv: TargetFileWriter = async (work, target, formulas, columns, file) => {
  const { delimiter = ',', header = true, newline } = target;
  const style = { ...target, delimiter };
  const quote = style.escape ? '' : quoteOf(style);
  const writeCell = quote ? (text: string): string => text : cellWriter(style, columns.length);
  const escaper = new CountingEscaper(work.duck, style);
  const withEscapes = style.escape && work.duck.define(writeCell);

  // An empty line would not count as a row, so a lone empty value is written as `""`.
  const filled = (sql: string): string =>
    columns.length === 1 && quoteOf(style) ? `coalesce(${sql}, '')` : `nullif(${sql}, '')`;
  const writable = (text: SqlValue): SqlValue => {
    if (quote || withEscapes) return text;
    const pattern = quoteText(unwritablePattern(style, columns.length));
    const fits = (sql: string): string => `CASE WHEN NOT regexp_matches(${sql}, ${pattern}) THEN ${sql} END`;
    return formulas.stage(attempted([text], TEXT, fits, (sql) => failureReason(text, sql, UNWRITABLE)));
  };
  const cells = columns.map(({ name, value }) => {
    const text = writable({ ...formatted(value, target), label: name });
    const alias = quoteName(header ? writeCell(escaper.name(name)) : name);
    const asItIs = quote && columns.length > 1 && text.sql === `(${value.sql}::VARCHAR)`;
    const cell = asItIs ? value.sql : filled(text.sql);
    const inert = isTextual(value.type) ? escaper.cell(text.sql, cell) : cell;
    return `${withEscapes ? `${withEscapes}(${inert})` : inert} AS ${alias}`;
  });
  const lines = { delimiter, quote, newline, header: header && cells.length > 0 };
  const count = await writeLines(work, formulas, cells.length > 0 ? cells : ['NULL'], file, lines);
  work.account.escapedFormulas += escaper.count;
  return count;
};

/** Prevents CSV formula injection with a leading apostrophe, and counts the escaped cells. */
class CountingEscaper {
  private names = 0;
  private cells = 0;
  private readonly escape: (text: string) => string;
  private readonly sqlFunction: string;

  constructor(
    duck: Duck,
    private readonly style: CsvStyle,
  ) {
    this.escape = formulaEscaper(style);
    let lastQuery = '';
    // A statement restarts if DuckDB rejects a source halfway, so each text is prefixed with the number of its query.
    const escapeCell = (numbered: string): string => {
      const query = numbered.slice(0, numbered.indexOf(' ') + 1);
      [this.cells, lastQuery] = [query === lastQuery ? this.cells + 1 : 1, query];
      return this.escape(numbered.slice(query.length));
    };
    this.sqlFunction = duck.define(escapeCell, { volatile: true });
  }

  get count(): number {
    return this.names + this.cells;
  }

  name(text: string): string {
    const escaped = this.escape(text);
    if (escaped !== text) this.names++;
    return escaped;
  }

  /** SQL for the escaped text, or `otherwise` if it needs no escape. The first character nearly always decides. */
  cell(text: string, otherwise: string): string {
    if (this.style.formulas === 'keep') return otherwise;
    const [formula, harmless] = [formulaPattern(this.style), HARMLESS_PATTERN].map(quoteText);
    const isFormula = `CASE WHEN ${text} < 'A' AND ${text} NOT BETWEEN '0' AND ':'
      THEN regexp_matches(${text}, ${formula}) AND NOT regexp_full_match(${text}, ${harmless}) END`;
    return `CASE WHEN ${isFormula} THEN ${this.sqlFunction}(current_query_id() || ' ' || ${text}) ELSE ${otherwise} END`;
  }
}
