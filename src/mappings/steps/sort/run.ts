import { isUndeclared } from '#expressions/text-order.ts';
import type { SortKey } from '#model/mapping-steps.ts';
import { store } from '../../engine/execute.ts';
import { fieldOf, fieldValue, orderedBy, type RowField, type Rows } from '../../engine/rows.ts';
import { refuseAmbiguousOrder } from '../../engine/text-order.ts';
import type { RunStep, Work } from '../../task/work.ts';

export const sort: RunStep<'sort'> = async ({ keys }, given, work) => {
  const rows = await sortable(work, given, keys);
  return orderedBy(rows, [...sortTerms(rows, keys), rows.order]);
};

/** The same rows, once it is sure that these keys put each `group` of them in one order whatever they are taken for. */
export async function sortable(
  work: Work,
  given: Rows,
  keys: readonly SortKey[],
  group: readonly RowField[] = [],
): Promise<Rows> {
  const fields = keys.map(({ field }) => fieldOf(given, field));
  if (!fields.some(({ type }) => isUndeclared(type))) return given;
  const rows = await store(work, given);
  for (const [index, field] of fields.entries()) {
    if (!isUndeclared(field.type)) continue;
    const within = [...new Set([...group, ...fields.slice(0, index)].map(({ sql }) => sql))];
    const text =
      field.type.kind === 'json'
        ? `CASE json_type(${field.sql}) WHEN 'VARCHAR' THEN ${field.sql} ->> '$' END`
        : field.sql;
    const query = `SELECT ${[...within, `${text} AS ordered`].join(', ')} FROM (${rows.sql})`;
    await refuseAmbiguousOrder(work.duck, fieldValue(field), query, within);
  }
  return rows;
}

export function sortTerms(rows: Rows, keys: readonly SortKey[]): string[] {
  return keys.map(({ field, descending, nullsFirst }) => sortTerm(fieldOf(rows, field), descending, nullsFirst));
}

/** Unless told, NULLs come last in either direction. A value of JSON that is a number sorts as one. */
export function sortTerm({ sql, type }: RowField, descending: boolean, nullsFirst = false): string {
  const values = type.kind === 'json' ? [`try_cast(${sql}::VARCHAR AS DOUBLE)`, `(${sql} ->> '$')`] : [sql];
  return values
    .map((value) => `${value} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`)
    .join(', ');
}
