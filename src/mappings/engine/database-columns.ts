import type { DatabaseColumn } from '#connections/database/session.ts';
import { convert } from '#expressions/convert.ts';
import { attempted, failureReason, type SqlValue } from '#expressions/value.ts';
import {
  BIGINT,
  type ColumnType,
  DATETIME,
  decimal,
  isZoned,
  MAX_PRECISION,
  NUMBER,
  TEXT,
  ZONED,
} from '#model/column-types.ts';
import type { TypedName } from '#model/mapping-steps.ts';

/** The type that a database's column has in a mapping. Times of day and binary values are text. */
export function typeOfColumn({ type, precision, scale = 0, zoned }: DatabaseColumn): ColumnType {
  switch (type) {
    case 'integer':
      return precision !== undefined && precision > 19 ? decimal(precision, 0) : BIGINT;
    case 'decimal':
      if (precision === undefined || scale < 0 || scale > precision) return NUMBER;
      return decimal(precision, Math.min(scale, precision > MAX_PRECISION ? NUMBER.scale : scale));
    case 'datetime':
      return zoned ? ZONED : DATETIME;
    case 'time':
    case 'binary':
      return TEXT;
    default:
      return { kind: type };
  }
}

/** Whether it is a decimal with no usable declared precision and scale. */
export function isUnsized({ type, precision, scale = 0 }: DatabaseColumn): boolean {
  return type === 'decimal' && (precision === undefined || precision > MAX_PRECISION || scale < 0 || scale > precision);
}

/** Infers the decimal type that holds all values of an unsized column exactly. */
export class DigitCounter {
  private whole = 1;
  private places = 0;

  count(text: string): void {
    const [, whole = '', fraction = ''] = /^-?0*(\d*)(?:\.(\d*[1-9])?)?/.exec(text) ?? [];
    // Ignore a value that fits no type: it fails its own row later.
    if (Math.max(whole.length, 1) + fraction.length > MAX_PRECISION) return;
    this.whole = Math.max(this.whole, whole.length);
    this.places = Math.max(this.places, fraction.length);
  }

  /** A row fails if its value would be rounded. */
  read(text: SqlValue): SqlValue {
    const scale = Math.min(Math.max(this.places, NUMBER.scale), MAX_PRECISION - this.whole);
    const reason = `has more digits than a decimal holds. Declare the field as text to keep them, or as number to round it`;
    const exact = attempted(
      [text],
      TEXT,
      (sql) => String.raw`CASE WHEN NOT regexp_matches(${sql}, '\.\d{${scale}}0*[1-9]') THEN ${sql} END`,
      (sql) => failureReason(text, sql, reason),
    );
    return convert({ ...exact, label: text.label }, decimal(MAX_PRECISION, scale, true));
  }
}

/** The column that a new table gets for a field. */
export function columnOfField({ name, type }: TypedName): DatabaseColumn {
  switch (type.kind) {
    case 'integer':
    case 'bigint':
      return { name, type: 'integer', precision: type.kind === 'integer' ? 10 : 19 };
    case 'decimal':
      return { name, type: 'decimal', precision: type.precision, scale: type.scale };
    case 'datetime':
      return { name, type: 'datetime', zoned: isZoned(type) };
    default:
      return { name, type: type.kind === 'unknown' ? 'text' : type.kind };
  }
}
