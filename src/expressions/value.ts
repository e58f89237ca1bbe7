import { createHash } from 'node:crypto';
import { BOOLEAN, type ColumnType, INTEGER, sqlType, TEXT, UNKNOWN } from '#model/column-types.ts';
import type { Span } from '#model/formula-error.ts';

/** A value as DuckDB computes it for each row. */
export interface SqlValue {
  /**
   * Safe to use as an operand, and of exactly `sqlType(type)`. Raises an error for a failing row: see `raisedReason`.
   */
  readonly sql: string;
  readonly type: ColumnType;
  /** SQL that never raises: why the row fails, or NULL if it does not. Absent where no row can fail. */
  readonly failure?: string | undefined;
  /** Its text, where it is a literal. */
  readonly constant?: string | null | undefined;
  /** It will be a literal when the task runs. */
  readonly deferred?: boolean | undefined;
  /** The field's name, for messages. */
  readonly label?: string | undefined;
  /** Its position in the formula. */
  readonly span?: Span | undefined;
}

/** The SQL of each operand, in a form that may be repeated. */
type Names<Operands extends readonly unknown[]> = { [Index in keyof Operands]: string };

/** NULL has no type of its own, and takes whichever is expected. */
export const NULL: SqlValue = { sql: 'NULL', type: UNKNOWN, constant: null };
export const TRUE: SqlValue = { sql: 'true', type: BOOLEAN, constant: '1' };
export const FALSE: SqlValue = { sql: 'false', type: BOOLEAN, constant: '0' };
export const ZERO = literal('0', INTEGER);
export const ONE = literal('1', INTEGER);
export const EMPTY = literal('', TEXT);

const RAISED = 'Row failed: ';
/** How the reason begins when a formula called ABORT. Such a row ends the task, whatever `rejects` says. */
export const ABORTED = 'Aborted: ';

/** The reason in a DuckDB error, if a failing row raised it. */
export function raisedReason(error: Error): string | undefined {
  const at = error.message.indexOf(RAISED);
  return at < 0 ? undefined : error.message.slice(at + RAISED.length);
}

export function quoteText(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return text.includes('\0') ? `(${quoted.replaceAll('\0', "' || chr(0) || '")})` : quoted;
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A literal. `text` must be a value of the type, dates as in ISO 8601. */
export function literal(text: string | null, type: ColumnType): SqlValue {
  const quoted = text === null ? 'NULL' : quoteText(text);
  return { sql: type.kind === 'text' && text !== null ? quoted : `${quoted}::${sqlType(type)}`, type, constant: text };
}

const ATOM = /^(?:\w+|'(?:[^']|''){0,200}'|(?:\w+\.)?"[^"]*")(?:::\w+(?:\(\d+,\d+\))?)?$/;

/** The name is derived from the SQL that it binds, so an inner binding never shadows a different outer one. */
function nameFor(sql: string): string {
  return ATOM.test(sql) ? sql : `"#${createHash('sha256').update(sql).digest('hex').slice(0, 10)}"`;
}

/** SQL's missing `let`: `body` may repeat its operands, and each is still written and computed once. */
export function bind<const Operands extends readonly string[]>(
  operands: Operands,
  body: (...names: Names<Operands>) => string,
): string {
  const inner = `(${body(...(operands.map(nameFor) as Names<Operands>))})`;
  const bound = [...new Set(operands)].filter((sql) => !ATOM.test(sql));
  return bound.length === 0 ? inner : `invoke(lambda ${bound.map(nameFor).join(', ')}: ${inner}, ${bound.join(', ')})`;
}

/** `bind` for a whole value. */
export function share(value: SqlValue, body: (shared: SqlValue) => SqlValue): SqlValue {
  const { sql, type, failure } = body({ ...value, sql: nameFor(value.sql), failure: undefined });
  return {
    sql: bind([value.sql], () => sql),
    type,
    failure: firstFailure([value.failure, failure && bind([value.sql], () => failure)]),
  };
}

/** The first of several failure reasons. Each is evaluated only for rows that passed the earlier ones. */
function firstFailure(failures: readonly (string | undefined)[]): string | undefined {
  const present = [...new Set(failures.filter((failure) => failure !== undefined))];
  return present.length > 1 ? `coalesce(${present.join(', ')})` : present[0];
}

/** A value whose SQL uses each operand once, and cannot fail unless an operand does. */
export function around(operands: readonly SqlValue[], type: ColumnType, sql: string): SqlValue {
  return { sql, type, failure: firstFailure(operands.map(({ failure }) => failure)) };
}

/** Like `around`, for SQL that repeats its operands. */
export function computed<const Operands extends readonly SqlValue[]>(
  operands: Operands,
  type: ColumnType,
  body: (...names: Names<Operands>) => string,
): SqlValue {
  const written = operands.map(({ sql }) => sql);
  return around(
    operands,
    type,
    bind(written, (...names) => body(...(names as Names<Operands>))),
  );
}

/**
 * The row fails where `attempt`, which must not raise, gives NULL although a value is `expected`: by default,
 * wherever no operand is NULL.
 */
export function attempted<const Operands extends readonly SqlValue[]>(
  operands: Operands,
  type: ColumnType,
  attempt: (...names: Names<Operands>) => string,
  reason: (...names: Names<Operands>) => string,
  expected = (...names: Names<Operands>): string => names.map((name) => `${name} IS NOT NULL`).join(' AND '),
): SqlValue {
  const value = computed(
    operands,
    type,
    (...names) =>
      `coalesce(${attempt(...names)}, CASE WHEN ${expected(...names)} THEN ${raise(reason(...names), type)} END)`,
  );
  const own = computed(
    operands,
    TEXT,
    (...names) => `CASE WHEN (${attempt(...names)}) IS NULL AND ${expected(...names)} THEN ${reason(...names)} END`,
  );
  return { ...value, failure: firstFailure([value.failure, own.sql]) };
}

/** SQL that fails the row for a reason, which is SQL too. */
export function raise(reason: string, type: ColumnType): string {
  const raised = `error(concat('${RAISED}', ${reason}))`;
  return type.kind === 'unknown' ? raised : `${raised}::${sqlType(type)}`;
}

/** SQL for a reason that shows the value, and names its field if it is one: `qty: "abc" is not a number`. */
export function failureReason({ label }: SqlValue, sql: string, words: string): string {
  return `concat(${quoteText(label ? `${label}: "` : '"')}, left(${sql}::VARCHAR, 200), ${quoteText(`" ${words}`)})`;
}

/** The result of the first branch whose condition is true. Nothing else is computed, so nothing else can fail. */
export function choose(
  branches: readonly (readonly [when: SqlValue, result: SqlValue])[],
  otherwise: SqlValue,
): SqlValue {
  const cases = branches.map(([when, then]) => `WHEN ${when.sql} THEN ${then.sql}`);
  const sql = `(CASE ${cases.join(' ')} ELSE ${otherwise.sql} END)`;
  if (![...branches.flat(), otherwise].some(({ failure }) => failure)) return { sql, type: otherwise.type };
  // Empty text marks a branch that is taken and does not fail, which stops the search just as a reason does.
  const reasons = branches.flatMap(([when, then]) => [
    when.failure,
    `CASE WHEN ${when.sql} THEN ${firstFailure([then.failure, "''"])} END`,
  ]);
  const reason = firstFailure([...reasons, otherwise.failure]) ?? 'NULL';
  // DuckDB's `nullif` is a macro that repeats its argument, which would double the work at each level of nesting.
  return { sql, type: otherwise.type, failure: bind([reason], (text) => `nullif(${text}, '')`) };
}
