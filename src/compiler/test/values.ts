import type { Site } from '#loader/site.ts';
import { messageOf } from '#model/fault.ts';
import { ANY, type Field } from '#model/fields.ts';
import { describeMismatches, fitValue } from '#model/input.ts';
import { isObject, type Json } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import { MATCHERS } from './model.ts';

/** Reports the keys of `value` that its field does not have, at any depth, and says whether there were none. */
export function checkNames(value: Json, field: Field, what: string, site: Site): boolean {
  if (Array.isArray(value)) {
    return !value.map((item, index) => checkNames(item, field.of ?? ANY, what, site.at(index))).includes(false);
  }
  if (!isObject(value)) return true;
  const known = Object.keys(field.fields ?? {});
  const isValid = Object.entries(value).map(([name, inner]) => {
    if (MATCHERS.some((matcher) => matcher === name)) return name !== '$matches' || checkPattern(inner, site.at(name));
    const innerField = field.fields ? field.fields[matchName(name, known) ?? ''] : ANY;
    if (innerField) return checkNames(inner, innerField, what, site.at(name));
    return site.at(name).reportKey('unknown-name', { what, name, known }) ?? false;
  });
  return !isValid.includes(false);
}

/** What a test gives in the place of a real value, as the real one would arrive: typed, and with all its fields. */
export function fitGiven(value: Json, field: Field, what: string, site: Site): Json {
  if (!checkNames(value, field, what, site)) return null;
  const fitted = fitValue(field, value ?? (field.fields ? {} : null), '');
  const misfits = fitted.misfits.map((each) => ({ ...each, field: each.field.replace(/^\./, '') || 'This' }));
  if (misfits.length > 0) site.report('value-mismatch', { detail: describeMismatches(misfits) });
  return fitted.value;
}

function checkPattern(pattern: Json, site: Site): boolean {
  try {
    return Boolean(new RegExp(String(pattern)));
  } catch (error) {
    return site.report('invalid-value', { detail: `${messageOf(error)}.` }) ?? false;
  }
}
