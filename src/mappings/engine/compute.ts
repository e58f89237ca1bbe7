import { ABORTED, around, raise, type SqlValue } from '#expressions/value.ts';
import { TEXT } from '#model/column-types.ts';
import type { Work } from '../task/work.ts';
import { store, withinMemory } from './execute.ts';
import { rowFailure } from './failure.ts';
import { type RowQuery, where, withColumns } from './rows.ts';

export type ComputedColumn = readonly [column: string, value: SqlValue];

/** Wraps a value so that it fails with `reason` where `condition` is true. Both are SQL. */
export function failing(condition: string, reason: string, value: SqlValue): SqlValue {
  const sql = `(CASE WHEN ${condition} THEN ${raise(reason, value.type)} ELSE ${value.sql} END)`;
  return { sql, type: value.type, label: value.label, failure: `(CASE WHEN ${condition} THEN ${reason} END)` };
}

/**
 * Adds a column for each value; none may read another of them. A row for which one fails goes to the rejects, or else
 * fails the task, whether or not a later step reads that column.
 */
export async function compute(work: Work, input: RowQuery, values: readonly ComputedColumn[]): Promise<RowQuery> {
  const given = await withinMemory(work, input);
  const columns = values.map(([column, { sql }]) => [column, sql] as const);
  const { failure } = around(
    values.map(([, value]) => value),
    TEXT,
    'NULL',
  );
  if (failure === undefined) return withColumns(given, columns);
  if (work.mapping.rejects) return withColumns(await rejectRows(work, given, failure), columns);

  const rows = withColumns(given, columns);
  const forced = values.filter(([, value]) => value.failure).map(([column]) => `(${column} IS NULL)::TINYINT < 2`);
  const failures = `SELECT * FROM (SELECT ${given.origin}, ${failure} AS why FROM (${given.sql})) WHERE why IS NOT NULL`;
  return {
    ...rows,
    sql: `SELECT * FROM (${rows.sql}) WHERE ${forced.join(' AND ')}`,
    checks: [...rows.checks, { step: work.step, failures }],
  };
}

/** Keeps the rows for which the SQL `reason` is NULL, and rejects the others. `wanted` marks deliberate rejects. */
export async function rejectRows(work: Work, given: RowQuery, reason: string, wanted = false): Promise<RowQuery> {
  const why = work.duck.name();
  const rows = await store(work, withColumns(given, [[why, reason]]), { disposable: true });
  const kept = { ...rows, scratch: given.scratch };
  if ((await work.duck.number(`SELECT count(${why}) FROM (${rows.sql})`)) === 0) return kept;
  const [[origin, aborted] = []] = await work.duck.query(
    `SELECT ${rows.origin}, ${why} FROM (${rows.sql}) WHERE starts_with(${why}, '${ABORTED}') LIMIT 1`,
  );
  if (aborted) throw await rowFailure(work.origins, work.step, origin, aborted);
  await work.rejected.add(work, where(work.duck, rows, `${why} IS NOT NULL`), why, wanted);
  return where(work.duck, kept, `${why} IS NULL`);
}
