import type { Field, TypeName } from './fields.ts';
import type { Notation } from './files.ts';

export interface DecimalType {
  readonly kind: 'decimal';
  readonly precision: number;
  readonly scale: number;
  /** The scale was not declared (a quotient, for example), so the value is formatted without trailing zeros. */
  readonly loose?: true;
}

export interface DatetimeType {
  readonly kind: 'datetime';
  /**
   * Whether values carry a UTC offset: `always` for a column with a time zone, `written` for text in which offsets were
   * detected, and `optional` for other text. All three preserve the instant, encoded as in instants.ts.
   */
  readonly offset?: 'always' | 'written' | 'optional';
}

/** The type of a column of rows, in a mapping, a file, a database or an import. `unknown` is for `check` alone: when a task runs, every field has a type. */
export type ColumnType =
  | { readonly kind: 'text' | 'integer' | 'bigint' | 'double' | 'boolean' | 'date' | 'json' | 'unknown' }
  | DatetimeType
  | { readonly kind: 'text'; readonly undeclared: true }
  | { readonly kind: 'text' | 'json'; readonly notation: Notation; readonly hasOffsets?: true }
  | DecimalType;

export const MAX_PRECISION = 38;

export const TEXT: ColumnType = { kind: 'text' };
/** Text only because no type is declared, so it may hold numbers or dates. */
export const UNDECLARED: ColumnType = { kind: 'text', undeclared: true };
export const INTEGER: ColumnType = { kind: 'integer' };
export const BIGINT: ColumnType = { kind: 'bigint' };
export const DOUBLE: ColumnType = { kind: 'double' };
export const BOOLEAN: ColumnType = { kind: 'boolean' };
export const DATE: ColumnType = { kind: 'date' };
/** A wall-clock time, with no zone. */
export const DATETIME: ColumnType = { kind: 'datetime' };
/** An instant, from a column that has a time zone. */
export const ZONED: ColumnType = { kind: 'datetime', offset: 'always' };
/** Each value may be a wall-clock time or an instant, as when parsed from text. */
export const ANY_DATETIME: ColumnType = { kind: 'datetime', offset: 'optional' };
/** Instants, from text with offsets. */
export const OFFSET_DATETIME: ColumnType = { kind: 'datetime', offset: 'written' };
export const NESTED: ColumnType = { kind: 'json' };
export const UNKNOWN: ColumnType = { kind: 'unknown' };
/** An exact number of no declared size: 20 digits before the point, so any bigint fits, and 18 after it. */
export const NUMBER: DecimalType = { kind: 'decimal', precision: MAX_PRECISION, scale: 18, loose: true };

export function decimal(precision: number, scale: number, loose = false): DecimalType {
  return { kind: 'decimal', precision: Math.min(precision, MAX_PRECISION), scale, ...(loose && { loose }) };
}

const NAMED = new Map<string, ColumnType>([
  ...[TEXT, INTEGER, BIGINT, DOUBLE, BOOLEAN, DATE, DATETIME, NESTED].map((type) => [type.kind, type] as const),
  ['number', NUMBER],
  ['decimal', NUMBER],
]);

export const COLUMN_TYPE_NAMES: readonly string[] = [...NAMED.keys(), 'decimal(12,2)'];

/** The type that a user means by `integer` or `decimal(12,2)`. */
export function parseType(written: string): ColumnType | undefined {
  const name = written.trim().toLowerCase();
  const sized = /^decimal\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)$/.exec(name);
  if (!sized) return NAMED.get(name);
  const [precision, scale] = [Number(sized[1]), Number(sized[2] ?? 0)];
  return precision >= 1 && precision <= MAX_PRECISION && scale <= precision ? decimal(precision, scale) : undefined;
}

/** A type as users write it. */
export function typeName(type: ColumnType): string {
  if (type.kind !== 'decimal') return type.kind;
  return type.loose ? 'number' : `decimal(${type.precision},${type.scale})`;
}

const SQL_TYPES = {
  text: 'VARCHAR',
  integer: 'INTEGER',
  bigint: 'BIGINT',
  double: 'DOUBLE',
  boolean: 'BOOLEAN',
  date: 'DATE',
  datetime: 'TIMESTAMP',
  json: 'JSON',
  unknown: 'VARCHAR',
} as const;

/** DuckDB's name for a type. */
export function sqlType(type: ColumnType): string {
  if (keepsInstant(type)) return 'VARCHAR';
  return type.kind === 'decimal' ? `DECIMAL(${type.precision},${type.scale})` : SQL_TYPES[type.kind];
}

export function isWhole({ kind }: ColumnType): boolean {
  return kind === 'integer' || kind === 'bigint';
}

export function isNumeric(type: ColumnType): boolean {
  return isWhole(type) || type.kind === 'decimal' || type.kind === 'double';
}

export function isTemporal({ kind }: ColumnType): boolean {
  return kind === 'date' || kind === 'datetime';
}

export function keepsInstant(type: ColumnType): boolean {
  return type.kind === 'datetime' && type.offset !== undefined;
}

export function isZoned(type: ColumnType): boolean {
  return type.kind === 'datetime' && type.offset === 'always';
}

/** Whether the difference between two values is elapsed time, rather than a difference of local times. */
export function isInstant(type: ColumnType): boolean {
  return type.kind === 'datetime' && (type.offset === 'always' || type.offset === 'written');
}

/** The date or datetime type that can hold values of all the given types. */
export function widestTime(types: readonly ColumnType[]): ColumnType {
  if (types.every(({ kind }) => kind === 'date')) return DATE;
  if (types.some(isZoned)) return ZONED;
  if (types.some(isInstant)) return OFFSET_DATETIME;
  return types.some(keepsInstant) ? ANY_DATETIME : DATETIME;
}

/** Whether a value of this type is text that may turn out to be a number or a date. */
export function isTextual({ kind }: ColumnType): boolean {
  return kind === 'text' || kind === 'json';
}

/** The number and date formats of the text's source. They apply only while the text is unmodified. */
export function notationOf(type: ColumnType): Notation {
  return 'notation' in type ? type.notation : {};
}

export function withNotation(type: ColumnType, notation: Notation): ColumnType {
  return type.kind === 'text' || type.kind === 'json' ? { ...type, kind: type.kind, notation } : type;
}

/** The type that a text of this type gives when it is parsed as `wanted`. */
export function parsedType(text: ColumnType, wanted: ColumnType): ColumnType {
  return 'hasOffsets' in text && keepsInstant(wanted) && !isZoned(wanted) ? OFFSET_DATETIME : wanted;
}

/** The narrowest decimal that holds every value of an exact type. */
export function asDecimal(type: ColumnType): DecimalType {
  if (type.kind === 'decimal') return type;
  return decimal(type.kind === 'bigint' ? 19 : 10, 0);
}

/** The type that holds the numbers of both. */
export function widerNumber(a: ColumnType, b: ColumnType): ColumnType {
  if (a.kind === 'double' || b.kind === 'double') return DOUBLE;
  if (isWhole(a) && isWhole(b)) return a.kind === 'bigint' ? a : b;
  const [x, y] = [asDecimal(a), asDecimal(b)];
  const scale = Math.max(x.scale, y.scale);
  return decimal(Math.max(x.precision - x.scale, y.precision - y.scale) + scale, scale, x.loose ?? y.loose);
}

const FIELD_TYPES: Readonly<Record<TypeName, ColumnType>> = {
  text: TEXT,
  integer: BIGINT,
  number: NUMBER,
  boolean: BOOLEAN,
  date: DATE,
  datetime: ANY_DATETIME,
  object: NESTED,
  list: NESTED,
  any: NESTED,
};

/** The column type of a field of a process, such as a parameter or an action's output. */
export function columnTypeOf({ type }: Field): ColumnType {
  return FIELD_TYPES[type];
}
