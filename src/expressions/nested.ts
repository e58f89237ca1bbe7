import { NESTED, typeName } from '#model/column-types.ts';
import { FormulaError } from '#model/formula-error.ts';
import { asInteger } from './coerce.ts';
import { convert } from './convert.ts';
import { bind, computed, quoteText, type SqlValue } from './value.ts';

/** `object.key`: the key as it is written, or else in another letter case. A missing key and a JSON null are NULL. */
export function member(object: SqlValue, key: string): SqlValue {
  const value = computed([nested(object)], NESTED, (json) => {
    const loose = `list_filter(json_keys(${json}), lambda "#key": lower("#key") = lower(${quoteText(key)}))[1]`;
    const at = (name: string): string =>
      `json_extract(${json}, '/' || replace(replace(${name}, '~', '~0'), '/', '~1'))`;
    return withoutNull(`coalesce(${at(quoteText(key))}, ${at(loose)})`);
  });
  return { ...value, label: object.label && `${object.label}.${key}` };
}

/** `list[index]`, counted from 0. */
export function item(list: SqlValue, index: SqlValue): SqlValue {
  const value = computed([nested(list), asInteger(index)], NESTED, (json, at) =>
    withoutNull(`json_extract(${json}, '/' || ${at})`),
  );
  return { ...value, label: list.label };
}

function nested(value: SqlValue): SqlValue {
  if (['json', 'text', 'unknown'].includes(value.type.kind)) return convert(value, NESTED);
  throw new FormulaError(
    'type',
    `This is of the type ${typeName(value.type)}, and has no parts to reach into.`,
    value.span,
  );
}

function withoutNull(sql: string): string {
  return bind([sql], (json) => `CASE WHEN ${json}::VARCHAR <> 'null' THEN ${json} END`);
}
