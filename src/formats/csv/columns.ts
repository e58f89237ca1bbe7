import { invalidData } from '../decode.ts';
import type { ReadOptions } from '../format.ts';
import { isBlankCell, isValue, nameKey, type TableStart } from './header.ts';
import type { CsvOptions } from './layout.ts';

export interface TableColumns {
  /** In the file's order. An expected name has its declared letter case; a column with values and no name is `column_N`. */
  readonly names: readonly string[];
  /** The index of each of `names` in a row. Columns with neither name nor values are left out. */
  readonly positions: readonly number[];
  /** The most cells that a row may have. */
  readonly width: number;
}

/** The columns that a file must have. Two fields may be read from one. */
export function expectedColumns({ fields }: ReadOptions): string[] {
  return [...new Set(fields.map(({ column }) => column))];
}

const unnamed = (position: number): string => `column_${position + 1}`;

export function columnsOf({ first, rows }: TableStart, { file, header, expected = [] }: CsvOptions): TableColumns {
  if (header === false) {
    const width = Math.max(expected.length, first.cells.length);
    const positions = Array.from({ length: width }, (_, position) => position);
    return { names: positions.map((at) => expected[at] ?? unnamed(at)), positions, width };
  }

  const fault = (cause: string): Error => invalidData(file, first.line, cause);
  const hasValues = (position: number): boolean => rows.some(({ cells }) => !isBlankCell(cells[position]));
  const positions = [...first.cells.keys()].filter((at) => !isBlankCell(first.cells[at]) || hasValues(at));
  const expectedByKey = new Map(expected.map((name) => [nameKey(name), name]));
  const names = positions.map((at) => {
    const written = first.cells[at]?.trim() || unnamed(at);
    return expectedByKey.get(nameKey(written)) ?? written;
  });

  const present = new Set(names);
  const missing = expected.filter((name) => !present.has(name));
  if (missing.length > 0) {
    const noHeader = missing.length === expected.length ? ' If the file has no header, set "header: false".' : '';
    throw fault(`The header has no column ${quoted(missing)}. It has ${quoted(names)}.${noHeader}`);
  }
  const value = first.cells.find(isValue);
  if (value !== undefined && header === undefined && expected.length === 0) {
    throw fault(
      `"${value}" looks like a value, not a column's name. Set "header: false" if the file has no header, else "header: true".`,
    );
  }
  const seen = new Set<string>();
  const twice = names.find((name) => seen.size === seen.add(nameKey(name)).size);
  if (twice !== undefined) {
    throw fault(
      `Two columns are named "${twice}". Rename one; or set "header: false" and "skip: ${first.lastLine}", and name the columns in order under "fields".`,
    );
  }

  // Some programs end every row, but not the header, with a delimiter.
  const trailing =
    rows.length > 0 && rows.every(({ cells }) => cells.length > first.cells.length && isBlankCell(cells.at(-1)));
  return { names, positions, width: trailing ? (rows[0]?.cells.length ?? 0) : first.cells.length };
}

function quoted(names: readonly string[]): string {
  const shown = names.slice(0, 30).map((name) => JSON.stringify(name.slice(0, 60)));
  return `${shown.join(', ')}${names.length > shown.length ? ', …' : ''}`;
}
