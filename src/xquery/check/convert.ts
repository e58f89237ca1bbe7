import type { Site } from '#loader/site.ts';
import { ANY, type Field, initialValue } from '#model/fields.ts';
import { asItems, asText } from '../jsonata/coerce.ts';
import { withLibrary } from '../jsonata/library.ts';
import { mapItems, member } from '../jsonata/lists.ts';
import { derive, local, quote, type Term, termOf, using } from '../jsonata/term.ts';
import { choicesOf, wanted } from '../syntax/convert.ts';
import { type Expression, literal } from './expression.ts';
import { checkConvertible, fitConstant } from './target.ts';
import { fits, isDateType, isNumeric, itemOf, mayBeList, NOTHING } from './types.ts';

/**
 * Converts `value` to the type `to`, like `convertValue` at run time. A bad value is a problem at `site` if it is known
 * at compile time, and otherwise a fault that names `label`.
 */
export function convert(value: Expression, to: Field, site: Site, label: string): Expression {
  const target = { site, as: to, label };
  if (value.constant && (to.type !== 'any' || to.enum)) {
    const fitted = fitConstant(value.constant.value, target);
    return fitted === undefined ? literal(null, ANY) : literal(fitted, to);
  }
  if (fits(value.type, to)) return value;
  if (!checkConvertible(value.type, target)) return literal(null, ANY);
  return withLibrary(convertTerm(termOf(value), to, label));
}

export function convertTerm(value: Term, to: Field, label: string): Term {
  const { enum: choices, ...type } = to;
  if (fits(value.type, to)) return value;
  const converted = fits(value.type, type) ? value : convertType(value, type, label);
  if (!choices) return converted;
  const chosen = (name: string): string =>
    ['null', ...choices.map(quote)].map((each) => `${name} = ${each}`).join(' or ');
  const code = using(
    [converted],
    (name) => `${chosen(name)} ? ${name} : $_misfit(${name}, ${should(label, choicesOf(choices))})`,
  );
  return derive([converted], code, to, { fallible: true });
}

const should = (label: string, what: string): string => quote(`${label} should be ${what}`);

function convertType(value: Term, to: Field, label: string): Term {
  if (to.type === 'any') return value;
  if (to.type === 'list') {
    const items = asItems(value);
    const of = itemOf(to);
    return fits(itemOf(items.type), of)
      ? { ...items, type: to }
      : mapItems(items, (item) => convertTerm(item, of, label));
  }
  const message = should(label, wanted(to.type));
  if (to.type === 'object') return convertObject(value, to, label, message);
  if (to.type === 'text' && !mayBeList(value.type)) {
    const text = (name: string): Term => asText({ ...local(name, value.type), sure: true });
    const code = value.sure
      ? asText(value).code
      : using([value], (name) => `${name} = null ? null : ${text(name).code}`);
    return derive([value], code, to, { sure: value.sure });
  }
  if (isDateType(to) && isDateType(value.type)) {
    const changed = (name: string): string =>
      to.type === 'date' ? `$substring(${name}, 0, 10)` : `${name} & "T00:00:00"`;
    return derive(
      [value],
      using([value], (name) => `${name} = null ? null : ${changed(name)}`),
      to,
    );
  }
  if (to.type === 'integer' && isNumeric(value.type)) {
    const code = using(
      [value],
      (name) => `$type(${name}) = "number" and ${name} % 1 = 0 ? ${name} : $_integer(${name}, ${message})`,
    );
    return derive([value], code, to, { fallible: true });
  }
  const converter = to.type === 'text' ? 'string' : to.type;
  return derive([value], `$_${converter}(${value.code}, ${message})`, to, { fallible: true });
}

function convertObject(value: Term, to: Field, label: string, message: string): Term {
  const known = itemOf(value.type).type === 'object' ? itemOf(value.type) : { type: to.type };
  const object =
    value.type.type === 'object'
      ? value
      : derive([value], `$_object(${value.code}, ${message})`, known, { fallible: true });
  if (!to.fields) return object;
  // Each member's code refers only to this variable, so a nested object can safely shadow it.
  const source = local('$_whole', object.type);
  const members = Object.entries(to.fields).map(([name, field]) => {
    const given = member(source, name) ?? local('null', NOTHING);
    const fallback = field.default === undefined ? undefined : quote(initialValue(field));
    const set = fallback
      ? derive(
          [given],
          using([given], (each) => `${each} = null ? ${fallback} : ${each}`),
          ANY,
        )
      : given;
    return [name, convertTerm(set, field, `${label}.${name}`)] as const;
  });
  const built = `{${members.map(([name, { code }]) => `${quote(name)}: ${code}`).join(', ')}}`;
  const code = `(${source.code} := ${object.code}; ${source.code} = null ? null : ${built})`;
  return derive([object, ...members.map(([, term]) => term)], code, to);
}
