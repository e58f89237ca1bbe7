import { ANY, type Field, listOf } from './fields.ts';
import { isObject, type Json } from './json.ts';
import { matchName } from './names.ts';
import { significantDigits } from './parse-json.ts';
import { SCALARS } from './scalars.ts';
import { isSecretName } from './secrets.ts';
import { LARGEST, SIXTEEN_DIGITS } from './whole-numbers.ts';

// What values mean in a formula. The compiler's machine/library.ts says the same in JSONata.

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

/** No digit before the point is given up, even where that makes 16. A half goes to the even neighbour. */
function shown(number: number): number {
  if (Math.abs(number) < SIXTEEN_DIGITS) return toDigits(number);
  return Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number);
}

/** A fraction keeps 15 significant digits, which is as many as a double always gets right. */
export function toDigits(number: number): number {
  return (Number.isInteger(number) ? number : Number(number.toPrecision(15))) + 0;
}

/** The number that text spells, or null. Past 2^53, where a double would change whole digits, it stays text. */
export function decimalOf(text: string): number | string | null {
  const read = SCALARS.number.read(text) as number | string | undefined;
  if (read === undefined) return null;
  const long = Math.abs(Number(read)) > LARGEST && (!/e/i.test(text) || significantDigits(text).length > 15);
  if (!long) return Number(read);
  return (Number(read) < 0 ? '-' : '') + text.trim().replace(/^[+-]?0+(?=\d)|^[+-]|\.0*$/g, '');
}

/** What an object has under a name, in any letter case. Of a list, it is what all its items have, in one list. */
export function memberOf(value: Json, name: string): Json {
  if (Array.isArray(value)) return value.flatMap((item) => memberOf(item, name) ?? []);
  if (!isObject(value)) return null;
  const key = Object.hasOwn(value, name) ? name : matchName(name, Object.keys(value));
  return key === undefined ? null : (value[key] ?? null);
}

/** The type of `memberOf`, or nothing where the shape is known and lacks that name. */
export function memberType({ type, of = ANY, fields, secret }: Field, name: string): Field | undefined {
  if (type === 'list') {
    const member = memberType(of, name);
    return member && (member.type === 'list' ? member : listOf(member.type === 'any' && !member.secret ? ANY : member));
  }
  if (type === 'any' || (type === 'object' && !fields)) {
    return secret ? { ...ANY, secret: secret === 'within' && isSecretName(name) ? 'inferred' : secret } : ANY;
  }
  const key = fields && matchName(name, Object.keys(fields));
  return key === undefined ? undefined : fields?.[key];
}
