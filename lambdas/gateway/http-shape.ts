import { mapValues } from '#model/collections.ts';
import type { Json, JsonObject } from '#model/json.ts';
import type { HttpShape } from '#model/manifest.ts';
import { own } from '#model/names.ts';

/** Fields, or their values, under the names that REST callers know them by. */
export function underCallersNames<T>(members: Readonly<Record<string, T>>, shape: HttpShape = {}): Record<string, T> {
  const { names = {} } = shape;
  return Object.fromEntries(Object.entries(members).map(([name, value]) => [own(names, name) ?? name, value]));
}

/** The input field that a caller means by a name. */
export function ownName(given: string, inputs: readonly string[], { names = {} }: HttpShape = {}): string {
  return inputs.find((name) => own(names, name)?.toLowerCase() === given.toLowerCase()) ?? given;
}

/** The body of a REST answer. */
export function answerBody(output: JsonObject, shape: HttpShape = {}): Json {
  const { response, nullIfEmpty = [] } = shape;
  const isBlank = (value: Json): boolean =>
    Array.isArray(value)
      ? value.length === 0 && nullIfEmpty.includes('list')
      : value === '' && nullIfEmpty.includes('text');
  const values = mapValues(output, (value) => (isBlank(value) ? null : value));
  return response === undefined ? underCallersNames(values, shape) : (own(values, response) ?? null);
}
