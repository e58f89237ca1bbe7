import { mapValues } from '#model/collections.ts';
import type { Field, Fields } from '#model/fields.ts';
import type { Members, Written } from './asset.ts';
import { withheldInNote, withoutCredentials } from './credentials.ts';

/** Undefined for no entries, so that the key is left out. */
export function mapOf<Value>(entries: readonly (readonly [string, Value])[]): Record<string, Value> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A description as it can be written: without control characters or credentials, and undefined if it is blank. */
export function descriptionOf(text: unknown): string | undefined {
  if (typeof text !== 'string') return undefined;
  const printable = text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\n\t]/gu, '');
  return withheldInNote(withoutCredentials(printable.trim())) || undefined;
}

/** As a definition has them. Undefined if there are none. */
export function writtenFields(members: Members): Written | undefined {
  return mapOf(Object.values(members).map(({ name, field }) => [name, writtenField(field)]));
}

/** Uses the short form if the field has only a type. */
export function writtenField(field: Field): Written | string {
  const long = longForm(field);
  return Object.keys(long).length === 1 ? field.type : long;
}

export function longForm({ type, fields, of, ...rest }: Field): Written {
  return { type, ...rest, ...(fields && { fields: shortened(fields) }), ...(of && { of: writtenField(of) }) };
}

function shortened(fields: Fields): Written {
  return mapValues(fields, (field) => writtenField(field));
}
