import { useState } from 'react';
import { mapValues } from '#model/collections.ts';
import type { Field, Fields } from '#model/fields.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { parseJson } from '#model/parse-json.ts';
import { holdsSecret } from '#model/secret-fields.ts';

/** The text in each box of a form, by the path of its field: `order.id`. */
export type FormText = Readonly<Record<string, string>>;

/** A list of plain values is typed one to a line. */
export function takesLines({ type, of }: Field): boolean {
  return type === 'list' && of !== undefined && !takesJson(of) && of.type !== 'any';
}

export function takesJson({ type }: Field): boolean {
  return type === 'list' || type === 'object';
}

/** The values for the server to validate. An empty box is unset. */
export function formValues(fields: Fields, typed: FormText, prefix = ''): JsonObject {
  const entries = Object.entries(fields).flatMap(([name, field]): [string, Json][] => {
    if (field.fields) {
      const inner = formValues(field.fields, typed, `${prefix}${name}.`);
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

export function formTextOf(fields: Fields, values: JsonObject, prefix = ''): FormText {
  const entries = Object.entries(fields).flatMap(([name, field]): [string, string][] => {
    const value = own(values, name) ?? null;
    if (value === null) return [];
    if (field.fields) return Object.entries(formTextOf(field.fields, value as JsonObject, `${prefix}${name}.`));
    return [[prefix + name, boxText(field, value)]];
  });
  return Object.fromEntries(entries);
}

export function boxText(field: Field, value: Json): string {
  if (takesLines(field) && Array.isArray(value)) return value.join('\n');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** The fields inside an object. All of a secret object's are secret. */
export function innerFields({ fields = {}, secret }: Field): Fields {
  return secret ? mapValues(fields, (field) => ({ ...field, secret })) : fields;
}

/** Only the boxes of declared fields that hold no secret. */
export function withoutSecrets(fields: Fields, typed: FormText, prefix = ''): FormText {
  const entries = Object.entries(fields).flatMap(([name, field]): [string, string][] => {
    const path = prefix + name;
    if (field.fields) return Object.entries(withoutSecrets(innerFields(field), typed, `${path}.`));
    const text = own(typed, path);
    return text === undefined || holdsSecret(field) ? [] : [[path, text]];
  });
  return Object.fromEntries(entries);
}

/**
 * A form's text, which lasts as long as the browser's tab so that it survives a visit to the run's page.
 * The browser writes session storage to disk, so secrets are left out.
 */
export function useFormText(form: string, fields: Fields, first: FormText = {}): [FormText, (typed: FormText) => void] {
  const key = `stepgate.typed.${form}`;
  const [typed, setTyped] = useState<FormText>(() => JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? first);
  const change = (next: FormText): void => {
    setTyped(next);
    sessionStorage.setItem(key, JSON.stringify(withoutSecrets(fields, next)));
  };
  return [typed, change];
}
