import oracledb, { type ExecuteOptions, type Metadata } from 'oracledb';
import { isoText, type ZoneClock } from '../../clock.ts';
import { type DriverStatement, doubleQuoted } from '../../driver.ts';
import type { Cell, DatabaseColumn } from '../../session.ts';
import { asBytes, asDigit } from '../../values.ts';
import { catalogue } from './catalogue.ts';

const SECONDS = 'YYYY-MM-DD"T"HH24:MI:SS';
const [STAMP, ZONED] = [`${SECONDS}.FF`, `${SECONDS}.FFTZH:TZM`];

/** The session's settings by which the server reads and writes dates as ISO text. */
export const DATE_FORMATS = `NLS_DATE_FORMAT = '${SECONDS}' NLS_TIMESTAMP_FORMAT = '${STAMP}' NLS_TIMESTAMP_TZ_FORMAT = '${ZONED}'`;

/** Numbers as their digits, and large objects whole. */
export const fetchTypeHandler: ExecuteOptions['fetchTypeHandler'] = ({ dbTypeName = '' }) => {
  if (/^(NUMBER|N?CLOB)$/.test(dbTypeName)) return { type: oracledb.STRING };
  return dbTypeName === 'BLOB' ? { type: oracledb.BUFFER } : undefined;
};

function inZonedFormat(time: string): string {
  return time.replace(/(?<=:\d\d)(?=Z$|[+-]\d\d:\d\d$)/, '.0').replace(/Z$/, '+00:00');
}

export function instant(time: string, place: (value: string) => string): string {
  return `TO_TIMESTAMP_TZ(${place(inZonedFormat(time))}, '${ZONED}')`;
}

/** A DATE takes no fraction. */
export function bound(cell: Cell, column: DatabaseColumn, clock: ZoneClock): Cell | Buffer {
  if (cell === null || column.type === 'binary') return cell === null ? null : asBytes(cell, column);
  if (column.zoned) return inZonedFormat(clock.zoned(cell));
  if (column.type !== 'datetime') return asDigit(cell, column);
  const local = isoText(clock.local(cell));
  return column.native === 'DATE' ? local.replace(/\.\d+$/, '') : local;
}

export function bindsOf({ values = [] }: DriverStatement): (string | number | Buffer | null)[] {
  return values.map((value) =>
    typeof value === 'boolean' ? Number(value) : (value as string | number | Buffer | null),
  );
}

/** The driver gives an undeclared precision as 0, and an undeclared scale as -127. */
export function resultColumn({
  name,
  dbTypeName: native,
  precision,
  scale,
}: Pick<Metadata<unknown>, 'name' | 'dbTypeName' | 'precision' | 'scale'>): DatabaseColumn {
  const declared = native === 'NUMBER' && precision && scale !== undefined && scale >= 0;
  const column = { name, native, ...(declared && { precision, scale }) };
  return { ...column, ...catalogue.kindOf(column) };
}

export function isRewritten({ type }: DatabaseColumn): boolean {
  return type === 'datetime' || type === 'json';
}

export function selected({ name, type, zoned, native }: DatabaseColumn): string {
  const column = doubleQuoted(name);
  if (type === 'json') return `json_serialize(${column} RETURNING CLOB)`;
  if (type !== 'datetime') return column;
  // Without the sign, a BC year would be read as AD.
  return zoned
    ? `to_char(CAST(${column} AS TIMESTAMP(9) WITH TIME ZONE), 'S${ZONED}')`
    : `to_char(${column}, 'S${native === 'DATE' ? SECONDS : STAMP}')`;
}

export function cellOf(value: unknown, { type }: DatabaseColumn): Cell {
  if (value === null || value === undefined) return null;
  if (Buffer.isBuffer(value)) return value.toString('hex');
  if (typeof value === 'object') return JSON.stringify(value);
  if (type === 'datetime') return isoText(String(value).trimStart()).replace(/\.(?!\d)/, '');
  // PL/SQL writes a half as .5.
  return type === 'decimal' ? String(value).replace(/^(-?)\./, '$10.') : String(value);
}
