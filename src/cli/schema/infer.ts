import { valueParser } from '#formats/values/parse.ts';
import { type ColumnType, DATETIME, NUMBER } from '#model/column-types.ts';
import type { Notation } from '#model/files.ts';
import type { Json } from '#model/json.ts';

/** What a sample shows of a file: the keys for a step that reads it, and remarks by field. */
export interface InferredSchema {
  readonly dateFormat?: string;
  readonly decimalSeparator?: '.' | ',';
  readonly fields: Record<string, string>;
  readonly notes: Record<string, string>;
}

type Test = (text: string) => boolean;

function parses(type: ColumnType, notation: Notation): Test {
  const parse = valueParser(type, notation);
  return (text) => typeof parse(text) === 'string';
}

/** These would be read as numbers, but are likelier codes: 0042, +4930123, 7e2, (555), 12- and more than 15 digits. */
const CODE = /^[-(]?0\d|^\+|\de|^\(\d+\)$|^\d+[-+]$|^-?\d{16}|^\d+\.$/i;

function amounts(notation: Notation): Test {
  const isNumber = parses(NUMBER, notation);
  return (text) => !CODE.test(text) && isNumber(text);
}

const [withPoint, withComma] = [amounts({ decimalSeparator: '.' }), amounts({ decimalSeparator: ',' })];

const NUMBERS: Readonly<Record<string, Test>> = {
  integer: (text) => /^-?\d+$/.test(text) && !CODE.test(text),
  plain: amounts({}),
  '.': withPoint,
  ',': withComma,
  money: (text) => [withPoint, withComma].some((test) => test(text.replace(/\p{Sc}/u, '').trim())),
};

const DATE_FORMATS = ['DD/MM/YYYY', 'MM/DD/YYYY'];

const CANDIDATES: readonly (readonly [string, Test])[] = [
  ['boolean', (text) => /^(true|false)$/i.test(text)],
  ...Object.entries(NUMBERS),
  ['datetime', parses(DATETIME, {})],
  ...DATE_FORMATS.map((dateFormat) => [dateFormat, parses(DATETIME, { dateFormat })] as const),
];

/** The candidates that every value of one field has allowed so far. */
class Evidence {
  values = 0;
  nested = false;
  hasTime = false;
  maxDigits = 0;
  readonly scales = new Set<number>();
  readonly candidates = new Map(CANDIDATES);

  /** In JSON, `typed`, a number in quotes is text. */
  add(value: Json, typed: boolean): void {
    this.nested ||= typeof value === 'object' && value !== null;
    const text = String(value ?? '').trim();
    if (text === '') return;
    this.values++;
    for (const [name, test] of this.candidates) {
      const quoted = typed && typeof value === 'string' && (name === 'boolean' || name in NUMBERS);
      if (quoted || !test(text)) this.candidates.delete(name);
    }
    if (this.candidates.size === 0) return;
    this.hasTime ||= text.includes(':');
    this.maxDigits = Math.max(this.maxDigits, text.replace(/\D/g, '').length);
    this.scales.add(/[.,](\d+)\D*$/.exec(text)?.[1]?.length ?? 0);
  }
}

/** The narrowest type that holds every value of each field. Where a value could mean two things, the field is text. */
export async function inferSchema(
  names: readonly string[],
  rows: AsyncIterable<Iterable<[string, Json]>>,
  source: { readonly typed: boolean; readonly delimiter?: string },
): Promise<InferredSchema> {
  const columns = new Map(names.map((name) => [name, new Evidence()]));
  for await (const row of rows) {
    for (const [name, value] of row) {
      const evidence = columns.get(name) ?? new Evidence();
      columns.set(name, evidence);
      evidence.add(value, source.typed);
    }
  }
  const all = [...columns.values()].filter(({ values }) => values > 0);
  const dateFormat = requiredChoice(DATE_FORMATS, all, 'datetime');
  const separator = requiredChoice(['.', ','] as const, all, 'integer');
  const needsSeparator =
    separator === ',' ||
    source.delimiter === ';' ||
    all.some(({ candidates }) => candidates.has('.') && !candidates.has('plain'));
  const decimalSeparator = needsSeparator ? separator : undefined;
  // Between semicolons, a point is as likely to group thousands.
  const numbers = decimalSeparator ?? (source.delimiter === ';' ? undefined : 'plain');

  const fields = new Map<string, string>();
  const notes = new Map<string, string>();
  for (const [name, evidence] of columns) {
    if (evidence.nested) continue;
    const [type, note] = typeOf(evidence, dateFormat, numbers);
    fields.set(name, type);
    if (note) notes.set(name, note);
  }
  return {
    dateFormat,
    decimalSeparator,
    fields: Object.fromEntries(fields),
    notes: Object.fromEntries(notes),
  };
}

/** The one of `choices` that some field needs, if no field needs another. A field that reads as `plain` needs none. */
function requiredChoice<Choice extends string>(
  choices: readonly Choice[],
  all: readonly Evidence[],
  plain: string,
): Choice | undefined {
  const allowed = all
    .filter(({ candidates }) => !candidates.has(plain))
    .map(({ candidates }) => choices.filter((choice) => candidates.has(choice)));
  const [needed, other] = new Set(allowed.filter(({ length }) => length === 1).flat());
  return other ? undefined : needed;
}

function typeOf(
  { values, candidates, hasTime, maxDigits, scales }: Evidence,
  dateFormat: string | undefined,
  numbers: string | undefined,
): [type: string, note?: string] {
  if (values === 0) return ['text', 'empty in the sample'];
  if (candidates.has('boolean')) return ['boolean'];
  if (candidates.has('integer')) return ['integer'];
  if (numbers && candidates.has(numbers)) {
    // A decimal rounds, so it is proposed only where the sample shows a fixed number of places.
    const [scale = 0] = scales;
    const isFixed = scales.size === 1 && [2, 4, 5, 6].includes(scale);
    return [isFixed ? `decimal(${Math.max(maxDigits, 18)},${scale})` : 'number'];
  }
  if (candidates.has(dateFormat ?? 'datetime')) return [hasTime ? 'datetime' : 'date'];
  const formats = DATE_FORMATS.filter((format) => candidates.has(format));
  if (formats.length > 0) return ['text', `dates, if you set dateFormat: ${formats.join(' or ')}`];
  if (candidates.has('.') || candidates.has(',')) return ['text', 'numbers, if you set decimalSeparator'];
  return candidates.has('money') ? ['text', 'amounts, if you set currency'] : ['text'];
}
