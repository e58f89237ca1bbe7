import { literal, type SqlValue } from '#expressions/value.ts';
import {
  BIGINT,
  type ColumnType,
  decimal,
  isNumeric,
  isWhole,
  MAX_PRECISION,
  NUMBER,
  sqlType,
  TEXT,
  UNKNOWN,
} from '#model/column-types.ts';
import type { DerivedField } from '#model/mapping-steps.ts';
import type { Work } from '../task/work.ts';
import { compute, failing } from './compute.ts';
import { store } from './execute.ts';
import { lowerOver } from './formulas.ts';
import { type RowField, type RowQuery, widenDeclaredType, withFields } from './rows.ts';

export interface Carried extends DerivedField {
  /** The variables that are already fields, but whose previous-row values this variable reads. */
  readonly previous: readonly RowField[];
}

/** Adds variables as fields, by a recursive query that takes one row in each iteration. A failed row leaves them as they were. */
export async function carry(work: Work, given: RowQuery, variables: readonly Carried[]): Promise<RowQuery> {
  const { duck } = work;
  const rows = await store(work, given);
  const kept = settleTypes(work, rows, variables);
  const [at, why, states] = [duck.name(), duck.name(), duck.name()];

  let iteration = `SELECT * EXCLUDE (${why}) FROM ${states} JOIN (${rows.sql}) ON ${rows.order} = ${at} + 1`;
  let seen = withFields(rows, kept);
  let failed = 'NULL::VARCHAR';
  const next = kept.map(({ name, formula, previous, type }) => {
    const { sql, failure } = lowerOver(work, withFields(seen, previous), formula, type);
    const [column, reason] = [duck.name(), duck.name()];
    iteration = `SELECT *, CASE WHEN ${reason} IS NULL THEN ${sql} END AS ${column} FROM (SELECT *, coalesce(${failed}, ${failure ?? 'NULL'}) AS ${reason} FROM (${iteration}))`;
    [seen, failed] = [withFields(seen, [{ name, sql: column, type }]), reason];
    return column;
  });
  const columns = kept.map(({ sql }) => sql);
  const first = `SELECT -1::BIGINT, NULL::VARCHAR, ${kept.map(({ type }) => initial(type).sql).join(', ')}`;
  const later = `SELECT ${rows.order}, ${failed}, ${columns.map((old, index) => `CASE WHEN ${failed} IS NULL THEN ${next[index]} ELSE ${old} END`).join(', ')} FROM (${iteration})`;
  const table = duck.name();
  await duck.query(
    `CREATE TABLE ${table} AS WITH RECURSIVE ${states}(${[at, why, ...columns].join(', ')}) AS (${first} UNION ALL ${later}) FROM ${states}`,
  );

  const joined = {
    ...rows,
    sql: `SELECT * FROM (${rows.sql}) JOIN ${table} ON ${rows.order} = ${at}`,
    sorted: false,
    scratch: [...rows.scratch, why, ...columns],
  };
  const check = failing(`${why} IS NOT NULL`, why, literal(null, TEXT));
  return withFields(await compute(work, joined, [[duck.name(), check]]), kept);
}

/** As in Informatica, a variable starts at 0 or as empty text. */
export function initial(type: ColumnType): SqlValue {
  if (type.kind === 'text') return literal('', type);
  return literal(isNumeric(type) || type.kind === 'boolean' ? '0' : null, type);
}

/** A variable's type depends on itself, so it is inferred repeatedly until it stops changing. */
function settleTypes(work: Work, rows: RowQuery, variables: readonly Carried[]): (Carried & RowField)[] {
  const fields = variables.map((variable) => ({
    ...variable,
    sql: work.duck.name(),
    type: variable.type ? widenDeclaredType(variable.type) : UNKNOWN,
  }));
  const undeclared = fields.filter((_, index) => !variables[index]?.type);
  const refine = (): boolean => {
    let changed = false;
    for (const field of undeclared) {
      const { formula, previous } = field;
      const type = widened(lowerOver(work, withFields(rows, [...fields, ...previous]), formula).type, field.type);
      changed ||= sqlType(type) !== sqlType(field.type) || type.kind !== field.type.kind;
      field.type = type;
    }
    return changed;
  };
  const settle = (): void => {
    for (let attempt = 0; attempt < variables.length + 4 && refine(); attempt++);
  };
  settle();
  // The numeric variables are now known. Restart them from the narrowest type, that of their initial 0.
  for (const field of undeclared) if (field.type.kind === 'unknown' || isNumeric(field.type)) field.type = BIGINT;
  settle();
  return fields;
}

/** A total outgrows the type of what it adds up, and a product gains digits in every iteration. */
function widened(type: ColumnType, before: ColumnType): ColumnType {
  if (isWhole(type)) return BIGINT;
  if (type.kind !== 'decimal') return type;
  const growing = before.kind === 'decimal' && type.scale > before.scale;
  return growing || type.scale > NUMBER.scale ? NUMBER : decimal(MAX_PRECISION, type.scale, type.loose);
}
