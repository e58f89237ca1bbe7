import { mapValues } from '#model/collections.ts';
import type { Field, Fields } from '#model/fields.ts';
import { describeMismatches, fitValue } from '#model/input.ts';
import type { Json } from '#model/json.ts';
import { canBeSecret, spreadSecrecy } from '#model/secret-fields.ts';
import type { Site } from './site.ts';

/** Checks what the schema cannot, and converts each declared field's default and choices to its type. */
export function readFields(fields: Fields, site: Site): Fields {
  const seen = new Map<string, string>();
  return mapValues(fields, (field, name) => {
    const other = seen.get(name.toLowerCase());
    if (other) site.at(name).reportKey('duplicate-name', { what: 'field', name: other, other: `${site.at(other)}` });
    seen.set(name.toLowerCase(), name);
    return spreadSecrecy(readField(field, name, site.at(name)));
  });
}

function readField(written: Field, name: string, site: Site): Field {
  for (const [key, type] of [
    ['fields', 'object'],
    ['of', 'list'],
  ] as const) {
    if (written[key] && written.type !== type) {
      site.at(key).reportKey('misplaced', { what: `"${key}"`, because: `it is for a field of type ${type}` });
    }
  }
  checkSecrecy(written, site);
  const fit = (to: Field, given: Json, at: Site): Json => {
    const { value, misfits } = fitValue(to, given, name, { unknown: 'refuse' });
    if (misfits.length > 0) at.report('value-mismatch', { detail: describeMismatches(misfits) });
    return value;
  };
  const { default: fallback, enum: choices, ...plain } = written;
  const shape: Field = {
    ...plain,
    ...(written.fields && { fields: readFields(written.fields, site.at('fields')) }),
    ...(written.of && { of: readField(written.of, name, site.at('of')) }),
  };
  const field = {
    ...shape,
    ...(choices && { enum: choices.map((each, index) => fit(shape, each, site.at('enum', index))) }),
  };
  if (typeof fallback === 'string' && /^=\s|\{\$/.test(fallback)) {
    site
      .at('default')
      .report('formula-not-allowed', { detail: 'A default is a fixed value. Compute one in an assign step.' });
    return field;
  }
  return fallback === undefined || fallback === null
    ? field
    : { ...field, default: fit(field, fallback, site.at('default')) };
}

/** Reports each `secret: true` on a type that cannot be sealed. */
export function checkSecrecy(field: Field, site: Site): void {
  if (field.secret === true && !canBeSecret(field)) {
    const because = 'a secret is text with no "enum", or an object or list of such. Write "type: text"';
    site.at('secret').reportKey('misplaced', { what: '"secret"', because });
  }
  if (field.of) checkSecrecy(field.of, site.at('of'));
  for (const [name, member] of Object.entries(field.fields ?? {})) checkSecrecy(member, site.at('fields', name));
}
