import type { FormatOptions } from '#model/files.ts';
import { invalidData } from '../decode.ts';
import type { CsvDialect } from './dialect.ts';
import { isBlankCell } from './header.ts';
import { type CsvRecord, sampleRecords } from './records.ts';

type Records<Item> = AsyncIterable<Item> | Iterable<Item>;

interface Table extends Pick<FormatOptions, 'footer' | 'subtotals' | 'repeatedHeaders'> {
  readonly file: string;
  readonly columns: number;
  /** The cells of its header, if it has one. */
  readonly header?: readonly string[] | undefined;
}

/** The label of a totals row. DuckDB uses these patterns too. Both match case-insensitively. */
const TOTAL = /^(grand |sub-? ?)?totals?:?$|^sum:?$/i;
export const GROUP_TOTAL = /^\s*(grand |sub-? ?)?totals?([\s:]|$)|\stotals?:?\s*$/i;
/** A database client's row count, or a separator line such as `-----`. */
const CLOSING_LINE = /^\(\d+ rows?\b|^[^\p{L}\p{N}]{3,}$/u;
const AMOUNT = /^[-+($€£ ]*\d[\d.,' ]*[)%$€£]?$/;

/** A label such as `Total`, or such as `Oslo Total` in a row with gaps, and then nothing but amounts. */
function isSubtotal(cells: readonly string[]): boolean {
  const label = cells.find(Boolean) ?? '';
  if (!GROUP_TOTAL.test(label)) return false;
  const amounts = cells.filter((cell) => !isBlankCell(cell)).slice(1);
  const isUnambiguous = TOTAL.test(label.trim()) || /^\s*sub/i.test(label) || cells.some(isBlankCell);
  return isUnambiguous && amounts.length > 0 && amounts.every((cell) => AMOUNT.test(cell.trim()));
}

/**
 * The lower-case forms that each header cell may have in a repeated header. A concatenated file may add a byte order
 * mark.
 */
export function headerForms(header: readonly string[]): string[][] {
  return header
    .map((cell) => cell.toLowerCase())
    .map((cell, position) => (position === 0 ? [cell, `\uFEFF${cell}`, `\uFEFF"${cell}"`] : [cell]));
}

/** Returns a test of whether a record is a data row. The test throws if that is ambiguous and no key decides it. */
function rowTest({ file, header, footer, repeatedHeaders, subtotals }: Table): (record: CsvRecord) => boolean {
  const forms = header && repeatedHeaders !== 'keep' ? headerForms(header) : undefined;
  const isKept = (line: number, cause: string, key: string, choice: string | undefined): boolean => {
    if (choice) return choice === 'keep';
    throw invalidData(
      file,
      line,
      `${cause}. Set "${key}: skip" to leave such rows out, or "${key}: keep" if they are data.`,
    );
  };
  return ({ line, cells }) => {
    if (forms?.every((form, position) => form.includes(cells[position]?.toLowerCase() ?? '')))
      return isKept(
        line,
        'The row repeats the header, as where files or pages were joined',
        'repeatedHeaders',
        repeatedHeaders,
      );
    // `footer: 0` says that a row of totals is data.
    const choice = subtotals ?? (footer === 0 ? 'keep' : undefined);
    return !isSubtotal(cells) || isKept(line, 'The row looks like a subtotal', 'subtotals', choice);
  };
}

/** What kind of footer a last row looks like, if any. `afterGap`: the row above it is empty. */
function footerKind(cells: readonly string[], afterGap: boolean, columns: number): string | undefined {
  const [first = '', ...rest] = cells.map((cell) => cell.trim()).filter(Boolean);
  if (rest.length > 0) return TOTAL.test(first) && rest.every((cell) => AMOUNT.test(cell)) ? 'totals' : undefined;
  if (columns > 1 && cells.length === 1 && CLOSING_LINE.test(first)) return 'a note';
  // One or two words are as likely a name in a short row.
  return afterGap && columns > 1 && /^#|\s\S+\s/.test(first) ? 'a note' : undefined;
}

/** Whether the end of a file's text has a row that `tableRows` may take for a footer. */
export function mayHaveFooter(end: string, dialect: CsvDialect, columns: number): boolean {
  const lines = end.split(/\r\n?|\n/);
  const cellsOf = (line = ''): readonly string[] => sampleRecords(line, dialect, 1, 1)[0]?.cells ?? [];
  const last = lines.findLastIndex((line) => !cellsOf(line).every(isBlankCell));
  return footerKind(cellsOf(lines[last]), cellsOf(lines[last - 1]).every(isBlankCell), columns) !== undefined;
}

/** The records that are rows. Unless `footer` is set, a last one that looks like totals or a note is a fault. */
export async function* tableRows(batches: Records<readonly CsvRecord[]>, table: Table): AsyncIterable<CsvRecord[]> {
  const { file, columns, footer, subtotals } = table;
  const isRow = rowTest(table);
  const isFilled = ({ cells, quoted }: CsvRecord): boolean =>
    !cells.every(isBlankCell) || (quoted === true && columns === 1 && cells.length === 1);
  let held: CsvRecord[] = [];
  let above: CsvRecord | undefined;
  for await (const batch of batches) {
    const rows = [...held, ...batch.filter(isFilled)];
    held = rows.splice(Math.max(0, rows.length - (footer ?? 1)));
    above = rows.at(-1) ?? above;
    yield rows.filter(isRow);
  }
  const [last] = held;
  if (footer !== undefined || !last) return;
  const kind = above && footerKind(last.cells, last.line > above.lastLine + 1, columns);
  if (kind && !(subtotals && isSubtotal(last.cells))) {
    const advice = 'Set "footer" to the number of rows below the table, or to 0 if this is one of its rows.';
    throw invalidData(file, last.line, `The last row looks like ${kind}. ${advice}`);
  }
  yield above || !isSubtotal(last.cells) ? held.filter(isRow) : held;
}
