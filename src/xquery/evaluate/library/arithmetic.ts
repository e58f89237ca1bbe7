import { MAX_WHOLE_NUMBER, SIXTEEN_DIGITS, TOO_LONG, toDigits } from '../../values.ts';
import { failure } from '../items.ts';

/** Returns the number, or fails if its integer digits may be inexact. */
export function held(number: number): number {
  if (Math.abs(number) > MAX_WHOLE_NUMBER) throw failure('FOAR0002', TOO_LONG.number);
  return number;
}

/** Shifts the decimal point textually, since multiplying would add a rounding error. */
function shift(number: number, places: number): number {
  const [digits, exponent = 0] = String(number).split('e');
  return Number(`${digits}e${Number(exponent) + places}`);
}

const areWhole = (...numbers: number[]): boolean => numbers.every(Number.isInteger);

const nearest = (number: number): number => (areWhole(number) ? number : Math.floor(number + 0.5));

/** Rounds to tens, hundreds and so on, using the remainder, since a quotient would already be rounded. */
function toMultiple(number: number, unit: number, halves: 'up' | 'even'): number {
  const rest = number % unit;
  const towardZero = Math.round(number - rest);
  const away = halves === 'up' ? number > 0 : towardZero % (2 * unit) !== 0;
  const past = Math.abs(rest) - unit / 2;
  return held(towardZero + (past > 0 || (past === 0 && away) ? Math.sign(number) * unit : 0));
}

export function halfToEven(number: number, places = 0): number {
  if (places < 0) return toMultiple(number, shift(1, -places), 'even');
  if (!Number.isFinite(number) || areWhole(number)) return number;
  const shifted = shift(number, places);
  const rounded = Math.round(shifted);
  return shift(rounded - shifted === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded, -places) + 0;
}

export function round(number: number, places = 0): number {
  if (places < 0) return toMultiple(number, shift(1, -places), 'up');
  if (!Number.isFinite(number) || areWhole(number)) return number;
  return places === 0 ? nearest(number) : nearest(toDigits(number * 10 ** places)) / 10 ** places;
}

/** The larger number of decimal places of the two. Undefined if their digits do not show it. */
function placesOf(a: number, b: number): number | undefined {
  const texts = [a, b].map((number) => String(Number(number.toPrecision(15))));
  if (!Number.isFinite(a + b) || texts.join().includes('e') || areWhole(a, b)) return undefined;
  return Math.max(...texts.map((text) => text.split('.')[1]?.length ?? 0));
}

/** The result of an operation on `a` and `b`: exact if they are integers, and otherwise to 15 digits. */
function requireExact(result: number, a: number, b: number): number {
  if (!areWhole(a, b) && Math.abs(result) >= SIXTEEN_DIGITS) throw failure('FOAR0002', TOO_LONG.fraction);
  return toDigits(held(result));
}

/** A sum has no more decimal places than its terms. So 1000.1 - 1000 is 0.1, which 15 digits alone would not give. */
function add(a: number, b: number): number {
  const places = placesOf(a, b);
  return requireExact(places === undefined ? a + b : halfToEven(a + b, places), a, b);
}

function divisor(number: number): number {
  if (number === 0) throw failure('FOAR0001', 'Division by zero.');
  return number;
}

/** A quotient must not look like an integer just because its fraction was rounded away. */
function divide(a: number, b: number): number {
  const quotient = requireExact(a / divisor(b), a, b);
  if (areWhole(a, b, quotient) && a % b !== 0) throw failure('FOAR0002', TOO_LONG.fraction);
  return quotient;
}

function remainder(a: number, b: number): number {
  const places = placesOf(a, divisor(b)) ?? 0;
  return toDigits(shift(held(shift(toDigits(a), places)) % shift(toDigits(b), places), -places));
}

/** The operands must have passed `held`. */
export const ARITHMETIC: Readonly<Record<string, (a: number, b: number) => number>> = {
  '+': add,
  '-': (a, b) => add(a, -b),
  '*': (a, b) => requireExact(a * b, a, b),
  div: divide,
  idiv: (a, b) => (areWhole(a, b) ? (a - (a % divisor(b))) / b : Math.trunc(divide(a, b))) + 0,
  mod: remainder,
};
