import { randomUUID } from 'node:crypto';
import type { Element } from 'slimdom';
import { lookupNamed, URN_LOOKUP } from '#model/formula.ts';
import type { Json } from '#model/json.ts';
import { matchName, own } from '#model/names.ts';
import { textOf } from '../../values.ts';
import type { Evaluation, Library } from '../evaluation.ts';
import { failure } from '../items.ts';

function org(this: Evaluation): string {
  return this.settings.org;
}

/** Oracle Integration's lookup: the `target` column of the first row that has `value` in its `source` column. */
function lookupValue(
  this: Evaluation,
  path: string,
  source: string,
  value: string,
  target: string,
  otherwise?: Json,
): Element {
  const name = lookupNamed(path);
  const table = own(this.settings.lookups, name);
  if (!table) throw failure('FOER0000', `There is no lookup "${name}".`);
  const [sources, targets] = [source, target].map((column) => {
    const cells = own(table, matchName(column, Object.keys(table)) ?? column);
    if (Array.isArray(cells)) return cells;
    throw failure('FOER0000', `The lookup ${name} has no column "${column}".`);
  });
  const row = value === '' ? -1 : (sources?.findIndex((cell) => textOf(cell) === value) ?? -1);
  const found = row < 0 ? otherwise : targets?.[row];
  if (found === undefined) throw failure('FOER0000', `The lookup ${name} has no row whose ${source} is "${value}".`);
  return this.boxes.box(target, found);
}

/** The functions that read the project's settings and lookups. */
export const PROJECT: Library = {
  lookup(name: string, key: string, otherwise?: Json) {
    const values = own(this.settings.lookups, name);
    if (!values) throw failure('FOER0000', `There is no lookup "${name}".`);
    const value = Object.hasOwn(values, key) ? values[key] : otherwise;
    if (value === undefined) throw failure('FOER0000', `The lookup ${name} has no key "${key}".`);
    return this.boxes.box(key, value);
  },
  lookupValue,
  'dvm:lookupValue': lookupValue,
  'util:resolveURN'(urn: string) {
    const value = own(own(this.settings.lookups, URN_LOOKUP) ?? {}, urn);
    return value === undefined ? urn : textOf(value);
  },
  'util:getOrganizationId': org,
  'util:getOrganizationName': org,
  'util:generateUUID': () => randomUUID(),
};
