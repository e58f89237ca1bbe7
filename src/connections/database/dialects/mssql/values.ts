import { FaultError } from '#model/fault.ts';
import { isoText } from '../../clock.ts';
import type { Cell, DatabaseColumn } from '../../session.ts';
import { floatText } from '../../values.ts';
import { catalogue } from './catalogue.ts';

/** What the driver tells of a column. */
export interface Metadata {
  readonly colName: string;
  readonly type: { readonly name: string };
  readonly precision?: number | undefined;
  readonly scale?: number | undefined;
  readonly dataLength?: number | undefined;
}

/** The driver's nullable types end in N, and are distinguished by their length. */
export function resultColumn({ colName: name, type, precision, scale, dataLength }: Metadata): DatabaseColumn {
  const sized = { IntN: dataLength === 8 ? 'bigint' : 'int', FloatN: dataLength === 4 ? 'real' : 'float' }[type.name];
  const column = { name, precision, scale, native: sized ?? type.name.replace(/N$/, '').toLowerCase() };
  return { ...column, ...catalogue.kindOf(column) };
}

export function cellOf(value: unknown, { name, type, scale = 0, zoned, native }: DatabaseColumn): Cell {
  if (value === null) return null;
  if (Buffer.isBuffer(value)) return value.toString('hex');
  if (value instanceof Date) {
    const [day = '', time = ''] = value.toISOString().slice(0, -1).split('T');
    // The driver gives the part below a millisecond separately, in seconds.
    const rest = String(Math.round(((value as { nanosecondsDelta?: number }).nanosecondsDelta ?? 0) * 1e7)).padStart(
      4,
      '0',
    );
    return type === 'date' ? day : `${type === 'time' ? '' : `${day}T`}${isoText(time + rest)}${zoned ? 'Z' : ''}`;
  }
  if (typeof value !== 'number') return String(value);
  if (type !== 'decimal') return native === 'real' ? floatText(value) : String(value);
  if (Math.abs(value) * 10 ** scale < 1e15) return value.toFixed(scale);
  const advice = 'Select it as CAST(… AS varchar(40)), or read the table by its name.';
  throw new FaultError('Database.Failed', `"${name}" has more than the 15 digits that the driver keeps. ${advice}`);
}

/** SQL for a value as the text of a cell. Style 2 keeps all four places of money. */
export function asText(sql: string, { type, native = '' }: DatabaseColumn): string {
  const style =
    type === 'binary' || native.endsWith('money')
      ? ', 2'
      : type === 'double'
        ? ', 3'
        : type === 'datetime' || type === 'date'
          ? ', 126'
          : '';
  return `CONVERT(nvarchar(max), ${sql}${style})`;
}

/** SQL for a text parameter as a column's value. By way of datetime2, a date is read the same in every language. */
export function fromText(sql: string, { type, zoned }: DatabaseColumn): string {
  if (type === 'binary') return `CONVERT(varbinary(max), ${sql}, 2)`;
  return type === 'datetime' && !zoned ? `CAST(${sql} AS datetime2)` : sql;
}
