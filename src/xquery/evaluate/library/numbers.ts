import { messageOf } from '#model/fault.ts';
import { convertValue } from '../../syntax/convert.ts';
import { decimalOf, TOO_LONG, toDigits } from '../../values.ts';
import type { Evaluation, Library } from '../evaluation.ts';
import { failure, type Item, Temporal } from '../items.ts';
import { ARITHMETIC, halfToEven, held, round } from './arithmetic.ts';
import { calculateTemporal } from './temporals.ts';

function calculate(operator: string, left: readonly Item[], right: readonly Item[], evaluation: Evaluation): Item[] {
  if ([...left, ...right].some((item) => item instanceof Temporal))
    return calculateTemporal(operator, left, right, evaluation);
  if ([evaluation.decimal(left), evaluation.decimal(right)].includes(null)) return [];
  const operand = (items: readonly Item[]): number => held(Number(evaluation.number(items)));
  return [ARITHMETIC[operator]?.(operand(left), operand(right)) ?? NaN];
}

/** Blank text counts as unset. */
const terms = (values: readonly Item[]): Item[] =>
  values.filter((value) => typeof value !== 'string' || value.trim() !== '');

function total([first, ...rest]: readonly Item[], evaluation: Evaluation): Item[] {
  if (first === undefined) return [];
  const start = first instanceof Temporal ? [first] : calculate('+', [first], [0], evaluation);
  return rest.reduce((sum: Item[], each) => calculate('+', sum, [each], evaluation), start);
}

/** What is not a number is NaN, and one that is too long for a double stays text. */
function lenient([value]: readonly Item[]): number | string {
  if (typeof value === 'string') return decimalOf(value) ?? NaN;
  return typeof value === 'number' || typeof value === 'boolean' ? Number(value) : NaN;
}

/** Informatica's conversion: the number that text begins with, or else 0, passed through `change`. */
function leading(text: string, change: (size: number) => number): number | string | null {
  if (text === '') return null;
  const written = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?/i.exec(text)?.[0] ?? '0';
  const number = decimalOf(written) ?? NaN;
  if (typeof number === 'number') return Math.sign(number) * change(Math.abs(number)) + 0;
  if (/[.e]/i.test(number)) throw failure('FOAR0002', number + TOO_LONG.text);
  return number;
}

/** `**` may be wrong in its last digit, so an integer power is computed with integers. */
function power(base: number, exponent: number): number {
  const near = held(base ** exponent);
  const isWhole = Number.isInteger(base) && Number.isInteger(exponent) && exponent > 0 && Math.abs(base) > 1;
  return isWhole ? held(Number(BigInt(base) ** BigInt(exponent))) : toDigits(near);
}

function cast(name: string, type: 'integer' | 'number' | 'boolean'): Library {
  return {
    [name](values: Item[]) {
      const value = this.json(values);
      if (typeof value === 'number' || typeof value === 'boolean') {
        return type === 'boolean' ? Boolean(value) : type === 'integer' ? Math.trunc(Number(value)) + 0 : Number(value);
      }
      try {
        return convertValue(value, { type }, `The argument of ${name}`) as string | number | boolean | null;
      } catch (error) {
        throw failure('FORG0001', messageOf(error));
      }
    },
  };
}

const operator = (name: string): Library => ({
  [name](left: Item[], right: Item[]) {
    return calculate(name, left, right, this);
  },
});

const math = (name: 'sqrt' | 'exp' | 'log' | 'log10' | 'sin' | 'cos' | 'tan'): Library => ({
  [`math:${name}`]: (number: number) => toDigits(Math[name](number)),
});

export const NUMBERS: Library = {
  ...Object.assign(
    {},
    ...Object.keys(ARITHMETIC).map(operator),
    ...(['sqrt', 'exp', 'log', 'log10', 'sin', 'cos', 'tan'] as const).map(math),
    ...['xs:integer', 'xs:int', 'xs:long', 'xs:short'].map((name) => cast(name, 'integer')),
    ...['xs:decimal', 'xs:double', 'xs:float'].map((name) => cast(name, 'number')),
    cast('xs:boolean', 'boolean'),
  ),
  number: lenient,
  abs: (number: number) => Math.abs(held(number)),
  floor: (number: number) => Math.floor(held(number)),
  ceiling: (number: number) => Math.ceil(held(number)) + 0,
  round: (number: number, places?: number) => round(held(number), places),
  'round-half-to-even': (number: number, places?: number) => halfToEven(held(number), places),
  'math:exp10': (exponent: number) => power(10, exponent),
  'math:pow': power,
  'math:pi': () => toDigits(Math.PI),
  'util:random': () => toDigits(Math.random()),
  'util:safeNumber': (values: Item[]) => lenient(values) || 0,
  'util:toDecimal': (text: string, places?: number) =>
    leading(text, (size) => (places === undefined ? size : round(size, places))),
  'util:toInteger': (text: string, truncate = false) => leading(text, truncate ? Math.trunc : round),
  sum(values: Item[], zero: Item[] = [0]) {
    const sum = total(terms(values), this);
    return sum.length > 0 ? sum : zero;
  },
  avg(values: Item[]) {
    const set = terms(values);
    return calculate('div', total(set, this), [set.length], this);
  },
  'format-integer'(number: number, picture: string) {
    return this.pictures.integer(held(number), picture);
  },
  'format-number'(number: number, picture: string) {
    return this.pictures.number(number, picture);
  },
};
