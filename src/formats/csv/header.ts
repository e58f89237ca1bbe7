import type { CsvRecord } from './records.ts';

/** Where the table begins, under one delimiter. */
export interface TableStart {
  /** The header; in a file without one, the first row. */
  readonly first: CsvRecord;
  readonly rows: readonly CsvRecord[];
  /** How many of the expected names the header holds. */
  readonly named: number;
  /** A line that was skipped as a title, but could as well be the header. */
  readonly ambiguousTitle?: CsvRecord;
}

/** The maximum number of title and note rows above the header. */
const MAX_TITLE_ROWS = 20;

/** Ctrl-Z, with which DOS programs and transfers from mainframes end a file. */
const END_OF_FILE = '\x1A';

export const isBlankCell = (cell: string | undefined): boolean => !cell?.trim() || cell === END_OF_FILE;
export const nameKey = (name: string): string => name.trim().normalize().toLowerCase();

/** Whether a cell looks like a number or a date, and so is unlikely to be a column name. Years are common as names. */
export function isValue(cell: string): boolean {
  return /^[-+]?\d[\d.,/: -]*$/.test(cell.trim()) && !/^(19|20)\d\d$/.test(cell.trim());
}

const filled = ({ cells }: CsvRecord): number => cells.filter((cell) => !isBlankCell(cell)).length;

/** Finds the header among the first records. Undefined if all are empty. */
export function findTable(
  records: readonly CsvRecord[],
  expected: readonly string[],
  titles: boolean,
): TableStart | undefined {
  const rows = records.filter((record) => filled(record) > 0);
  const wanted = new Set(expected.map(nameKey));
  const named = ({ cells }: CsvRecord): number => new Set(cells.map(nameKey).filter((key) => wanted.has(key))).size;
  const at = (index: number, ambiguousTitle?: CsvRecord): TableStart | undefined => {
    const first = rows[index];
    return first && { first, rows: rows.slice(index + 1), named: named(first), ambiguousTitle };
  };
  if (!titles) return at(0);

  const top = rows.slice(0, MAX_TITLE_ROWS + 1);
  const gapAfter = (row: CsvRecord): boolean => {
    const next = records[records.indexOf(row) + 1];
    return next !== undefined && filled(next) === 0 && !(next.quoted && top.every(({ cells }) => cells.length === 1));
  };
  const index = afterTitles(top, gapAfter);
  const most = Math.max(0, ...top.map(named));
  if (most > 0)
    return at(top[index] && named(top[index]) === most ? index : top.findIndex((row) => named(row) === most));
  const [title, first, second] = [rows[index - 1], rows[index], rows[index + 1]];
  if (first && second && spansColumns(first, second)) return at(index + 1, first);
  return at(index, title && first && couldBeHeader(title, first, gapAfter(title)) ? title : undefined);
}

/** A title fills one cell. Notes may fill more, but are narrower than the table and have an empty row below them. */
function afterTitles(rows: readonly CsvRecord[], gapAfter: (row: CsvRecord) => boolean): number {
  const isTable = (row: CsvRecord): boolean => filled(row) > 1;
  if (rows.filter(isTable).length === 0 || !isWide(rows)) {
    const gap = rows.slice(0, 4).findIndex(gapAfter);
    const title = rows[0]?.cells.join(' ').trim() ?? '';
    return gap >= 0 && gap + 1 < rows.length && /\s/.test(title) ? gap + 1 : 0;
  }
  const start = rows.findIndex(isTable);
  const afterNotes = rows.findIndex((row, index) => {
    const above = rows[index - 1];
    if (index <= start || !above || !gapAfter(above) || row.cells.some(isValue)) return false;
    return rows.slice(0, index).every((note) => filled(note) < filled(row));
  });
  return afterNotes < 0 ? start : afterNotes;
}

/** Whether the table has several columns, as opposed to one column in which some values contain a comma. */
function isWide(rows: readonly CsvRecord[]): boolean {
  const start = rows.findIndex((row) => filled(row) > 1);
  const below = rows.slice(start + 1);
  return start === 0 || below.filter(({ cells }) => cells.length > 1).length * 2 >= below.length;
}

/** `name` above `Smith, John` is a header above a value, or a title above a header. */
function couldBeHeader(title: CsvRecord, first: CsvRecord, hasGap: boolean): boolean {
  const text = title.cells.join('').trim();
  if (first.cells.some(isValue)) return true;
  if (filled(first) === 1) return /\s/.test(first.cells.join('').trim());
  if (hasGap || title.cells.length > 1 || text.startsWith('#')) return false;
  return !/\s/.test(text) || first.cells.slice(1).some((cell) => cell.startsWith(' '));
}

/** Merged cells above the header, such as `Name,,Address,`, leave gaps where the row below has names. */
function spansColumns(above: CsvRecord, below: CsvRecord): boolean {
  const start = above.cells.findIndex((cell) => !isBlankCell(cell));
  const hasGap = above.cells.some((cell, at) => at > start && isBlankCell(cell) && !isBlankCell(below.cells[at]));
  return hasGap && !below.cells.some(isValue);
}
