import { BOOLEAN, isNumeric, isTemporal, TEXT } from '#model/column-types.ts';
import { FormulaError } from '#model/formula-error.ts';
import { add, divide, multiply, remainder } from './arithmetic.ts';
import { asCondition, asNumber, asText, coerce, comparedType } from './coerce.ts';
import { ordersDiffer, unlessAmbiguous } from './text-order.ts';
import { around, choose, computed, FALSE, literal, NULL, type SqlValue, share, TRUE, ZERO } from './value.ts';

export function unary(operator: string, operand: SqlValue): SqlValue {
  if (operator === 'NOT') return computed([asCondition(operand)], BOOLEAN, (condition) => `NOT ${condition}`);
  const number = arithmetical(operand);
  if (operator === '+') return number;
  if (number.constant && isNumeric(operand.type)) return literal(`-${number.constant}`.replace('--', ''), number.type);
  return { ...add(ZERO, '-', number), deferred: operand.deferred };
}

export function operation(operator: string, operands: readonly SqlValue[]): SqlValue {
  if (operator === '||') return concatenate(operands);
  if (operator === 'AND' || operator === 'OR') return connect(operator, operands.map(asCondition));
  const [a, b] = operands as [SqlValue, SqlValue];
  if (operator === '+' || operator === '-') return add(arithmetical(a), operator, arithmetical(b));
  const calculate = { '*': multiply, '/': divide, '%': remainder }[operator];
  return calculate ? calculate(arithmetical(a), arithmetical(b)) : compare(a, operator.replace(/[!^]=/, '<>'), b);
}

function arithmetical(value: SqlValue): SqlValue {
  if (!isTemporal(value.type)) return asNumber(value);
  throw new FormulaError('type', 'Dates take no arithmetic. Use ADD_TO_DATE or DATE_DIFF.', value.span);
}

/** NULLs are skipped. The result is NULL only if all operands are. */
export function concatenate(operands: readonly SqlValue[]): SqlValue {
  const texts = operands.map(asText);
  if (texts.every(({ constant }) => typeof constant === 'string')) {
    return literal(texts.map(({ constant }) => constant).join(''), TEXT);
  }
  const joined = texts.some(({ constant }) => typeof constant === 'string')
    ? around(texts, TEXT, `concat(${texts.map(({ sql }) => sql).join(', ')})`)
    : computed(texts, TEXT, (...all) => `CASE WHEN coalesce(${all}) IS NOT NULL THEN concat(${all}) END`);
  return { ...joined, deferred: operands.every(({ constant, deferred }) => deferred || constant !== undefined) };
}

export function compare(a: SqlValue, operator: string, b: SqlValue): SqlValue {
  const tested = a.sql === NULL.sql ? b : b.sql === NULL.sql ? a : undefined;
  if (tested && (operator === '=' || operator === '<>')) {
    return around([tested], BOOLEAN, `(${tested.sql} IS ${operator === '=' ? '' : 'NOT '}NULL)`);
  }
  const type = comparedType([a, b]);
  const [x, y] = [coerce(a, type), coerce(b, type)];
  const result = around([x, y], BOOLEAN, `(${x.sql} ${operator} ${y.sql})`);
  const ordersText = type.kind === 'text' && /^[<>]=?$/.test(operator);
  return ordersText
    ? unlessAmbiguous([a, b], () => ordersDiffer({ ...x, type: a.type }, operator, { ...y, type: b.type }), result)
    : result;
}

/** Whether an operand of AND or OR fails to short-circuit, so that the next one is evaluated. */
export function leavesOpen(operator: 'AND' | 'OR', condition: SqlValue): SqlValue {
  return around([condition], BOOLEAN, `(${condition.sql} IS DISTINCT FROM ${operator === 'OR'})`);
}

/** Short-circuits from left to right, so `IS_NUMBER(x) AND x > 0` never fails. */
export function connect(operator: 'AND' | 'OR', conditions: readonly SqlValue[]): SqlValue {
  const eager = (all: readonly SqlValue[]): SqlValue =>
    around(all, BOOLEAN, `(${all.map(({ sql }) => sql).join(` ${operator} `)})`);
  if (conditions.slice(1).every(({ failure }) => !failure)) return eager(conditions);
  // Halving keeps the SQL shallow, however long the chain is.
  const half = Math.ceil(conditions.length / 2);
  const later = connect(operator, conditions.slice(half));
  return share(connect(operator, conditions.slice(0, half)), (earlier) =>
    choose([[leavesOpen(operator, earlier), eager([earlier, later])]], operator === 'OR' ? TRUE : FALSE),
  );
}
