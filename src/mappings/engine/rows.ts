import { commonTextType, resultType } from '#expressions/coerce.ts';
import { convert } from '#expressions/convert.ts';
import type { SqlValue } from '#expressions/value.ts';
import { NULL } from '#expressions/value.ts';
import { ANY_DATETIME, BIGINT, type ColumnType, isTextual, TEXT } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { findNamed, matchName } from '#model/names.ts';
import type { FilterReason } from '#model/step-report.ts';
import type { Work } from '../task/work.ts';
import type { Duck } from './duck.ts';
import { RowCount } from './row-counts.ts';

export interface RowField {
  readonly name: string;
  /** Its column. */
  readonly sql: string;
  readonly type: ColumnType;
}

/** A place where a row can fail. */
export interface RowCheck {
  readonly step: string;
  /** A query for the origin and the reason of each row that does. */
  readonly failures: string;
}

/**
 * The rows between two steps, as a query that has not run yet. Each step wraps the query of the one before, so
 * neighbouring steps run as one. DuckDB drops the columns that nothing reads, so `origin` and `order` cost nothing
 * until they are needed.
 */
export interface RowQuery {
  readonly sql: string;
  readonly fields: readonly RowField[];
  /** The source had no rows, so its columns are unknown. Every field then exists, and is NULL. */
  readonly open?: boolean | undefined;
  /** Temporary columns that the current step still needs, and that are not fields. */
  readonly scratch: readonly string[];
  /** After a `route`: the column that says whether a row is in each group. */
  readonly groups?: Readonly<Record<string, string>> | undefined;
  /** The column that `Origins` turns into a file and a line. */
  readonly origin: string;
  /** The ORDER BY terms that give the rows in order. */
  readonly order: string;
  /** `order` is one column, whose number grows from row to row. */
  readonly numbered: boolean;
  /** The query already returns the rows in that order. */
  readonly sorted: boolean;
  /** Where the query can fail, earliest first. */
  readonly checks: readonly RowCheck[];
  /** Counts that equal the number of these rows, and that no query fills in yet. */
  readonly uncounted: readonly RowCount[];
}

/** The rows of a query that gives them in order. `origin` is SQL, which may use their number from 1. */
export function rowsOf(
  duck: Duck,
  sql: string,
  fields: readonly RowField[],
  origin: (position: string) => string,
): RowQuery {
  const [position, from] = [duck.name(), duck.name()];
  return {
    sql: `SELECT *, ${origin(position)} AS ${from} FROM (SELECT *, row_number() OVER () AS ${position} FROM (${sql}))`,
    fields,
    scratch: [],
    origin: from,
    order: position,
    numbered: true,
    sorted: true,
    checks: [],
    uncounted: [],
  };
}

export function findField({ fields }: Pick<RowQuery, 'fields'>, name: string): RowField | undefined {
  return findNamed(name, fields);
}

/** The field, with its name in the letter case that the mapping uses. */
export function fieldOf(rows: Pick<RowQuery, 'fields' | 'open'>, name: string): RowField {
  const field = findField(rows, name) ?? (rows.open ? { sql: 'NULL::VARCHAR', type: TEXT } : undefined);
  if (field) return { ...field, name };
  throw new FaultError(
    'Data.Invalid',
    `There is no field "${name}".${listFields(rows.fields.map((each) => each.name))}`,
  );
}

export function listFields(names: readonly string[]): string {
  return names.length === 0 ? '' : ` The fields are ${names.slice(0, 40).join(', ')}${names.length > 40 ? ', …' : '.'}`;
}

export function fieldValue({ name, sql, type }: RowField): SqlValue {
  return { sql, type, label: name };
}

/** An added field replaces any existing field of the same name. */
export function withFields(rows: RowQuery, added: readonly RowField[]): RowQuery {
  return {
    ...rows,
    fields: [...new Map([...rows.fields, ...added].map((field) => [field.name.toLowerCase(), field])).values()],
  };
}

export function withoutFields(rows: RowQuery, names: readonly string[]): RowQuery {
  return { ...rows, fields: rows.fields.filter(({ name }) => matchName(name, names) === undefined) };
}

/** Adds columns, each given by its name and its SQL. */
export function withColumns(rows: RowQuery, columns: readonly (readonly [name: string, sql: string])[]): RowQuery {
  if (columns.length === 0) return rows;
  const sql = `SELECT *, ${columns.map(([name, value]) => `${value} AS ${name}`).join(', ')} FROM (${rows.sql})`;
  return { ...rows, sql, scratch: [...rows.scratch, ...columns.map(([name]) => name)] };
}

/** The same rows, counted as they pass. Call it before anything that changes their number. */
export function counted(duck: Duck, rows: RowQuery): RowQuery {
  if (rows.uncounted.length === 0) return rows;
  return { ...rows, sql: `SELECT * FROM (${rows.sql}) WHERE ${duck.counters.mark(rows.uncounted)}`, uncounted: [] };
}

export function where(duck: Duck, rows: RowQuery, condition: string): RowQuery {
  return { ...rows, sql: `SELECT * FROM (${counted(duck, rows).sql}) WHERE ${condition}`, uncounted: [] };
}

/** Keeps the rows for which `condition` is true, and counts the others in the step's report. */
export function filtered({ duck, account }: Work, rows: RowQuery, condition: string, why: FilterReason): RowQuery {
  const [before, after] = [new RowCount(), new RowCount()];
  account.filter(why, () => before.rows - after.rows);
  return { ...where(duck, { ...rows, uncounted: [...rows.uncounted, before] }, condition), uncounted: [after] };
}

export function orderedBy(rows: RowQuery, terms: readonly string[]): RowQuery {
  return { ...rows, order: terms.join(', '), numbered: false, sorted: false };
}

/** A query for these columns of the rows, in their order. */
export function selectInOrder(rows: RowQuery, columns: readonly string[]): string {
  return `SELECT ${columns.join(', ')} FROM (${rows.sql})${rows.sorted ? '' : ` ORDER BY ${rows.order}`}`;
}

/** The same rows, with one column for their order. */
export function numbered(duck: Duck, rows: RowQuery, position = duck.name()): RowQuery {
  if (rows.numbered) return rows;
  const sql = `SELECT *, row_number() OVER () AS ${position} FROM (${selectInOrder(rows, ['*'])})`;
  return { ...rows, sql, order: position, numbered: true, sorted: true };
}

/**
 * A declared `integer` accepts any whole number from a file or a caller, as in a process, and a `datetime` any offset.
 */
export function widenDeclaredType(type: ColumnType): ColumnType {
  if (type.kind === 'datetime') return ANY_DATETIME;
  return type.kind === 'integer' ? BIGINT : type;
}

/** The type of a column that takes the values of all these fields. Text among them makes it text, so no value is lost. */
export function commonType(fields: readonly RowField[]): ColumnType {
  const [first] = fields;
  if (first && fields.every(({ type }) => JSON.stringify(type) === JSON.stringify(first.type))) return first.type;
  return fields.some(({ type }) => isTextual(type)) ? commonTextType(fields) : resultType(fields.map(fieldValue));
}

/** SQL that converts a field to a type from `commonType`; NULL if there is no field. */
export function asCommon(field: RowField | undefined, type: ColumnType): string {
  return convert(field ? fieldValue(field) : NULL, type).sql;
}
