import { z } from 'zod';
import { inEnvironment, type Variant } from '#loader/environment-overrides.ts';
import { parse } from '#loader/parse.ts';
import type { Project } from '#loader/project.ts';
import type { ParsedDefinition } from '#loader/registry.ts';
import type { Site } from '#loader/site.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';

export const lookupSchema = z.strictObject({
  values: z.record(z.string(), z.json()).optional().describe('What `lookup` gives for each key.'),
  columns: z.array(z.string()).min(1).optional().describe('In place of `values`: the columns of a table.'),
  rows: z.array(z.array(z.json())).default([]).describe('The rows that `lookupValue` searches, by any column.'),
});

const LISTED = 12;

export function compileLookup({ name, keys, site }: ParsedDefinition, project: Project): JsonObject | undefined {
  const variant = inEnvironment(keys, site, project, (written, at) => parse(lookupSchema, written, at));
  if (!variant) return undefined;
  const { values, columns, rows } = variant.keys;
  if (!values && !columns) return site.at('values').reportKey('missing-key', { key: 'values' });
  if (values && (columns || rows.length > 0)) {
    return site.at('values').reportKey('invalid-lookup', { detail: 'A lookup has "values", or "columns" and "rows".' });
  }
  const what = project.deployed && inherited(name, variant);
  if (what)
    site.at(values ? 'values' : 'rows').report('inherited-value', { what, environment: project.environment.name });
  return values ?? byColumn(columns ?? [], rows, variant.site);
}

/** Describes what the environment inherits instead of setting itself. Undefined if it sets everything. */
function inherited(name: string, { keys, overrides }: Variant<z.output<typeof lookupSchema>>): string | undefined {
  const { values, rows } = keys;
  if (!values) return rows.length > 0 && !overrides.rows ? `the rows of "${name}"` : undefined;
  const own = isObject(overrides.values) ? overrides.values : {};
  const taken = Object.keys(values).filter((key) => !Object.hasOwn(own, key));
  if (taken.length === 0) return undefined;
  const listed = taken.slice(0, LISTED).map((key) => `${key} = ${JSON.stringify(values[key])}`);
  const more = taken.length > LISTED ? ` and ${taken.length - LISTED} more` : '';
  return `these values of "${name}": ${listed.join(', ')}${more}`;
}

/** A table is kept as a list of cells for each column. */
function byColumn(columns: readonly string[], rows: readonly Json[][], site: Site): JsonObject | undefined {
  const twice = columns.findIndex((column, index) => columns.indexOf(column) !== index);
  if (twice >= 0) return site.at('columns', twice).report('invalid-lookup', { detail: 'Two columns have this name.' });
  const uneven = rows.findIndex((row) => row.length !== columns.length);
  if (uneven >= 0) {
    const detail = `A row has one value for each of the ${columns.length} columns.`;
    return site.at('rows', uneven).report('invalid-lookup', { detail });
  }
  return Object.fromEntries(columns.map((column, index) => [column, rows.map((row) => row[index] ?? null)]));
}
