import { ANY, type Field } from '#model/fields.ts';
import { isObject, type Json, plainText } from '#model/json.ts';
import { own } from '#model/names.ts';
import { exactNumber, JSON_NUMBER } from '#model/parse-json.ts';
import type { Nulls } from '#model/service.ts';

/** `JSON.stringify`, except that a number which travelled as text is a number again where its field says it is one. */
export function typedJson(value: Json, field: Field = ANY, nulls: Nulls = 'send'): string {
  if (Array.isArray(value)) return `[${value.map((item) => typedJson(item, field.of, nulls)).join()}]`;
  if (isObject(value)) {
    const members = Object.entries(value).flatMap(([key, member]) => {
      const declared = own(field.fields ?? {}, key);
      return isOmitted(member, declared, nulls) ? [] : `${JSON.stringify(key)}:${typedJson(member, declared, nulls)}`;
    });
    return `{${members.join()}}`;
  }
  const numeric = field.type === 'integer' || field.type === 'number';
  const long = numeric && typeof value === 'string' && JSON_NUMBER.test(value) && exactNumber(value) === value;
  return long ? value : JSON.stringify(value);
}

/** A list field that is unset holds an empty list. */
function isOmitted(member: Json, field: Field | undefined, nulls: Nulls): boolean {
  if (!Array.isArray(member)) return member === null && nulls !== 'send';
  return nulls === 'omit-empty' && member.length === 0 && field?.type === 'list' && !field.required;
}

/** `plainText`, with the JSON of a list or an object written by its field. */
export function typedText(value: Json, field: Field): string {
  return typeof value === 'object' && value !== null ? typedJson(value, field) : plainText(value);
}
