import { invalidData } from '../../runtime/files/decode.ts';
import { keyOf } from '../../runtime/model/transform/instants.ts';
import {
  BIGINT,
  BOOLEAN,
  type ColumnType,
  DATE,
  DATETIME,
  DOUBLE,
  decimal,
  NESTED,
  parseType,
  sqlType,
  TEXT,
  ZONED,
} from '../../runtime/model/transform/types.ts';
import { quoteName } from '../../runtime/model/transform/value.ts';
import { quotePath } from '../engine/duck.ts';
import { rowsOf } from '../engine/rows.ts';
import type { FileReader } from './reader.ts';

/** By DuckDB's name for a type. What is not here is text. */
const TYPES: readonly (readonly [RegExp, ColumnType])[] = [
  [/\]$|^(STRUCT|MAP|JSON|VARIANT)/, NESTED],
  [/^(UBIGINT|U?HUGEINT)$/, decimal(38, 0)],
  [/INT$|INTEGER$/, BIGINT],
  [/^(FLOAT|DOUBLE)$/, DOUBLE],
  [/^BOOLEAN$/, BOOLEAN],
  [/^DATE$/, DATE],
  [/^TIMESTAMP(TZ|.* WITH TIME ZONE)/, ZONED],
  [/^TIMESTAMP/, DATETIME],
];

export const readParquet: FileReader = async ({ duck, origins }, _source, { path, disk }) => {
  const file = `read_parquet(${quotePath(disk)}, hive_partitioning = false)`;
  const described = await duck.query(`DESCRIBE FROM ${file}`).catch((error: Error) => {
    throw invalidData(
      path,
      undefined,
      `This cannot be read as Parquet: ${error.message.split('\n')[0]?.replace(disk, path)}`,
    );
  });
  const fields = described.map(([name, native]) => {
    const type = TYPES.find(([pattern]) => pattern.test(`${native}`))?.[1] ?? parseType(`${native}`) ?? TEXT;
    // By way of its text, the float 0.1 becomes the double 0.1.
    const value =
      native === 'BLOB'
        ? `lower(hex(${quoteName(`${name}`)}))`
        : `${quoteName(`${name}`)}${native === 'FLOAT' ? '::VARCHAR' : ''}`;
    return { name: `${name}`, sql: duck.name(), type, value: type === ZONED ? keyOf(`${value}::TIMESTAMPTZ`) : value };
  });
  const sql = `SELECT ${fields.map(({ value, type, sql: column }) => `${value}::${sqlType(type)} AS ${column}`).join(', ')} FROM ${file}`;
  return rowsOf(duck, sql, fields, origins.add({ name: path, unit: 'row' }));
};
