import type { Cell } from 'write-excel-file/node';
import { FaultError } from '../../runtime/model/fault.ts';
import { convert } from '../../runtime/model/transform/convert.ts';
import { type ColumnType, isNumeric, isTemporal, TEXT } from '../../runtime/model/transform/types.ts';
import { attempted, complaint } from '../../runtime/model/transform/value.ts';
import { store } from '../engine/execute.ts';
import type { FileWriter } from './writer.ts';

/** Excel's own limits. */
const MOST_ROWS = 1_048_575;
const MOST_CHARACTERS = 32_767;
const MOST_DIGITS = 15;
/** A workbook is put together in memory. */
const MOST_CELLS = 2_000_000;

export const writeXlsx: FileWriter = async (work, { header = true, sheet }, formulas, columns, file) => {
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
  if (rows.count > MOST_ROWS || rows.count * columns.length > MOST_CELLS) {
    throw new FaultError(
      'Data.TooLarge',
      `A workbook can have at most ${MOST_ROWS} rows and ${MOST_CELLS} cells, and these are ${rows.count} rows of ${columns.length}. Write CSV or Parquet.`,
    );
  }
  const data: Cell[][] = header
    ? [columns.map(({ name }) => ({ type: String, value: escaped(name), fontWeight: 'bold' }))]
    : [];
  for await (const batch of work.duck.stream(`SELECT ${texts.join(', ') || 'NULL'} FROM (${rows.sql})`)) {
    for (const row of batch) data.push(columns.map(({ value }, index) => cellOf(row[index] ?? null, value.type)));
  }
  const { default: writeWorkbook } = await import('write-excel-file/node');
  await writeWorkbook(data, { sheet }).toFile(file);
  return rows.count;
};

/** Text stays text, whatever it looks like. So does a number or a date that Excel would change. */
function cellOf(text: string | null, type: ColumnType): Cell {
  if (text === null) return null;
  if (type.kind === 'boolean') return { type: Boolean, value: text === 'true' };
  if (isTemporal(type) && /^\d{4}-\d\d-\d\d[ \d:.]*$/.test(text) && text >= '1900-03') {
    const value = new Date(type.kind === 'date' ? text : `${text.replace(' ', 'T')}Z`);
    return { type: Date, value, format: type.kind === 'date' ? 'yyyy-mm-dd' : 'yyyy-mm-dd hh:mm:ss' };
  }
  const isNumber = isNumeric(type) && Number.isFinite(Number(text));
  if (!isNumber || (type.kind !== 'double' && digitsIn(text) > MOST_DIGITS))
    return { type: String, value: escaped(text), format: '@' };
  const scale = type.kind === 'decimal' && !type.loose ? type.scale : 0;
  return { type: Number, value: Number(text), ...(scale > 0 && { format: `0.${'0'.repeat(scale)}` }) };
}

/** Without the zeros that lead it, or that end its fraction. */
function digitsIn(number: string): number {
  return number
    .replace(/(\.\d*?)0+$/, '$1')
    .replace(/\D/g, '')
    .replace(/^0+/, '').length;
}

/** A workbook spells a control character as `_x0001_`, which the library would drop; so text that reads like that needs it too. */
function escaped(text: string): string {
  return text.replace(
    /_(?=x[\da-f]{4}_)|(?![\t\n])\p{Cc}/giu,
    (character) => `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}
