import {
  BIGINT,
  type ColumnType,
  DOUBLE,
  decimal,
  isWhole,
  MAX_PRECISION,
  NUMBER,
  sqlType,
  UNKNOWN,
} from '#model/column-types.ts';
import { FormulaError } from '#model/formula-error.ts';
import { add, divide, multiply } from '../arithmetic.ts';
import { commonTextType, fixedText } from '../coerce.ts';
import { convert } from '../convert.ts';
import { numberLiteral } from '../literals.ts';
import type { RowHooks } from '../scope.ts';
import { forAnyKey, orderKeys, unlessAmbiguous } from '../text-order.ts';
import { computed, NULL, type SqlValue, share } from '../value.ts';
import { type CallContext, type FunctionDefinition, requireRowHooks, whereReached } from './definition.ts';

function rowsFor(context: CallContext): RowHooks {
  return requireRowHooks('An aggregate', { ...context, inAggregate: true });
}

/** The staged column that an aggregate reads: NULL in the rows that its filter excludes. */
function input(context: CallContext, value: SqlValue, filter: SqlValue | undefined): SqlValue {
  const plain = value.type.kind === 'json' || value.sql === NULL.sql ? convert(value, commonTextType([value])) : value;
  const column = rowsFor(context).stage(whereReached(plain, filter));
  return { ...column, label: value.label };
}

function of(sql: string, type: ColumnType): SqlValue {
  return { sql: `(${sql})::${sqlType(type)}`, type };
}

/** The exact total of a column, in a group or `over` a window. */
export function total({ sql, type }: SqlValue, over = ''): SqlValue {
  const sum = `sum(${sql})${over}`;
  if (type.kind === 'decimal') return of(sum, decimal(MAX_PRECISION, type.scale, type.loose));
  if (type.kind === 'bigint') return of(sum, decimal(MAX_PRECISION, 0));
  return of(sum, isWhole(type) ? BIGINT : DOUBLE);
}

export function average(column: SqlValue, over = ''): SqlValue {
  return divide(total(column, over), of(`count(${column.sql})${over}`, BIGINT));
}

/** Informatica's rule: of n sorted values, the one at (n + 1) × percent / 100, interpolated if necessary. */
function percentile(column: SqlValue, percent: string): SqlValue {
  const sorted: SqlValue = {
    sql: `list_sort(list(${column.sql}) FILTER (${column.sql} IS NOT NULL))`,
    type: column.type,
  };
  return share(sorted, ({ sql: list }) => {
    const place = `least(greatest((len(${list}) + 1) * ${numberLiteral(percent).sql} * 0.01, 1), len(${list}))`;
    const at = (how: string): SqlValue => of(`${list}[${how}(${place})::BIGINT]`, column.type);
    const between = add(
      at('floor'),
      '+',
      multiply(add(at('ceil'), '-', at('floor')), of(`${place} % 1`, decimal(9, 8))),
    );
    return column.type.kind === 'double' ? between : convert(between, NUMBER);
  });
}

function defineAggregate(
  signature: string,
  summary: string,
  examples: FunctionDefinition['examples'],
  gather: (column: SqlValue, rows: RowHooks) => SqlValue,
): FunctionDefinition {
  return {
    signature,
    summary,
    examples,
    aggregate: true,
    lowerIn: (context, value, filter?: SqlValue) => gather(input(context, value, filter), rowsFor(context)),
  };
}

function extreme(which: 'min' | 'max', column: SqlValue, rows: RowHooks): SqlValue {
  const { sql, type } = column;
  const isAmbiguous = (): string => {
    const keys = rows.stage({ sql: orderKeys(column), type: UNKNOWN }).sql;
    return forAnyKey((key) => `arg_${which}(${keys}${key}, ${sql}) <> ${which}(${keys}${key})`);
  };
  return unlessAmbiguous([column], isAmbiguous, { sql: `${which}(${sql})`, type });
}

/** The variance or standard deviation of a single value is 0. */
function spread(name: string, { sql }: SqlValue): SqlValue {
  return computed([], DOUBLE, () => `CASE count(${sql}) WHEN 1 THEN 0 ELSE ${name}(${sql}) END`);
}

export const AGGREGATE_FUNCTIONS: readonly FunctionDefinition[] = [
  defineAggregate(
    'COUNT(value, filter?: condition)',
    'How many values are not NULL. `COUNT(*)` counts the rows.',
    { 'COUNT(*)': '4', 'COUNT(qty)': '3', 'COUNT(*, qty > 15)': '2' },
    ({ sql }) => of(`count(${sql})`, BIGINT),
  ),
  defineAggregate(
    'SUM(value: number, filter?: condition)',
    'The exact total.',
    { 'SUM(qty)': '90', 'SUM(qty * 0.10, qty < 50)': '3.00', 'SUM(qty, qty > 99)': null },
    (column) => total(column),
  ),
  defineAggregate(
    'AVG(value: number, filter?: condition)',
    'The mean.',
    { 'AVG(qty)': '30', 'AVG(qty, qty > 99)': null },
    (column) => average(column),
  ),
  defineAggregate(
    'MIN(value, filter?: condition)',
    'The least number, the earliest date or the first text.',
    { 'MIN(qty)': '10' },
    (column, rows) => extreme('min', column, rows),
  ),
  defineAggregate(
    'MAX(value, filter?: condition)',
    'The greatest number, the latest date or the last text.',
    { 'MAX(qty)': '60', 'MAX(qty, qty < 50)': '20' },
    (column, rows) => extreme('max', column, rows),
  ),
  defineAggregate(
    'FIRST(value, filter?: condition)',
    'The first value that is not NULL.',
    { 'FIRST(qty)': '10', 'FIRST(qty, qty > 15)': '60' },
    ({ sql, type }, rows) => ({ sql: `arg_min(${sql}, ${rows.order()})`, type }),
  ),
  defineAggregate(
    'LAST(value, filter?: condition)',
    'The last value that is not NULL.',
    { 'LAST(qty)': '20' },
    ({ sql, type }, rows) => ({ sql: `arg_max(${sql}, ${rows.order()})`, type }),
  ),
  defineAggregate(
    'MEDIAN(value: number, filter?: condition)',
    'The middle value, or the mean of the middle two.',
    { 'MEDIAN(qty)': '20', 'MEDIAN(qty + 0.5, qty < 50)': '15.5', 'MEDIAN(qty, qty > 99)': null },
    (column) => percentile(column, '50'),
  ),
  {
    signature: 'PERCENTILE(value: number, percent, filter?: condition)',
    summary:
      'Of n sorted values, the one at position (n + 1) × percent / 100, between its neighbours if that is no whole number.',
    examples: { 'PERCENTILE(qty, 60)': '36', 'PERCENTILE(qty, 100)': '60' },
    aggregate: true,
    lowerIn: (context, value, percent, filter?: SqlValue) => {
      const text = fixedText(percent, 'percent', '50');
      if (/^\d+(\.\d{1,6})?$/.test(text) && Number(text) <= 100) return percentile(input(context, value, filter), text);
      throw new FormulaError('arguments', 'The percent must be a number from 0 to 100.', percent.span);
    },
  },
  defineAggregate(
    'STDDEV(value: double, filter?: condition)',
    'The standard deviation of a sample.',
    { 'ROUND(STDDEV(qty), 2)': '26.46', 'STDDEV(qty, qty = 10)': '0' },
    (column) => spread('stddev_samp', column),
  ),
  defineAggregate(
    'VARIANCE(value: double, filter?: condition)',
    'The variance of a sample.',
    { 'VARIANCE(qty)': '700' },
    (column) => spread('var_samp', column),
  ),
];
