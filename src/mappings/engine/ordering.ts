import { ambiguousOrder, forAnyKey, isUndeclared, orderKeys } from '#expressions/text-order.ts';
import type { SqlValue } from '#expressions/value.ts';
import { FaultError } from '#model/fault.ts';
import type { SortKey } from '#model/mapping-steps.ts';
import type { Work } from '../task/work.ts';
import type { Duck } from './duck.ts';
import { store } from './execute.ts';
import { fieldOf, fieldValue, type RowField, type RowQuery } from './rows.ts';

/**
 * Fails if an undeclared text field would sort differently as numbers or dates. Each of `texts` is SQL over its `rows`,
 * and all are sorted together, within each `group` of columns.
 */
export async function refuseAmbiguousOrder(
  duck: Duck,
  field: SqlValue,
  texts: readonly (SqlValue & { readonly rows: RowQuery })[],
  group: readonly string[] = [],
): Promise<void> {
  const keyed = texts.map(({ sql, type, rows }) => {
    const distinct = `SELECT DISTINCT ${[...group, `${sql} AS ordered`].join(', ')} FROM (${rows.sql})`;
    return `SELECT *, ${orderKeys({ sql: 'ordered', type })} AS keys FROM (${distinct})`;
  });
  const partition = group.length > 0 ? `PARTITION BY ${group.join(', ')}` : '';
  const earlier = `(${partition} ORDER BY ordered ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)`;
  const isOutOfOrder = forAnyKey((key) => `keys${key} <= max(keys${key}) OVER ${earlier}`);
  const found = await duck.query(
    `SELECT 1 FROM (${keyed.join(' UNION ')}) WHERE list_count(keys) > 0 QUALIFY ${isOutOfOrder} LIMIT 1`,
  );
  if (found.length > 0) throw new FaultError('Data.Invalid', ambiguousOrder(field));
}

/** The same rows, after checking that no undeclared key orders a `group` of them ambiguously. */
export async function sortable(
  work: Work,
  given: RowQuery,
  keys: readonly SortKey[],
  group: readonly RowField[] = [],
): Promise<RowQuery> {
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
    await refuseAmbiguousOrder(work.duck, fieldValue(field), [{ sql: text, type: field.type, rows }], within);
  }
  return rows;
}

export function sortTerms(rows: RowQuery, keys: readonly SortKey[]): string[] {
  return keys.map(({ field, descending, nullsFirst }) => sortTerm(fieldOf(rows, field), descending, nullsFirst));
}

/** By default NULLs sort last in either direction. A JSON number sorts numerically. */
export function sortTerm({ sql, type }: RowField, descending: boolean, nullsFirst = false): string {
  const values = type.kind === 'json' ? [`try_cast(${sql}::VARCHAR AS DOUBLE)`, `(${sql} ->> '$')`] : [sql];
  return values
    .map((value) => `${value} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`)
    .join(', ');
}
