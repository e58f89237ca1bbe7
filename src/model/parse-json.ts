import type { Json } from './json.ts';
import { MAX_DATA_DEPTH, nestsTooDeep } from './json.ts';

/** A double holds every number of up to 15 digits whose exponent has at most two. */
const MAYBE_INEXACT = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;
const QUOTE_ESCAPE_OR_NUMBER = /"|\\.|-?\d[\d.eE+-]{4,}/g;

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** `JSON.parse`, with its errors, except that a number that a double cannot hold becomes text, digit for digit. */
export function parseJson(text: string): Json {
  const plain: Json = JSON.parse(text);
  if (text.length > 2 * MAX_DATA_DEPTH && nestsTooDeep(plain))
    throw new SyntaxError(`It nests more than ${MAX_DATA_DEPTH} deep`);
  const quoted = quoteInexactNumbers(text);
  return quoted.length === text.length ? plain : JSON.parse(quoted);
}

/** Valid JSON with quotes around the numbers that a double would change, but for those that match `exempt`. */
export function quoteInexactNumbers(json: string, exempt?: RegExp): string {
  if (!MAYBE_INEXACT.test(json)) return json;
  let inString = false;
  return json.replace(QUOTE_ESCAPE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    const stays = inString || token === '"' || exempt?.test(token) || typeof exactNumber(token) === 'number';
    return stays ? token : `"${token}"`;
  });
}

/** The number that `digits` represent if a double holds it, and else the digits themselves. */
export function exactNumber(digits: string): number | string {
  const number = Number(digits);
  // Past 2^53 a double holds only some integers. Keep all of those as text, so that similar ids get the same type.
  const held = /^[+-]?\d+$/.test(digits)
    ? Number.isSafeInteger(number)
    : Number.isFinite(number) && significantDigits(String(number)) === significantDigits(digits);
  return held ? number : digits;
}

/** The digits of a number without its sign, point and exponent, and without the zeros around them. */
export function significantDigits(digits: string): string {
  return /[1-9](\d*[1-9])?/.exec(digits.replace(/[eE].*|\./g, ''))?.[0] ?? '';
}
