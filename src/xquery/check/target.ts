import type { Site } from '#loader/site.ts';
import { FaultError } from '#model/fault.ts';
import { ANY, type Field } from '#model/fields.ts';
import type { Json } from '#model/json.ts';
import { convertValue, wanted } from '../syntax/convert.ts';
import { itemOf } from './types.ts';

export interface ValueOptions {
  /** The field that the value is for. It is converted to that type, and a written map is checked against its fields. */
  readonly as?: Field;
  /** What problems and faults call the value. Default: the key that it is written under. */
  readonly label?: string;
}

/** Where a value is written, and what it is for. */
export interface ValueTarget {
  readonly site: Site;
  readonly as: Field;
  readonly label: string;
}

export function targetOf(site: Site, { as = ANY, label }: ValueOptions): ValueTarget {
  return { site, as, label: label ?? String(site.path.findLast((key) => typeof key === 'string') ?? 'The value') };
}

/** Converts a constant to its target's type, or reports the mismatch and returns undefined. */
export function fitConstant(value: Json, { site, as, label }: ValueTarget): Json | undefined {
  try {
    return convertValue(value, as, label);
  } catch (error) {
    if (!(error instanceof FaultError)) throw error;
    return site.report('wrong-type', { detail: error.message });
  }
}

/** Reports a type of which no value can be converted. */
export function checkConvertible(from: Field, { site, as, label }: ValueTarget): boolean {
  const [given, to] = [itemOf(from).type, itemOf(as).type];
  if (given === 'any' || given === 'list' || to === 'any' || to === 'list' || given === to) return true;
  const family = (type: string): string => (type.startsWith('date') ? 'date' : type === 'integer' ? 'number' : type);
  const possible =
    to === 'text'
      ? !(from.type === 'list' && as.type === 'text' && given === 'object')
      : (given === 'text' && to !== 'object') ||
        family(given) === family(to) ||
        (family(given) === 'number' && to === 'boolean');
  if (possible) return true;
  const advice =
    to === 'text' ? ' For JSON, use util:toJSON(…).' : given === 'text' ? ' To read JSON, use util:parseJSON(…).' : '';
  const is = from.type === 'list' ? `a list of ${given}s` : `of type ${given}`;
  site.report('wrong-type', { detail: `${label} should be ${wanted(to)}, but this is ${is}.${advice}` });
  return false;
}
