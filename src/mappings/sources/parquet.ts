import { keyOf } from '#expressions/instants.ts';
import { quoteName } from '#expressions/value.ts';
import { invalidData } from '#formats/decode.ts';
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
} from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { matchName } from '#model/names.ts';
import { quotePath } from '../engine/duck.ts';
import { rowsOf } from '../engine/rows.ts';
import type { SourceFileReader } from './files.ts';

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

export const readParquet: SourceFileReader = async ({ duck, origins }, source, { file: path }, disk) => {
  const file = `read_parquet(${quotePath(disk)}, hive_partitioning = false)`;
  const described = await duck.query(`DESCRIBE FROM ${file}`).catch((error: Error) => {
    throw invalidData(
      path,
      undefined,
      `This cannot be read as Parquet: ${error.message.split('\n')[0]?.replace(disk, path)}`,
    );
  });
  // Impala and older Spark write text as plain bytes. Only a declared type distinguishes that from binary data.
  const typed = source.fields.filter(({ type }) => type).map(({ column }) => column);
  const isText = (name: string): boolean => matchName(name, typed) !== undefined;
  for (const [name, native] of described) {
    if (native !== 'BLOB' || !isText(`${name}`)) continue;
    const numbered = `SELECT row_number() OVER () AS n, ${quoteName(`${name}`)} AS bytes FROM ${file}`;
    const row = await duck.number(
      `SELECT min(n) FROM (${numbered}) WHERE bytes IS NOT NULL AND try(decode(bytes)) IS NULL`,
    );
    if (row === 0) continue;
    const reason = `"${path}", row ${row}: "${name}" holds bytes that are not UTF-8. Without a type, they are read as hexadecimal.`;
    throw new FaultError('Data.Invalid', reason, { file: path, line: row });
  }
  const fields = described.map(([name, native]) => {
    const type = TYPES.find(([pattern]) => pattern.test(`${native}`))?.[1] ?? parseType(`${native}`) ?? TEXT;
    // Converting through text turns the float 0.1 into the double 0.1.
    const value =
      native === 'BLOB'
        ? textOfBytes(quoteName(`${name}`), isText(`${name}`))
        : `${quoteName(`${name}`)}${native === 'FLOAT' ? '::VARCHAR' : ''}`;
    return { name: `${name}`, sql: duck.name(), type, value: type === ZONED ? keyOf(`${value}::TIMESTAMPTZ`) : value };
  });
  const sql = `SELECT ${fields.map(({ value, type, sql: column }) => `${value}::${sqlType(type)} AS ${column}`).join(', ')} FROM ${file}`;
  return rowsOf(duck, sql, fields, origins.add({ name: path, unit: 'row' }));
};

function textOfBytes(column: string, isText: boolean): string {
  return isText ? `decode(${column})` : `lower(hex(${column}))`;
}
