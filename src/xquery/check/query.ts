import { mapValues } from '#model/collections.ts';
import type { Field, Fields } from '#model/fields.ts';
import type { FormulaQuery } from '#model/formula.ts';
import type { JsonObject } from '#model/json.ts';
import type { CheckedFormula } from './check.ts';
import type { ValueTarget } from './target.ts';
import { bare, itemOf } from './types.ts';

/** Everything that a function needs to evaluate a formula, except the values of its fields. */
export function queryOf({ text, type, fields, undeclared }: CheckedFormula, { as, label }: ValueTarget): FormulaQuery {
  const types = Object.fromEntries([...fields].map(([name, field]) => [name, bare(field)]));
  return { formula: text, types, as: resultType(type, as), label, ...(undeclared && { undeclared }) };
}

/** The function converts its result to this type, so it is right even if the inferred type is not. */
function resultType(inferred: Field, as: Field): Field {
  if (as.type === 'any' && as.secret === false) return as;
  if (as.type === 'any') return { ...bare(inferred), ...(as.enum && { enum: as.enum }) };
  const vague = (as.type === 'list' && itemOf(as).type === 'any') || (as.type === 'object' && !as.fields);
  return vague && itemOf(as).secret !== false && inferred.type === as.type ? bare(inferred) : withoutDescriptions(as);
}

function withoutDescriptions({ description: _, of, fields, ...rest }: Field): Field {
  const members = Object.entries(fields ?? {}).map(([name, field]) => [name, withoutDescriptions(field)]);
  return {
    ...rest,
    ...(of && { of: withoutDescriptions(of) }),
    ...(fields && { fields: Object.fromEntries(members) }),
  };
}

/** A type as the machine sends it to the function, without the XML details, which are not needed there. */
export function fieldAsJson({ enum: choices, of, fields, xml: _, ...rest }: Field): JsonObject {
  return {
    ...rest,
    ...(choices && { enum: [...choices] }),
    ...(of && { of: fieldAsJson(of) }),
    ...(fields && { fields: fieldsAsJson(fields) }),
  };
}

export function fieldsAsJson(fields: Fields): JsonObject {
  return mapValues(fields, fieldAsJson);
}
