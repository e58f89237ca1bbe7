import { FaultError } from '#model/fault.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { exactNumber, parseJson } from '#model/parse-json.ts';
import type { ZoneClock } from './clock.ts';
import type { Cell, DatabaseColumn } from './session.ts';

/** A value of a process, as the cell for a column. */
export function toCell(value: Json, { name, type, zoned }: DatabaseColumn, clock: ZoneClock): Cell {
  if (value === null) return null;
  // Some databases would round a fraction for an integer column, or read a number's digits as hexadecimal for a binary
  // one.
  if (type === 'integer' && /^\s*[+-]?\d*\.\d*[1-9]\d*\s*$/.test(String(value)))
    throw new FaultError('Database.Failed', `The column "${name}" takes whole numbers, and ${value} is none.`);
  if (type === 'binary' && typeof value === 'number')
    throw new FaultError('Database.Failed', `The column "${name}" is binary, and takes hexadecimal digits as text.`);
  if (typeof value === 'object') return JSON.stringify(value);
  if (typeof value === 'boolean' && (type === 'integer' || type === 'decimal')) return value ? '1' : '0';
  if (type === 'json' && typeof value === 'string') return isJson(value) ? value : JSON.stringify(value);
  if (type === 'datetime') return zoned ? clock.zoned(String(value)) : clock.local(String(value));
  // XQuery's current-date() has an offset, which is no reason to change the day.
  return type === 'date'
    ? String(value).replace(/(?<=^\d{4}-\d\d-\d\d)(T00:00:00)?(Z|[+-]\d\d:\d\d)?$/, '')
    : String(value);
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function toJson(cell: Cell, { type, zoned }: DatabaseColumn, clock: ZoneClock): Json {
  if (cell === null) return null;
  if (type === 'integer' || type === 'decimal' || type === 'double') return exactNumber(cell);
  if (type === 'boolean') return cell === 'true';
  if (type === 'json') return parseJson(cell);
  return zoned ? clock.zoned(cell) : cell;
}

/** Makes objects of a connection's rows. */
export function objectMaker(
  columns: readonly DatabaseColumn[],
  clock: ZoneClock,
): (row: readonly Cell[]) => JsonObject {
  const twice = columns.find(({ name }, index) => columns.findIndex((other) => other.name === name) < index);
  if (twice)
    throw new FaultError('Database.Failed', `The result has two columns called "${twice.name}". Rename one with AS.`);
  return (row) =>
    Object.fromEntries(columns.map((column, index) => [column.name, toJson(row[index] ?? null, column, clock)]));
}

/** Gives the instants among a connection's rows the project's offset, in place. */
export function applyProjectZone(columns: readonly DatabaseColumn[], rows: Cell[][], clock: ZoneClock): Cell[][] {
  for (const [index, { zoned }] of columns.entries()) {
    for (const row of zoned ? rows : []) row[index] &&= clock.zoned(row[index]);
  }
  return rows;
}

/** The shortest text that is read back as the same 32-bit float: 0.1, and not 0.10000000149. */
export function floatText(value: number): string {
  const digits = [6, 7, 8, 9].find((count) => Math.fround(Number(value.toPrecision(count))) === value);
  return String(digits ? Number(value.toPrecision(digits)) : value);
}

/** For databases that store a boolean as a digit. */
export function asDigit(cell: string, { type }: DatabaseColumn): string {
  const numeric = type === 'boolean' || type === 'integer' || type === 'decimal';
  return numeric && /^(true|false)$/i.test(cell) ? String(Number(cell.length === 4)) : cell;
}

export function asBytes(cell: string, { name }: DatabaseColumn): Buffer {
  const bytes = Buffer.from(cell, 'hex');
  if (bytes.length * 2 === cell.length) return bytes;
  throw new FaultError('Database.Failed', `The column "${name}" is binary, and takes hexadecimal digits.`);
}
