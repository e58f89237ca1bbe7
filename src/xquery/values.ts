import { isObject, type Json } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import { significantDigits } from '#model/parse-json.ts';
import { SCALARS } from '#model/scalars.ts';

// The semantics of values in formulas. jsonata/library.ts implements the same in JSONata.

/** A double holds every integer up to here. Arithmetic refuses larger operands and results. */
export const MAX_WHOLE_NUMBER = Number.MAX_SAFE_INTEGER;

/** From here on, 15 significant digits do not cover a number's integer part. */
export const SIXTEEN_DIGITS = 1e15;

/** The reasons of the faults that are raised where a whole number would be rounded. */
export const TOO_LONG = {
  /** Follows the number. */
  text: ' has too many digits to compute with.',
  number: 'A number past 9,007,199,254,740,991 has too many digits to compute with.',
  fraction: 'The result has too many digits for a fraction, which keeps 15. To divide whole numbers, use idiv.',
} as const;

/** A value within text: nothing if it is unset, an object as JSON, and a list's items with spaces between them. */
export function textOf(value: Json): string {
  if (value === null) return '';
  if (Array.isArray(value)) return value.map(textOf).join(' ');
  if (isObject(value)) return jsonOf(value);
  return String(typeof value === 'number' ? shown(value) : value);
}

export function jsonOf(value: Json): string {
  return JSON.stringify(value, (_, each: Json) => (typeof each === 'number' ? shown(each) : each));
}

/** Rounds for display, half to even. Integer digits are never dropped, even if there are 16. */
function shown(number: number): number {
  if (Math.abs(number) < SIXTEEN_DIGITS) return toDigits(number);
  return Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number);
}

/** A fraction keeps 15 significant digits, which is as many as a double always gets right. */
export function toDigits(number: number): number {
  return (Number.isInteger(number) ? number : Number(number.toPrecision(15))) + 0;
}

/** The number that text parses as, or null. Past 2^53, where a double would change whole digits, it stays text. */
export function decimalOf(text: string): number | string | null {
  const read = SCALARS.number.read(text) as number | string | undefined;
  if (read === undefined) return null;
  const long = Math.abs(Number(read)) > MAX_WHOLE_NUMBER && (!/e/i.test(text) || significantDigits(text).length > 15);
  if (!long) return Number(read);
  return (Number(read) < 0 ? '-' : '') + text.trim().replace(/^[+-]?0+(?=\d)|^[+-]|\.0*$/g, '');
}

/** An object's member, matched case-insensitively. For a list, that member of all its items, as one list. */
export function memberOf(value: Json, name: string): Json {
  if (Array.isArray(value)) return value.flatMap((item) => memberOf(item, name) ?? []);
  if (!isObject(value)) return null;
  const key = Object.hasOwn(value, name) ? name : matchName(name, Object.keys(value));
  return key === undefined ? null : (value[key] ?? null);
}

/** Compares two numbers that round to the same double. Negative if `a` is less. */
export function orderOfClose(a: string, b: string): number {
  const [x, y] = [significantDigits(a), significantDigits(b)];
  // 999… and 1000… are the only such pair whose points are in different places.
  const turned = ['19', '91'].includes(x.charAt(0) + y.charAt(0)) !== Number(a) < 0;
  return x === y ? 0 : x < y === turned ? 1 : -1;
}
