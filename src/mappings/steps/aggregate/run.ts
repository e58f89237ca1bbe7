import { failing } from '../../engine/compute.ts';
import { FormulaBatch } from '../../engine/formulas.ts';
import { sortTerm } from '../../engine/ordering.ts';
import { counted, orderedBy, widenDeclaredType } from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import type { AggregatePlan } from './check.ts';

/** As in Informatica, no rows give no group, even without `by`. */
export const run: RunStep<AggregatePlan> = async ({ by, fields }, given, work) => {
  const { duck } = work;
  const formulas = new FormulaBatch(work, given);
  const keys = by.map((name) => formulas.field(name));
  const results = fields.map(({ name, formula, type }) => ({
    name,
    value: formulas.lower(formula, type && widenDeclaredType(type), by),
    column: duck.name(),
    why: duck.name(),
  }));
  const rows = counted(duck, await formulas.finish());

  const origin = duck.name();
  const groups = [...new Set(keys.map(({ sql }) => sql))];
  const columns = results.flatMap(({ value: { sql, failure }, column, why }) =>
    failure
      ? [`CASE WHEN ${failure} IS NULL THEN ${sql} END AS ${column}`, `${failure} AS ${why}`]
      : [`${sql} AS ${column}`],
  );
  const sql = `SELECT ${[...groups, `max(${rows.origin}) AS ${origin}`, ...columns].join(', ')} FROM (${rows.sql}) GROUP BY (${groups.join(', ')}) HAVING count(*) > 0`;
  const grouped = {
    ...rows,
    sql,
    origin,
    open: false,
    fields: keys,
    scratch: results.flatMap(({ value, column, why }) => (value.failure ? [column, why] : [column])),
  };

  const checked = new FormulaBatch(
    work,
    orderedBy(grouped, keys.length > 0 ? keys.map((key) => sortTerm(key, false)) : [origin]),
  );
  for (const {
    name,
    value: { type, failure },
    column,
    why,
  } of results) {
    checked.set(name, failure ? failing(`${why} IS NOT NULL`, why, { sql: column, type }) : { sql: column, type });
  }
  return checked.finish();
};
