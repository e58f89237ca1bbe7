import { BIGINT, BOOLEAN } from '#model/column-types.ts';
import { FormulaError } from '#model/formula-error.ts';
import { add } from '../arithmetic.ts';
import { asNumber, coerce, fixedInteger, resultType } from '../coerce.ts';
import { convert } from '../convert.ts';
import type { VariableAggregation } from '../scope.ts';
import { ordersDiffer, unlessAmbiguous } from '../text-order.ts';
import { computed, NULL, ONE, type SqlValue } from '../value.ts';
import { average, total } from './aggregate.ts';
import { type CallContext, type FunctionDefinition, requireRowHooks, whereReached } from './definition.ts';

type Lowering = (context: CallContext, ...args: SqlValue[]) => SqlValue;

const SO_FAR = 'ROWS UNBOUNDED PRECEDING';

/** Stages a value, then applies the window function that `look` builds to that column. */
function windowed(
  name: string,
  context: CallContext,
  value: SqlValue,
  frame: string,
  look: (column: SqlValue, over: string) => SqlValue,
): SqlValue {
  const rows = requireRowHooks(name, context);
  const column = rows.stage(value);
  return rows.stage(look(column, ` OVER (ORDER BY ${rows.order()} ${frame})`));
}

/** A moving window over the last N non-NULL values, which is not the same as the last N rows. */
function moving(name: string, gather: (column: SqlValue, over: string) => SqlValue): Lowering {
  return (context: CallContext, value: SqlValue, size: SqlValue, filter?: SqlValue): SqlValue => {
    const count = fixedInteger(size, 'number of rows', 1, 1_000_000);
    const rows = requireRowHooks(name, context);
    const column = rows.stage(whereReached(value, filter));
    const seen = rows.stage({ sql: `count(${column.sql}) OVER (ORDER BY ${rows.order()} ${SO_FAR})`, type: BIGINT });
    const over = ` OVER (PARTITION BY ${column.sql} IS NULL ORDER BY ${rows.order()} ROWS ${count - 1} PRECEDING)`;
    const own = rows.stage(gather(column, over));
    const latest = rows.stage({
      sql: `last(${own.sql} IGNORE NULLS) OVER (ORDER BY ${rows.order()} ${SO_FAR})`,
      type: own.type,
    });
    return whereReached(
      latest,
      computed([seen], BOOLEAN, (sql) => `${sql} >= ${count}`),
    );
  };
}

function neighbour(name: string): Lowering {
  return (context: CallContext, value: SqlValue, offset = ONE, otherwise = NULL): SqlValue => {
    const distance = fixedInteger(offset, 'offset', 0, 1_000_000);
    const type = resultType([value, otherwise]);
    const fallback = requireRowHooks(name, context).stage(coerce(otherwise, type));
    return windowed(name, context, coerce(value, type), '', ({ sql }, over) => ({
      sql: `${name}(${sql}, ${distance}, ${fallback.sql})${over}`,
      type,
    }));
  };
}

/** Assigns each row's value to a mapping variable, and returns the column of those values. */
function assign(
  name: string,
  how: VariableAggregation,
  context: CallContext,
  variable: SqlValue,
  value: SqlValue,
): SqlValue {
  if (!variable.label?.startsWith('$$')) {
    throw new FormulaError('arguments', `${name} sets a parameter of the mapping, such as $$Since.`, variable.span);
  }
  const rows = requireRowHooks(name, context);
  const column = rows.stage(whereReached(how === 'count' ? value : coerce(value, variable.type), context.reached()));
  rows.assign(variable.label.slice(2), how, column);
  return column;
}

function extreme(name: string, how: 'max' | 'min'): Lowering {
  return (context: CallContext, variable: SqlValue, value: SqlValue): SqlValue => {
    const column = assign(name, how, context, variable, value);
    const best = windowed(name, context, column, SO_FAR, ({ sql, type }, over) => ({
      sql: `${how}(${sql})${over}`,
      type,
    }));
    const result = computed(
      [variable, best],
      variable.type,
      (start, seen) => `${how === 'max' ? 'greatest' : 'least'}(${start}, ${seen})`,
    );
    const isAmbiguous = (): string => {
      const earlier = windowed(name, context, best, '', ({ sql, type }, over) => ({ sql: `lag(${sql})${over}`, type }));
      const asRead = ({ sql }: SqlValue): SqlValue => ({ sql, type: value.type });
      return [variable, earlier]
        .map((other) => ordersDiffer(asRead(column), how === 'max' ? '>' : '<', asRead(other)))
        .join(' OR ');
    };
    return variable.type.kind === 'text' ? unlessAmbiguous([value], isAmbiguous, result) : result;
  };
}

export const RUNNING_FUNCTIONS: readonly FunctionDefinition[] = [
  {
    signature: 'CUME(value: number, filter?: condition)',
    summary: 'The total of the rows so far.',
    examples: { 'CUME(qty)': '10, 70, 70, 90' },
    lowerIn: (context, value, filter?: SqlValue) =>
      windowed('CUME', context, whereReached(value, filter), SO_FAR, total),
  },
  {
    signature: 'MOVINGSUM(value: number, rows, filter?: condition)',
    summary: 'The total of the last so many values that are not NULL, or NULL until there are that many.',
    examples: { 'MOVINGSUM(qty, 2)': 'NULL, 70, 70, 80' },
    lowerIn: moving('MOVINGSUM', total),
  },
  {
    signature: 'MOVINGAVG(value: number, rows, filter?: condition)',
    summary: 'As MOVINGSUM, for the mean.',
    examples: { 'MOVINGAVG(qty, 2)': 'NULL, 35, 35, 40' },
    lowerIn: moving('MOVINGAVG', average),
  },
  {
    signature: 'LAG(value, offset?, default?)',
    summary: 'The value of an earlier row.',
    examples: { 'LAG(qty, 1, 0)': '0, 10, 60, NULL' },
    lowerIn: neighbour('LAG'),
  },
  {
    signature: 'LEAD(value, offset?, default?)',
    summary: 'The value of a later row.',
    examples: { 'LEAD(qty)': '60, NULL, 20, NULL' },
    lowerIn: neighbour('LEAD'),
  },
  {
    signature: 'SETVARIABLE(variable, value)',
    summary:
      "Sets a mapping variable, unless the value is NULL, and gives its current value. The task's next run starts from the last one.",
    examples: { 'SETVARIABLE($$Mark, qty)': '10, 60, 60, 20' },
    lowerIn: (context, variable, value) => {
      const column = assign('SETVARIABLE', 'last', context, variable, value);
      const latest = windowed('SETVARIABLE', context, column, SO_FAR, ({ sql, type }, over) => ({
        sql: `last(${sql} IGNORE NULLS)${over}`,
        type,
      }));
      return computed([latest, variable], variable.type, (seen, start) => `coalesce(${seen}, ${start})`);
    },
  },
  {
    signature: 'SETMAXVARIABLE(variable, value)',
    summary: 'As SETVARIABLE, where the value is greater than the current one.',
    examples: { 'SETMAXVARIABLE($$Mark, qty)': '15, 60, 60, 60' },
    lowerIn: extreme('SETMAXVARIABLE', 'max'),
  },
  {
    signature: 'SETMINVARIABLE(variable, value)',
    summary: 'As SETVARIABLE, where the value is less than the current one.',
    examples: { 'SETMINVARIABLE($$Mark, qty + 10)': '15, 15, 15, 15' },
    lowerIn: extreme('SETMINVARIABLE', 'min'),
  },
  {
    signature: 'SETCOUNTVARIABLE(variable)',
    summary: 'Adds 1 to a mapping variable, and gives its current value.',
    examples: {
      'SETCOUNTVARIABLE($$Mark)': '16, 17, 18, 19',
      'IIF(qty > 15, SETCOUNTVARIABLE($$Mark))': '0, 16, 0, 17',
    },
    lowerIn: (context, variable) => {
      const column = assign('SETCOUNTVARIABLE', 'count', context, variable, ONE);
      const start = asNumber(variable);
      const counted = windowed('SETCOUNTVARIABLE', context, column, SO_FAR, total);
      return convert(
        add(
          computed([start], start.type, (sql) => `coalesce(${sql}, 0)`),
          '+',
          counted,
        ),
        BIGINT,
      );
    },
  },
];
