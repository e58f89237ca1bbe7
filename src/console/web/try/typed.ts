import type { Field, Fields } from '#model/fields.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { parseJson } from '#model/parse-json.ts';

/** The text in each box of a form, by the path of its field: `order.id`. */
export type Typed = Readonly<Record<string, string>>;

/** A list of plain values is typed one to a line. */
export function takesLines({ type, of }: Field): boolean {
  return type === 'list' && of !== undefined && !takesJson(of) && of.type !== 'any';
}

export function takesJson({ type }: Field): boolean {
  return type === 'list' || type === 'object';
}

/** For the server to fit to the fields. A box that is left empty is unset. */
export function valuesOf(fields: Fields, typed: Typed, prefix = ''): JsonObject {
  const entries = Object.entries(fields).flatMap(([name, field]): [string, Json][] => {
    if (field.fields) {
      const inner = valuesOf(field.fields, typed, `${prefix}${name}.`);
      return Object.keys(inner).length > 0 ? [[name, inner]] : [];
    }
    const text = own(typed, prefix + name);
    return text ? [[name, typedValue(field, text)]] : [];
  });
  return Object.fromEntries(entries);
}

function typedValue(field: Field, text: string): Json {
  if (takesLines(field)) return text.split('\n').filter(Boolean);
  if (field.type !== 'any' || !/^\s*[[{]/.test(text)) return text;
  try {
    return parseJson(text);
  } catch {
    // Text may begin with a bracket too.
    return text;
  }
}

export function typedOf(fields: Fields, values: JsonObject, prefix = ''): Typed {
  const entries = Object.entries(fields).flatMap(([name, field]): [string, string][] => {
    const value = own(values, name) ?? null;
    if (value === null) return [];
    if (field.fields) return Object.entries(typedOf(field.fields, value as JsonObject, `${prefix}${name}.`));
    return [[prefix + name, textOf(field, value)]];
  });
  return Object.fromEntries(entries);
}

export function textOf(field: Field, value: Json): string {
  if (takesLines(field) && Array.isArray(value)) return value.join('\n');
  return typeof value === 'string' ? value : JSON.stringify(value);
}
