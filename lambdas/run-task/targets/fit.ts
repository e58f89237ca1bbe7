import type { Column } from '../../runtime/database/session.ts';
import { convert } from '../../runtime/model/transform/convert.ts';
import { isNumeric, TEXT } from '../../runtime/model/transform/types.ts';
import { attempted, complaint, quoteText, type Value } from '../../runtime/model/transform/value.ts';
import { typeOfColumn } from '../columns.ts';
import { failing } from '../engine/compute.ts';

/** A value as its column's type. What does not fit is found here, where the row's line is known and it can be rejected. */
export function fit(value: Value, column: Column): Value {
  const type = typeOfColumn(column);
  const unsized = type.kind === 'decimal' && type.loose;
  if (unsized && isNumeric(value.type)) return value;
  const typed = convert(value, type);
  const { length } = column;
  if (column.type !== 'text' || length === undefined) return typed;
  const fits = (sql: string): string => `CASE WHEN length(rtrim(${sql}, ' ')) <= ${length} THEN ${sql} END`;
  return attempted([typed], TEXT, fits, (sql) =>
    complaint(typed, sql, `is longer than the column's ${length} characters`),
  );
}

/** Fails the row whose value is NULL, so that it is rejected and does not fail the whole load. */
export function present({ sql }: Value, { name }: Column): Value {
  return failing(`${sql} IS NULL`, quoteText(`${name} is empty, and its column takes no NULL`), {
    sql: 'NULL',
    type: TEXT,
  });
}
