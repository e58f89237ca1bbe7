import { convert } from '#expressions/convert.ts';
import { writeDate } from '#expressions/date-writing.ts';
import { quoteText, type Value } from '#expressions/value.ts';
import { isNumeric, isTemporal, TEXT } from '#model/column-types.ts';
import type { FileTarget } from '#model/mapping-steps.ts';
import { execute } from '../engine/execute.ts';
import type { Formulas } from '../engine/formulas.ts';
import { selectInOrder } from '../engine/rows.ts';
import type { Work } from '../task/work.ts';
import type { Selected } from './selection.ts';

/** Writes UTF-8 to `file`, and gives the number of rows. */
export type FileWriter = (
  work: Work,
  target: FileTarget,
  formulas: Formulas,
  columns: readonly Selected[],
  file: string,
) => Promise<number>;

/** A value as text, in the target's notation. */
export function formatted(value: Value, { dateFormat, decimalSeparator }: FileTarget): Value {
  if (dateFormat && isTemporal(value.type)) return writeDate(value, dateFormat);
  const text = convert(value, TEXT);
  return decimalSeparator === ',' && isNumeric(value.type) ? { ...text, sql: `replace(${text.sql}, '.', ',')` } : text;
}

interface Lines extends Pick<FileTarget, 'newline' | 'header'> {
  readonly delimiter?: string;
  /** Without one, cells are written as they stand. */
  readonly quote?: string;
}

export async function writeLines(
  work: Work,
  formulas: Formulas,
  cells: readonly string[],
  file: string,
  { delimiter = ',', quote = '', newline, header = false }: Lines,
): Promise<number> {
  const rows = await formulas.finish();
  const quoting = `DELIMITER ${quoteText(delimiter)}, QUOTE ${quoteText(quote)}, ESCAPE ${quoteText(quote)}`;
  const options = `FORMAT csv, HEADER ${header}, ${quoting}, NEW_LINE '${newline === '\n' ? '\\n' : '\\r\\n'}'`;
  return execute(work, rows, `COPY (${selectInOrder(rows, cells)}) TO ${quoteText(file)} (${options})`);
}
