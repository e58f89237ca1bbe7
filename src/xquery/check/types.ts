import { mapValues } from '#model/collections.ts';
import { ANY, type Field, listOf } from '#model/fields.ts';
import type { Json } from '#model/json.ts';
import { own } from '#model/names.ts';

/** The type of `()`. It differs from `any` only by object identity. */
export const NOTHING: Field = { type: 'any' };
export const NUMBER: Field = { type: 'number' };

export const isNumeric = ({ type }: Field): boolean => type === 'integer' || type === 'number';
export const isDateType = ({ type }: Field): boolean => type === 'date' || type === 'datetime';

/** Whether a value of this type may be a list. */
export const mayBeList = (field: Field): boolean =>
  field.type === 'list' || (field.type === 'any' && field !== NOTHING);

/** The type of one item of the sequence that a value is. */
export const itemOf = (field: Field): Field => (field.type === 'list' ? (field.of ?? ANY) : field);

/** The type of `[1]`. Where there is no such item it is null, which no list is. */
export const pickedFrom = (field: Field): Field => (itemOf(field).type === 'list' ? ANY : itemOf(field));

/** Whether every value of `from` is a value of `to` without conversion. */
export function fits(from: Field, to: Field): boolean {
  if (to.enum && !from.enum?.every((choice) => to.enum?.includes(choice))) return false;
  if (to.type === 'any') return true;
  if (from === NOTHING) return to.type !== 'list';
  if (to.type === 'list') return from.type === 'list' && fits(itemOf(from), itemOf(to));
  if (to.type === 'object' && to.fields) {
    const given = from.fields ?? {};
    const wanted = Object.entries(to.fields);
    const fitting = ([name, field]: [string, Field]): boolean => {
      const member = own(given, name);
      return member !== undefined && fits(member, field) && member.default === field.default;
    };
    return from.fields !== undefined && Object.keys(given).length === wanted.length && wanted.every(fitting);
  }
  if (to.type === 'text') return from.type === 'text' || isDateType(from);
  return from.type === to.type || (from.type === 'integer' && to.type === 'number');
}

/** The type of a value that is of one of these types. */
export function either(types: readonly Field[]): Field {
  const [first, ...rest] = types.filter((type) => type !== NOTHING).map(bare);
  return first ? rest.reduce(merge, first) : NOTHING;
}

function merge(a: Field, b: Field): Field {
  if (a.type !== b.type) return isNumeric(a) && isNumeric(b) ? NUMBER : ANY;
  if (a.type === 'list') return listOf(merge(itemOf(a), itemOf(b)));
  return JSON.stringify(a) === JSON.stringify(b) ? a : { type: a.type };
}

/** A type without what only a declaration needs. */
export function bare(field: Field): Field {
  const { type, of, fields, secret } = field;
  if (fields) return { type, fields: mapValues(fields, bare) };
  return of ? { type, of: bare(of) } : { type, ...(secret && { secret }) };
}

/** Whether it contains dates at any depth. They are strings in JSON, so only the type identifies them. */
export function holdsDates(field: Field): boolean {
  return isDateType(field) || [field.of ?? [], Object.values(field.fields ?? {})].flat().some(holdsDates);
}

export function typeOfValue(value: Json): Field {
  if (value === null) return NOTHING;
  if (Array.isArray(value)) return value.length > 0 ? listOf(bare(either(value.map(typeOfValue)))) : { type: 'list' };
  if (typeof value === 'number') return { type: Number.isInteger(value) ? 'integer' : 'number' };
  return { type: typeof value === 'string' ? 'text' : typeof value === 'boolean' ? 'boolean' : 'object' };
}
