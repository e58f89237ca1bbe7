import { z } from 'zod';
import { oneOf } from '#loader/synonyms.ts';
import { UNKNOWN } from '#model/column-types.ts';
import { columnTypeOf } from '#model/field-columns.ts';
import { ON_MULTIPLE } from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';
import { compileCall } from '../../check/call.ts';
import { chooseForm } from '../../check/forms.ts';
import { conditions } from '../../check/keys.ts';
import { combined, compileConditions } from '../../check/matching.ts';
import { compileSource } from '../../check/source.ts';
import { sourceSchema } from '../../check/source-schema.ts';
import { allOf, type Compiled, defineMappingStep, type StepPlace } from '../../check/step-kind.ts';

export const onMultiple = oneOf(ON_MULTIPLE, { error: 'fail', fault: 'fail', any: 'first' })
  .optional()
  .describe('What happens when several rows match. Default: fail.');

export const matchingKeys = {
  matchNulls: z.boolean().optional().describe('Let NULL match NULL, as in an Informatica lookup.'),
  expectMisses: z.boolean().optional().describe('Finding nothing for any row is no cause for a warning.'),
};

const lookupSchema = sourceSchema.extend({
  on: conditions.optional().describe('Each field of theirs with the formula of ours that it must equal.'),
  onMultiple,
  ...matchingKeys,
  prefix: z
    .string()
    .optional()
    .describe("What stands before a field of theirs whose name we have too. Default: the step's name and _."),
  concurrency: z.int().min(1).max(64).optional().describe('How many calls are made at once. Default: 8.'),
});

type Written = z.output<typeof lookupSchema>;

/** `lookup`: adds what an action answers for each row, or the fields of the matching row of another source. */
export const lookup = defineMappingStep('lookup', {
  schema: z.strictObject({
    lookup: lookupSchema.describe('Adds fields from an action or another source; NULLs where nothing is found.'),
  }),
  compile({ lookup }, place) {
    const here = { ...place, site: place.site.at('lookup') };
    return lookup.call !== undefined && !lookup.on ? byCall(lookup, lookup.call, here) : inSource(lookup, here);
  },
});

function byCall(written: Written, call: string, { site, shape, mapping }: StepPlace): Compiled<'lookup'> | undefined {
  if (!chooseForm(written, { call: ['with', 'fields', 'concurrency'] }, site)) return undefined;
  const compiled = compileCall({ call, with: written.with }, site, mapping, shape);
  if (!compiled) return undefined;
  const outputs = compiled.action.output.fields ?? {};
  const known = Object.keys(outputs);
  const wanted: NonNullable<Written['fields']> = written.fields ?? Object.fromEntries(known.map((name) => [name, {}]));
  const adds = allOf(
    site
      .at('fields')
      .entriesOf(wanted)
      .map(([name, declared]) => {
        const column = declared.column ?? name;
        const output = matchName(column, known) ?? '';
        const field = outputs[output];
        if (!field) return site.at('fields', name).reportKey('unknown-name', { what: 'output', name: column, known });
        return { name, output, type: declared.type ?? columnTypeOf(field) };
      }),
  );
  const keys = adds && {
    call: compiled.call,
    adds,
    concurrency: written.concurrency ?? 8,
    harmless: !compiled.action.writes,
    repeatable: compiled.action.repeatable,
  };
  return keys && { keys, shape: shape.with(...keys.adds) };
}

function inSource(written: Written, { site, shape, name, mapping }: StepPlace): Compiled<'lookup'> | undefined {
  const {
    on: pairs,
    onMultiple = 'fail',
    prefix = `${name ?? 'lookup'}_`,
    concurrency,
    matchNulls,
    expectMisses,
    ...rest
  } = written;
  if (!pairs) return site.reportKey('missing-key', { key: 'on' });
  if (concurrency !== undefined)
    return site.at('concurrency').reportKey('key-conflict', { key: 'concurrency', because: 'the source is read once' });
  const theirs = compileSource(rest, site, mapping);
  const on = theirs && compileConditions(pairs, site.at('on'), mapping, shape, theirs.shape);
  if (!theirs || !on) return undefined;
  const keys = { source: theirs.source, on, onMultiple, matchNulls, expectMisses, prefix };
  // A key is among `fields` for its type. Taken along, it would wipe ours where nothing is found.
  const isKey = (field: string): boolean =>
    on.some(({ theirs, is }) => is === '=' && matchName(field, [theirs]) !== undefined);
  const adds = site
    .at('fields')
    .entriesOf(written.fields ?? {})
    .map(([field]) => field);
  const onlyTypes = adds.every((field) => isKey(field) && Object.keys(written.fields?.[field] ?? {}).length > 0);
  if (onlyTypes) return { keys, shape: combined(shape, theirs.shape, on, prefix) };
  const added = adds.map((field) => ({
    name: field,
    type: (isKey(field) ? shape : theirs.shape).typeOf(field) ?? UNKNOWN,
  }));
  return { keys: { ...keys, adds }, shape: shape.with(...added) };
}
