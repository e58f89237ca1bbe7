import { FaultError } from '#model/fault.ts';
import { ANY, type Field, initialValue, type TypeName } from '#model/fields.ts';
import { isObject, type Json } from '#model/json.ts';
import { SCALARS, type ScalarType } from '#model/scalars.ts';
import { decimalOf, jsonOf, memberOf, textOf } from '../values.ts';

/** Converts `value` to the type `to`, or throws `Formula.Failed`. The compiler's `convert` does the same. */
export function convertValue(value: Json, to: Field, label: string): Json {
  const converted = convertType(value, to, label);
  if (converted === null || !to.enum || to.enum.some((each) => jsonOf(each) === jsonOf(converted))) return converted;
  throw conversionFault(converted, choicesOf(to.enum), label);
}

function convertType(given: Json, to: Field, label: string): Json {
  if (to.type === 'any') return given;
  if (to.type === 'list') return [given ?? []].flat().map((item) => convertValue(item, to.of ?? ANY, label));
  const value = Array.isArray(given) && given.length <= 1 ? (given[0] ?? null) : given;
  if (value === null) return null;
  if (to.type === 'object') {
    if (!isObject(value)) throw conversionFault(value, wanted(to.type), label);
    const members = Object.entries(to.fields ?? {}).map(([name, field]) => [
      name,
      convertValue(memberOf(value, name) ?? initialValue(field), field, `${label}.${name}`),
    ]);
    return to.fields ? Object.fromEntries(members) : value;
  }
  // A list of rows must not be accepted as text just because it happens to have one row.
  if (to.type === 'text' && isObject(given)) return textOf(given);
  const converted = typeof value === 'object' ? undefined : convertScalar(value, to.type);
  if (converted === undefined) throw conversionFault(given, wanted(to.type), label);
  return converted;
}

function convertScalar(value: string | number | boolean, to: ScalarType): Json | undefined {
  if (to === 'text') return textOf(value);
  if (typeof value === 'number' && (to === 'number' || (to === 'integer' && Number.isInteger(value)))) return value;
  const text = textOf(value).trim();
  if (text === '') return null;
  if (to === 'number') return decimalOf(text) ?? undefined;
  if (to !== 'date') return SCALARS[to].read(text);
  const moment = SCALARS.datetime.read(text.replace(/^(.{10})(Z|[+-]\d\d:\d\d)$/, '$1'));
  return typeof moment === 'string' ? moment.slice(0, 10) : undefined;
}

/** Completes "should be …". */
export function wanted(type: Exclude<TypeName, 'list' | 'any'>): string {
  return type === 'object' ? 'an object' : SCALARS[type].wanted;
}

export const choicesOf = (choices: readonly Json[]): string => `one of ${choices.map(jsonOf).join(', ')}`;

function conversionFault(value: Json, should: string, label: string): FaultError {
  const shown = Array.isArray(value) ? `a list of ${value.length}` : [...jsonOf(value)].slice(0, 60).join('');
  return new FaultError('Formula.Failed', `${label} should be ${should}, not ${shown}.`);
}
