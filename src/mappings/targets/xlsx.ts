import { convert } from '#expressions/convert.ts';
import { attempted, complaint } from '#expressions/value.ts';
import type { Cell } from '#formats/workbook/write.ts';
import { type ColumnType, isNumeric, isTemporal, TEXT } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { store } from '../engine/execute.ts';
import type { FileWriter } from './writer.ts';

/** Excel's own limits. */
const MOST_ROWS = 1_048_575;
const MOST_COLUMNS = 16_384;
export const MOST_CHARACTERS = 32_767;
const MOST_DIGITS = 15;

const DAY_MS = 86_400_000;
/** From March 1900 on, Excel's days count from here. */
const DAY_ZERO = Date.UTC(1899, 11, 30);
/** Not a time with an offset, which a cell cannot hold. Excel's times end at the millisecond. */
const PLAIN_MOMENT = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(?:(\.\d{1,3})\d*)?)?$/;

export const writeXlsx: FileWriter = async (work, { header = true, sheet = 'Sheet1' }, formulas, columns, file) => {
  const texts = columns.map(({ value }) => {
    const text = convert(value, TEXT);
    const fits = (sql: string): string => `CASE WHEN length(${sql}) <= ${MOST_CHARACTERS} THEN ${sql} END`;
    return formulas.stage(
      attempted([text], TEXT, fits, (sql) =>
        complaint(text, sql, `is longer than the ${MOST_CHARACTERS} characters of a cell`),
      ),
    ).sql;
  });
  const rows = await store(work, await formulas.finish());
  if (rows.count > MOST_ROWS || columns.length > MOST_COLUMNS) {
    throw new FaultError(
      'Data.TooLarge',
      `A sheet can have at most ${MOST_ROWS} rows of ${MOST_COLUMNS} columns, and these are ${rows.count} rows of ${columns.length}. Write CSV or Parquet.`,
    );
  }
  async function* cells(): AsyncIterable<Cell[]> {
    if (header) yield columns.map(({ name }) => ({ value: name, format: '@', bold: true }));
    for await (const batch of work.duck.stream(`SELECT ${texts.join(', ') || 'NULL'} FROM (${rows.sql})`)) {
      work.signal.throwIfAborted();
      for (const row of batch) yield columns.map(({ value }, index) => cellOf(row[index] ?? null, value.type));
    }
  }
  // A date or a number that is wider than its column shows as ####.
  const widths = columns.map(({ value }) => (value.type.kind === 'datetime' ? 23 : 15));
  const { writeWorkbook } = await import('#formats/workbook/write.ts');
  await writeWorkbook(file, { name: sheet, widths, rows: cells() });
  return rows.count;
};

/** Text stays text, whatever it looks like. So does a number or a date that Excel would change. */
function cellOf(text: string | null, type: ColumnType): Cell {
  if (text === null) return null;
  if (type.kind === 'boolean') return { value: text === 'true' };
  const [, day, time, fraction = ''] = (isTemporal(type) && text >= '1900-03' && PLAIN_MOMENT.exec(text)) || [];
  if (day) {
    const value = (Date.parse(`${day}T${time ?? '00:00:00'}${fraction}Z`) - DAY_ZERO) / DAY_MS;
    return { value, format: type.kind === 'date' ? 'yyyy-mm-dd' : `yyyy-mm-dd hh:mm:ss${fraction && '.000'}` };
  }
  const isNumber = isNumeric(type) && Number.isFinite(Number(text));
  if (!isNumber || (type.kind !== 'double' && digitsIn(text) > MOST_DIGITS)) return { value: text, format: '@' };
  const scale = type.kind === 'decimal' && !type.loose ? type.scale : 0;
  // Under the general format, a spreadsheet shows an id of 12 digits as 1.23457E+11.
  const format = scale > 0 ? `0.${'0'.repeat(scale)}` : /^-?\d{12,}$/.test(text) ? '0' : undefined;
  return { value: Number(text), format };
}

/** Without the zeros that lead it, or that end its fraction. */
function digitsIn(number: string): number {
  return number
    .replace(/(\.\d*?)0+$/, '$1')
    .replace(/\D/g, '')
    .replace(/^0+/, '').length;
}
