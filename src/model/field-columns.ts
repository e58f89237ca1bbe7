import { ANY_DATETIME, BIGINT, BOOLEAN, type ColumnType, DATE, NESTED, NUMBER, TEXT } from './column-types.ts';
import type { Field, TypeName } from './fields.ts';

const COLUMN_TYPES: Readonly<Record<TypeName, ColumnType>> = {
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

/** The type that a parameter, or an action's output, has in a mapping. */
export function columnTypeOf({ type }: Field): ColumnType {
  return COLUMN_TYPES[type];
}
