import { z } from 'zod';
import { columnType } from '#formats/schema.ts';
import type { Site } from '#loader/site.ts';
import { type Comparison, JOIN_COMPARISONS, type SortKey } from '#model/mapping-steps.ts';

/** A column may be called anything: `Order Date`, `Größe`, `2024`. */
export const columnName = z.string().min(1).max(256);

export const formula = z.string().min(1);

/** Treats null as the formula `NULL`, which YAML parses as a null value. */
const formulaOrNull = z.preprocess((written) => written ?? 'NULL', formula);

export function oneOrMore<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.union([z.array(item).min(1), item.transform((one) => [one])]);
}

export const columnNames = oneOrMore(columnName);

/** A column name, or a list of names that may be empty. */
export const anyColumnNames = z.union([z.array(columnName), columnName.transform((one) => [one])]);

export const statements = oneOrMore(z.string().min(1));

export const typedFields = z.record(columnName, columnType);

/** Fields by name, each a formula, or a formula with the type that its value is converted to. */
export const derivedFields = z.record(
  columnName,
  z.union([
    formulaOrNull,
    z
      .strictObject({
        formula: formulaOrNull.describe('What the field is.'),
        type: z.string().describe('The type that the value is converted to. `text(10)` keeps the first 10 characters.'),
      })
      .transform(({ formula, type }) => {
        const length = /^text\s*\(\s*(\d+)\s*\)$/.exec(type)?.[1];
        return { formula, type: length ? 'text' : type, length: length ? Number(length) : undefined };
      })
      .pipe(z.object({ formula, type: columnType, length: z.union([z.int().min(1), z.undefined()]) })),
  ]),
);

export const sortKey = columnName.transform((written): SortKey => {
  const [, field = written, direction, nulls] = /^(.*?)(?:\s+(asc|desc))?(\s+nulls\s+first)?$/is.exec(written) ?? [];
  return { field, descending: direction?.toLowerCase() === 'desc', ...(nulls && { nullsFirst: true }) };
});

/** Parses the other side of a condition: a field, followed by an operator unless that is `=`, as in `valid_from <=`. */
export function theirSide(written: string): { theirs: string; is: Comparison } {
  const [, theirs = written, sign] = /^(.*?)\s*([<>!]?=|<>|[<>])$/.exec(written) ?? [];
  return { theirs, is: sign === '<>' ? '!=' : (JOIN_COMPARISONS.find((each) => each === sign) ?? '=') };
}

function pairOf(written: string): [theirs: string, ours: string] {
  const [, theirs, ours] = /^([^=<>!]+?)\s*=\s*(.+)$/.exec(written) ?? [];
  return theirs && ours ? [theirs, ours] : [written, fieldFormula(written)];
}

/** `{ theirs: ours }`; or a list of `theirs = ours` and of names that both sides share. */
export const conditions = z.union([
  z.record(columnName, formula).refine((pairs) => Object.keys(pairs).length > 0, 'Name at least one pair of fields.'),
  columnNames
    .transform((names) => names.flatMap((each) => (each.includes('=') ? each.split(/\s+and\s+/i) : each)).map(pairOf))
    .refine(
      (pairs) => new Map(pairs).size === new Set(pairs.map(String)).size,
      'One field stands on the left of two conditions. Keep one here, and test the other in a "filter".',
    )
    .transform((pairs) => Object.fromEntries(pairs)),
]);

/** The formula that is just this field. */
export function fieldFormula(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export const repeatable = z
  .boolean()
  .optional()
  .describe('Calling it twice does no harm, so its calls are not recorded, and a task that begins again repeats them.');

/**
 * Determines which of several forms an object has. Each form is identified by its own key, and lists the other keys
 * that it allows. A form that lists `connection` requires one.
 */
export function chooseForm<Form extends string>(
  written: Readonly<Record<string, unknown>>,
  forms: Readonly<Record<Form, readonly string[]>>,
  site: Site,
): Form | undefined {
  const given = Object.keys(written).filter((key) => written[key] !== undefined);
  const names = Object.keys(forms) as Form[];
  const form = names.find((name) => given.includes(name));
  if (form === undefined)
    return site.reportKey('missing-one-of', { detail: `This needs one of the keys ${names.join(', ')}.` });
  const stray = given.filter((key) => key !== form && !forms[form].includes(key));
  for (const key of stray) site.at(key).reportKey('key-conflict', { key, because: `it does not go with "${form}"` });
  if (forms[form].includes('connection') && !given.includes('connection'))
    return site.reportKey('missing-key', { key: 'connection' });
  return stray.length === 0 ? form : undefined;
}
