import { createReadStream } from 'node:fs';
import { readSheet } from '#formats/workbook/table.ts';
import { TEXT } from '#model/column-types.ts';
import type { TextRow } from '../engine/duck.ts';
import { intake } from '../engine/intake.ts';
import { rowsOf } from '../engine/rows.ts';
import type { FileReader } from './reader.ts';

export const readXlsx: FileReader = async ({ duck, origins, signal }, source, { path, disk }) => {
  const expected = [...new Set(source.fields.map(({ column }) => column))];
  const { names, isEmpty, rows } = await readSheet(
    createReadStream(disk, { signal }),
    { ...source, file: path, expected },
    signal,
  );
  const fields = names.map((name) => ({ name, sql: duck.name(), type: TEXT }));
  async function* batches(): AsyncIterable<TextRow[]> {
    for await (const batch of rows) yield batch.map(({ line, values }) => [String(line), ...values]);
  }
  const sql = await intake(duck, ['line', ...fields.map((field) => field.sql)], batches());
  const origin = origins.add({ name: path, unit: 'row' });
  return { ...rowsOf(duck, sql, fields, () => origin('line')), open: isEmpty };
};
