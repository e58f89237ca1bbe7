import type { Column } from '../runtime/database/session.ts';
import type { TypedName } from '../runtime/model/mapping-steps.ts';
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
} from '../runtime/model/transform/types.ts';

/** The type that a database's column has in a mapping. Times of day and binary values are text. */
export function typeOfColumn({ type, precision, scale = 0, zoned }: Column): ColumnType {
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

/** The column that a new table gets for a field. */
export function columnOfField({ name, type }: TypedName): Column {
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
