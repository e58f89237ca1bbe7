import { ANY, BOOLEAN, type Field, INTEGER, listOf, TEXT } from '#model/fields.ts';
import { URN_LOOKUP } from '#model/formula.ts';
import { byteSize } from '#model/json.ts';
import { own } from '#model/names.ts';
import { convertTerm } from '../check/convert.ts';
import type { FormulaScope } from '../check/scope.ts';
import { either, holdsDates, mayBeList, typeOfValue } from '../check/types.ts';
import { asItems, asNumber, asText, joinTexts } from './coerce.ts';
import { concatenate, countOf, isEmpty, mapItems, tailOf } from './lists.ts';
import { calculate } from './operators.ts';
import { constant, derive, quote, type Term, using } from './term.ts';

/** The first two are present if the signature requires them. Text and boolean arguments are already converted. */
type Arguments = readonly [Term, Term, ...Term[]];
type Translation = (args: Arguments, scope: FormulaScope) => Term | undefined;

const sure = (args: readonly Term[], code: string, type: Field): Term => derive(args, code, type, { sure: true });

/** A function that JSONata has too. */
const same =
  (name: string, type: Field = TEXT): Translation =>
  (args) =>
    sure(args, `$${name}(${args.map(({ code }) => code).join(', ')})`, type);

const ofTexts =
  (type: Field, write: (text: string, part: string) => string): Translation =>
  ([text, part]) =>
    sure([text, part], using([text, part], write), type);

const not = (truth: Term): Term => sure([truth], `$not(${truth.code})`, BOOLEAN);

function ofNumber(value: Term, write: (name: string) => string, whole: boolean): Term | undefined {
  const number = asNumber(value);
  return number && calculate([number], write, whole);
}

/** The text that a constant regular expression matches, if it matches only one. */
function fixedText(pattern: Term | undefined): string | undefined {
  const written = pattern?.constant?.value;
  const fixed = typeof written === 'string' && /^(?:[^\\.?*+|^$(){}[\]]|\\[\\.?*+|^$(){}[\]-])+$/.test(written);
  return fixed ? written.replace(/\\(.)/g, '$1') : undefined;
}

/** Larger tables stay out of the machine, whose definition is limited to 1 MB. */
const MAX_LOOKUP_BYTES = 4096;

function lookup(name: string, key: Term, otherwise: Term | undefined, { lookups }: FormulaScope): Term | undefined {
  const values = own(lookups, name) ?? {};
  if (key.constant) {
    const value = own(values, String(key.constant.value));
    return value === undefined ? otherwise : otherwise?.fallible ? undefined : constant(value);
  }
  if (byteSize(values) > MAX_LOOKUP_BYTES || otherwise?.fallible || holdsDates(otherwise?.type ?? ANY))
    return undefined;
  const types = [...Object.values(values).map(typeOfValue), ...(otherwise ? [otherwise.type] : [])];
  const code = using([constant(values), key], (table, wanted) => {
    const missing = `$error(${quote(`The lookup ${name} has no key "`)} & ${wanted} & "\\".")`;
    return `${wanted} in $keys(${table}) ? $lookup(${table}, ${wanted}) : ${otherwise?.code ?? missing}`;
  });
  const type = either(types);
  return derive([key, otherwise ?? key], code, type.type === 'list' ? ANY : type, { fallible: !otherwise });
}

const cast =
  (type: Field, name: string): Translation =>
  ([value]) =>
    value.type.type === type.type
      ? value
      : value.type.type === 'text'
        ? convertTerm(value, type, `The argument of ${name}`)
        : undefined;

const clock =
  (code: string, type: Field): Translation =>
  (_, { timezone }) =>
    timezone === 'UTC' ? derive([], code, type, { sure: true, volatile: true }) : undefined;

/** The functions that a machine can compute, at least for some arguments. */
export const CALLS: Readonly<Record<string, Translation>> = {
  concat: joinTexts,
  string: joinTexts,
  'upper-case': same('uppercase'),
  'lower-case': same('lowercase'),
  'normalize-space': same('trim'),
  'string-length': same('length', INTEGER),
  contains: same('contains', BOOLEAN),
  'starts-with': ofTexts(BOOLEAN, (text, part) => `$substring(${text}, 0, $length(${part})) = ${part}`),
  'ends-with': ofTexts(BOOLEAN, (text, part) => `${part} = "" or $substring(${text}, -$length(${part})) = ${part}`),
  'substring-before': ofTexts(
    TEXT,
    (text, part) => `$contains(${text}, ${part}) ? $substringBefore(${text}, ${part}) : ""`,
  ),
  'substring-after': ofTexts(
    TEXT,
    (text, part) => `$contains(${text}, ${part}) ? $substringAfter(${text}, ${part}) : ""`,
  ),
  substring([text, start, length]) {
    const args = length ? [text, start, length] : [text, start];
    if (!args.slice(1).every((each) => each.sure && each.type.type === 'integer')) return undefined;
    const known = Number(start.constant?.value);
    if (known >= 1)
      return sure(args, `$substring(${text.code}, ${known - 1}${length ? `, ${length.code}` : ''})`, TEXT);
    const code = using(args, (of, from, count) => {
      const taken = length ? `, ${count} + $min([${from} - 1, 0])` : '';
      return `$substring(${of}, $max([${from} - 1, 0])${taken})`;
    });
    return sure(args, code, TEXT);
  },
  replace([text, pattern, replacement, flags]) {
    const fixed = fixedText(pattern);
    if (!fixed || flags || !replacement?.constant || /[$\\]/.test(String(replacement.constant.value))) return undefined;
    return sure([text], `$replace(${text.code}, ${quote(fixed)}, ${replacement.code})`, TEXT);
  },
  tokenize([text, pattern, flags]) {
    const fixed = fixedText(pattern);
    if (!fixed || flags) return undefined;
    return derive(
      [text],
      using([text], (of) => `${of} = "" ? [] : $split(${of}, ${quote(fixed)})`),
      listOf(TEXT),
    );
  },
  'string-join'([sequence, separator = constant('')]) {
    const texts = mapItems(asItems(sequence), asText);
    return sure([texts, separator], `$join(${texts.code}, ${separator.code})`, TEXT);
  },
  'util:toJSON': ([value]) => sure([value], `$_json(${value.code})`, TEXT),
  'util:generateUUID': () => derive([], '$uuid()', TEXT, { sure: true, volatile: true }),
  'util:getOrganizationId': (_, { org }) => constant(org),
  'util:getOrganizationName': (_, { org }) => constant(org),
  'util:resolveURN': ([urn], scope) => {
    const resolved = urn.volatile ? undefined : lookup(URN_LOOKUP, urn, urn, scope);
    return resolved && asText(resolved);
  },
  lookup: ([name, key, otherwise], scope) =>
    name.constant && lookup(String(name.constant.value), key, otherwise, scope),

  boolean: ([truth]) => truth,
  not: ([truth]) => not(truth),
  and: (args) => sure(args, `(${args[0].code} and ${args[1].code})`, BOOLEAN),
  or: (args) => sure(args, `(${args[0].code} or ${args[1].code})`, BOOLEAN),
  empty: ([sequence]) => isEmpty(sequence),
  exists: ([sequence]) => not(isEmpty(sequence)),
  'util:isNull': ([value]) =>
    mayBeList(value.type) ? sure([value], `($count($_values(${value.code})) = 0)`, BOOLEAN) : isEmpty(value),

  count: ([sequence]) => countOf(sequence),
  'list:count': ([sequence]) => countOf(sequence),
  tail: ([sequence]) => tailOf(sequence),
  'list:tail': ([sequence]) => tailOf(sequence),
  'list:append': concatenate,
  'list:list': concatenate,

  abs: ([value]) => ofNumber(value, (name) => `$abs(${name})`, value.type.type === 'integer'),
  floor: ([value]) => ofNumber(value, (name) => `$floor(${name})`, true),
  ceiling: ([value]) => ofNumber(value, (name) => `$ceil(${name})`, true),
  round([value, precision = constant(0)]) {
    const places = precision.constant?.value;
    if (places === 0) return ofNumber(value, (name) => `$_nearest(${name})`, true);
    if (typeof places !== 'number' || !Number.isInteger(places) || places < 0 || places > 15) return undefined;
    const scale = 10 ** places;
    return ofNumber(
      value,
      (name) => `${name} % 1 = 0 ? ${name} : $_nearest($_digits(${name} * ${scale})) / ${scale}`,
      false,
    );
  },

  'xs:integer': cast(INTEGER, 'xs:integer'),
  'xs:int': cast(INTEGER, 'xs:int'),
  'xs:decimal': cast({ type: 'number' }, 'xs:decimal'),
  'xs:boolean': cast(BOOLEAN, 'xs:boolean'),
  'xs:string': ([value]) => (mayBeList(value.type) ? undefined : { ...convertTerm(value, TEXT, ''), type: TEXT }),
  'xs:date': ([value]) => (value.type.type === 'date' ? value : undefined),
  'current-dateTime': clock('$now()', { type: 'datetime' }),
  'current-date': clock('$substring($now(), 0, 10)', { type: 'date' }),
};
