import { ANY } from '#model/fields.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { mapScalars } from '#model/secret-fields.ts';
import { isSecretRef } from '#model/secrets.ts';
import type { ServiceAction, ServiceFormula } from '#model/service.ts';
import { evaluatePortable, type FormulaSettings } from '#xquery/evaluate/portable.ts';
import { actionInput } from './input.ts';
import type { CallContext } from './send.ts';

export type Evaluate = (computed: ServiceFormula) => Promise<Json>;

/** One call's formulas, given what is known by now besides `$input` and `$connection`. */
export type ActionScope = (known: { readonly page?: Json; readonly response?: JsonObject }) => Evaluate;

export async function scopeOf(
  action: ServiceAction,
  given: JsonObject,
  { spec, secrecy }: CallContext,
  platform: { readonly manifest: FormulaSettings; readonly now?: () => number },
): Promise<ActionScope> {
  const variables: JsonObject = {};
  for (const [name, value] of Object.entries(actionInput(action.input, given))) {
    variables[`input.${name}`] = mapScalars(value, action.input[name] ?? ANY, (each, secret) => {
      if (secret === true) secrecy.redactor.addCredential(String(each), name);
      return each;
    });
  }
  for (const name of action.parameters) {
    const value = spec.parameters[name] ?? null;
    const isCredential = isSecretRef(value) && spec.credentials?.includes(name);
    variables[`connection.${name}`] = await (isCredential ? secrecy.credential(value, name) : secrecy.setting(value));
  }
  return (known) => {
    const all = { ...variables, ...known };
    return ({ value }) => evaluatePortable(value, all, { manifest: platform.manifest, now: platform.now?.() });
  };
}
