import { resultType, textOf } from '#expressions/coerce.ts';
import { convert } from '#expressions/convert.ts';
import { NULL } from '#expressions/value.ts';
import { type ColumnType, isTextual } from '#model/column-types.ts';
import { fieldValue, type RowField } from './rows.ts';

/** The type of a column that takes the values of all these fields. Text among them makes it text, so no value is lost. */
export function commonType(fields: readonly RowField[]): ColumnType {
  const [first] = fields;
  if (first && fields.every(({ type }) => JSON.stringify(type) === JSON.stringify(first.type))) return first.type;
  return fields.some(({ type }) => isTextual(type)) ? textOf(fields) : resultType(fields.map(fieldValue));
}

/** SQL for a field as such a type; NULL if there is no field. */
export function asCommon(field: RowField | undefined, type: ColumnType): string {
  return convert(field ? fieldValue(field) : NULL, type).sql;
}
