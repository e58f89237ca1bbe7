import type { Field, Fields } from '#model/fields.ts';
import { requireInput } from '#model/input.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { matchName } from '#model/names.ts';

/** `$input`: the arguments under their declared names and types. */
export function actionInput(fields: Fields, given: JsonObject): JsonObject {
  const fitted = Object.entries(requireInput('the action', fields, given));
  return Object.fromEntries(
    fitted.map(([name, value]) => [name, asGiven(value, givenUnder(given, name), fields[name])]),
  );
}

/** Validation fills in an object's missing members. Sent in a PATCH, those nulls and empty lists would erase data. */
function asGiven(fitted: Json, given: Json | undefined, field: Field | undefined): Json {
  if (Array.isArray(fitted) && field?.of) {
    return fitted.map((item, index) => asGiven(item, Array.isArray(given) ? given[index] : given, field.of));
  }
  const fields = field?.fields;
  if (!fields || !isObject(fitted) || !isObject(given)) return fitted;
  return Object.fromEntries(
    Object.entries(fitted).flatMap(([name, value]) => {
      const member = givenUnder(given, name);
      if (member === undefined && fields[name]?.default === undefined) return [];
      return [[name, asGiven(value, member, fields[name])]];
    }),
  );
}

/** In any letter case. Unlike a formula, it tells a member that is absent from one that is null. */
export function givenUnder(object: JsonObject, name: string): Json | undefined {
  const key = matchName(name, Object.keys(object));
  return key === undefined ? undefined : object[key];
}
