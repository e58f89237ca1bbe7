// Exact arithmetic. DuckDB divides decimals as doubles and lets narrow products overflow, so widths are set here.

import {
  asDecimal,
  BIGINT,
  type ColumnType,
  DOUBLE,
  decimal,
  isWhole,
  MAX_PRECISION,
  NUMBER,
  sqlType,
  widerNumber,
} from '#model/column-types.ts';
import { convert, exactType } from './convert.ts';
import { around, attempted, bind, computed, quoteText, type SqlValue } from './value.ts';

type Formula = (a: string, b: string) => string;

/** The row fails if the result overflows or is undefined. */
function checked(a: SqlValue, operator: string, b: SqlValue, type: ColumnType, formula: Formula): SqlValue {
  const result: Formula = (x, y) => `try((${formula(x, y)})::${sqlType(type)})`;
  const dividing = operator === '/' || operator === '%';
  return attempted(
    [a, b],
    type,
    (x, y) => {
      const value = type.kind === 'double' ? finite(result(x, y)) : result(x, y);
      return dividing ? `CASE WHEN ${y} <> 0 THEN ${value} END` : value;
    },
    (x, y) => {
      const tooLarge = `concat(${x}::DOUBLE, ' ${operator} ', ${y}::DOUBLE, ' is too large')`;
      const byZero = quoteText(b.label ? `${b.label}: division by zero` : 'division by zero');
      return dividing ? `CASE WHEN ${y} = 0 THEN ${byZero} ELSE ${tooLarge} END` : tooLarge;
    },
  );
}

/** SQL for a double, with NULL in place of infinity and NaN. */
export function finite(sql: string): string {
  return bind([sql], (number) => `CASE WHEN isfinite(${number}) THEN ${number} END`);
}

function inDoubles(a: SqlValue, operator: string, b: SqlValue): SqlValue | undefined {
  if (a.type.kind !== 'double' && b.type.kind !== 'double') return undefined;
  return checked(convert(a, DOUBLE), operator, convert(b, DOUBLE), DOUBLE, (x, y) => `${x} ${operator} ${y}`);
}

/** An operation whose result has a known number of digits. If the type holds them all, no row can fail. */
function sized(a: SqlValue, operator: string, b: SqlValue, digits: number, scale: number): SqlValue {
  const [x, y] = [exactType(a), exactType(b)];
  const whole = isWhole(a.type) && isWhole(b.type);
  const type = whole ? BIGINT : decimal(digits, scale, x.loose ?? y.loose);
  const left = whole ? 'BIGINT' : sqlType(decimal(digits, x.scale));
  const right = whole ? 'BIGINT' : sqlType(y);
  const formula: Formula = (p, q) => `${p}::${left} ${operator} ${q}::${right}`;
  if (digits > (whole ? 18 : MAX_PRECISION)) return checked(a, operator, b, type, formula);
  return around([a, b], type, `(${formula(a.sql, b.sql)})::${sqlType(type)}`);
}

export function add(a: SqlValue, operator: '+' | '-', b: SqlValue): SqlValue {
  const [x, y] = [exactType(a), exactType(b)];
  const scale = Math.max(x.scale, y.scale);
  const digits = Math.max(x.precision - x.scale, y.precision - y.scale) + 1 + scale;
  return inDoubles(a, operator, b) ?? sized(a, operator, b, digits, scale);
}

export function multiply(a: SqlValue, b: SqlValue): SqlValue {
  const [x, y] = [exactType(a), exactType(b)];
  const [digits, scale] = [x.precision + y.precision, x.scale + y.scale];
  const doubles = inDoubles(a, '*', b);
  if (doubles) return doubles;
  if (digits <= MAX_PRECISION || scale <= NUMBER.scale) return sized(a, '*', b, digits, scale);
  // Whole parts and fractions are multiplied separately, so that no product needs more than 38 digits.
  return checked(convert(a, NUMBER), '*', convert(b, NUMBER), NUMBER, (p, q) => {
    const fraction = (sql: string): string => `(${sql} % 1)::DECIMAL(19,18)`;
    const least = `(${fraction(p)} * ${fraction(q)})::${sqlType(NUMBER)}`;
    return `trunc(${p}) * ${q} + ${fraction(p)} * trunc(${q}) + ${least}`;
  });
}

/** Divides to 18 decimal places, whatever the operands' types. */
export function divide(a: SqlValue, b: SqlValue): SqlValue {
  const [x, y] = [exactType(a), exactType(b)];
  const doubles = inDoubles(a, '/', b);
  if (doubles) return doubles;
  if (x.precision - x.scale + y.scale + NUMBER.scale <= MAX_PRECISION && x.scale <= NUMBER.scale) {
    const quotient: Formula = (p, q) => `decimal_division(${p}::${sqlType(x)}, ${q}::${sqlType(y)}, ${NUMBER.scale})`;
    return checked(a, '/', b, NUMBER, quotient);
  }
  const common = decimal(MAX_PRECISION, Math.max(x.scale, y.scale));
  return checked(convert(a, common), '/', convert(b, common), NUMBER, longDivision);
}

/**
 * Long division of two decimals of equal scale, nine digits at a time. A divisor too long for that falls back to
 * doubles.
 */
function longDivision(a: string, b: string): string {
  const units = (sql: string): string => `replace(abs(${sql})::VARCHAR, '.', '')::HUGEINT`;
  const nine = '1000000000';
  return bind([units(a), units(b)], (n, d) => {
    const rest = `${n} % ${d} * ${nine}`;
    const digits = `(${n} // ${d} * ${nine} + ${rest} // ${d}) * ${nine} + (${rest} % ${d} * ${nine} + ${d} // 2) // ${d}`;
    const exact = `(sign(${a}) * sign(${b}) * (${digits}))::DECIMAL(38,0) * 1e-18::DECIMAL(18,18)`;
    return `CASE WHEN ${d} < 1e29 THEN ${exact} ELSE (${a}::DOUBLE / ${b}::DOUBLE)::VARCHAR::${sqlType(NUMBER)} END`;
  });
}

/** The result has the sign of `a`. */
export function remainder(a: SqlValue, b: SqlValue): SqlValue {
  const type = widerNumber(a.type, b.type);
  return checked(convert(a, type), '%', convert(b, type), type, (x, y) => `${x} % ${y}`);
}

/** Limits a number to the given decimal places. A decimal's scale shrinks to match. */
export function toPlaces(how: 'round' | 'trunc' | 'ceil' | 'floor', number: SqlValue, places: number): SqlValue {
  const call = (sql: string): string => (places === 0 ? `${how}(${sql})` : `${how}(${sql}, ${places})`);
  if (number.type.kind === 'double') return computed([number], DOUBLE, call);
  const { precision, scale } = asDecimal(number.type);
  if (places >= scale) return number;
  const kept = Math.max(places, 0);
  const wider = sqlType(decimal(precision + 1, scale));
  const type = decimal(precision - scale + 1 + kept, kept);
  return computed([number], type, (sql) => `${call(`${sql}::${wider}`)}::${sqlType(type)}`);
}
