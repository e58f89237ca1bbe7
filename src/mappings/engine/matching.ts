import { coerce, comparedType } from '#expressions/coerce.ts';
import { isUndeclared } from '#expressions/text-order.ts';
import { quoteText, type SqlValue } from '#expressions/value.ts';
import { BOOLEAN } from '#model/column-types.ts';
import type { Comparison, LookupSource } from '#model/mapping-steps.ts';
import type { Work } from '../task/work.ts';
import { compute, failing } from './compute.ts';
import type { Duck } from './duck.ts';
import { type StoredRows, store } from './execute.ts';
import { refuseAmbiguousOrder } from './ordering.ts';
import { counted, fieldOf, fieldValue, numbered, orderedBy, type RowQuery, withColumns } from './rows.ts';

/** A condition whose own side has been staged as a column. */
export interface StagedCondition {
  readonly theirs: string;
  readonly is: Comparison;
  readonly ours: SqlValue;
}

/** The same rows under new column names, so that they can be joined to rows from the same source. */
export function withFreshColumns(duck: Duck, rows: StoredRows): RowQuery {
  const fields = rows.fields.map((field) => ({ ...field, sql: duck.name() }));
  const [origin, order] = [duck.name(), duck.name()];
  const columns = [
    `${rows.origin} AS ${origin}`,
    `${rows.order} AS ${order}`,
    ...rows.fields.map(({ sql }, index) => `${sql} AS ${fields[index]?.sql}`),
  ];
  return {
    ...rows,
    sql: `SELECT ${columns.join(', ')} FROM (${rows.sql})`,
    fields,
    origin,
    order,
    scratch: [],
    groups: undefined,
  };
}

/** Both sides of a condition in one type, as a formula would compare them. Text that is not of that type matches nothing. */
export function sidesOf(match: StagedCondition, theirs: RowQuery): { theirs: string; ours: string } {
  const other = fieldValue(fieldOf(theirs, match.theirs));
  const type = comparedType([other, match.ours]);
  const side = (value: SqlValue): string => {
    const { sql, failure } = coerce(value, type);
    return failure ? `(CASE WHEN ${failure} IS NULL THEN ${sql} END)` : sql;
  };
  return { theirs: side(other), ours: side(match.ours) };
}

/** Our rows, after checking that no range condition orders undeclared text ambiguously. */
export async function checkRangeConditions(
  work: Work,
  given: RowQuery,
  theirs: RowQuery,
  matches: readonly StagedCondition[],
): Promise<RowQuery> {
  let rows = given;
  for (const match of matches.filter(({ is }) => /^[<>]=?$/.test(is))) {
    const values = [fieldValue(fieldOf(theirs, match.theirs)), match.ours];
    const undeclared = values.find(({ type }) => isUndeclared(type));
    if (!undeclared || comparedType(values).kind !== 'text') continue;
    rows = await store(work, rows);
    const sides = sidesOf(match, theirs);
    await refuseAmbiguousOrder(work.duck, undeclared, [
      { sql: sides.ours, type: match.ours.type, rows },
      { sql: sides.theirs, type: fieldOf(theirs, match.theirs).type, rows: theirs },
    ]);
  }
  return rows;
}

/**
 * Left-joins each of our rows to its matching row in `theirs`, which must have fresh column names. `asked` is the
 * column that selects the rows to look up.
 */
export async function lookUp(
  work: Work,
  given: RowQuery,
  theirs: RowQuery,
  matches: readonly StagedCondition[],
  { onMultiple, matchNulls, expectMisses }: Omit<LookupSource, 'source'>,
  asked = 'true',
): Promise<RowQuery> {
  const { duck } = work;
  const checked = await checkRangeConditions(work, given, theirs, matches);
  const ours = numbered(duck, onMultiple === 'all' ? counted(duck, checked) : checked);
  const keys = matches.map((match) => ({ ...sidesOf(match, theirs), is: match.is, column: duck.name() }));
  const keyed = withColumns(
    theirs,
    keys.map(({ column, theirs: sql }) => [column, sql]),
  );
  const on = keys
    .map(({ column, is, ours: sql }) => `${column} ${matchNulls && is === '=' ? 'IS NOT DISTINCT FROM' : is} ${sql}`)
    .join(' AND ');
  const joined = (other: string): string => `SELECT * FROM (${ours.sql}) LEFT JOIN (${other}) ON ${on}`;

  const found = duck.name();
  const one = (sql: string, group: string): string =>
    `SELECT *, count(*) OVER (PARTITION BY ${group}) AS ${found} FROM (${sql}) QUALIFY row_number() OVER (PARTITION BY ${group} ORDER BY ${theirs.order} ${onMultiple === 'last' ? 'DESC' : ''}) = 1`;
  let sql = joined(keyed.sql);
  if (onMultiple !== 'all') {
    // With only equality conditions, their rows are deduplicated first, so that the join cannot multiply ours.
    sql = keys.every(({ is }) => is === '=')
      ? joined(one(keyed.sql, keys.map(({ column }) => column).join(', ')))
      : one(sql, ours.order);
  }

  // They are stored as the join gives them, and sorted only when a later step needs that.
  const scratch = [
    ...ours.scratch,
    ours.order,
    theirs.order,
    ...theirs.fields.map((field) => field.sql),
    ...(onMultiple === 'fail' ? [found] : []),
  ];
  const stored = await store(work, { ...ours, sql: `FROM (${sql})`, sorted: true, scratch });
  const counts = expectMisses ? { hits: 0, misses: 0 } : work.ledger.lookup(work.step);
  const [[hits, misses] = []] = await duck.query(
    `SELECT count(${theirs.order}), count_if(${theirs.order} IS NULL AND ${asked}) FROM (${stored.sql})`,
  );
  counts.hits += Number(hits);
  counts.misses += Number(misses);
  const rows = { ...stored, order: ours.order, sorted: false };
  if (onMultiple === 'all') return orderedBy(rows, [ours.order, theirs.order]);
  if (onMultiple !== 'fail') return rows;

  const shown = matches
    .map((match) => `${quoteText(`${match.theirs} ${match.is} "`)}, ${match.ours.sql}::VARCHAR, '"'`)
    .join(", ' and ', ");
  const reason = `concat(${found}, ' rows of the lookup have ', ${shown}, '; set "onMultiple" to say which one counts')`;
  return compute(work, rows, [[duck.name(), failing(`${found} > 1`, reason, { sql: 'NULL', type: BOOLEAN })]]);
}
