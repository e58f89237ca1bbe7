import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { matchName } from '#model/names.ts';

/** One place where a value is not what is expected. */
export interface Difference {
  readonly path: readonly (string | number)[];
  readonly expected: Json;
  /** Undefined where there is no such field. */
  readonly actual: Json | undefined;
}

/** Where `actual` differs from `expected`. Maps are compared on the expected keys only, and lists on all items. */
export function differences(expected: Json, actual: Json | undefined, path: Difference['path'] = []): Difference[] {
  const whole = [{ path, expected, actual }];
  if (isMatcher(expected)) return meets(expected, actual ?? null) ? [] : whole;
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return whole;
    return expected.flatMap((item, index) => differences(item, actual[index], [...path, index]));
  }
  if (!isObject(expected)) return isSame(expected, actual ?? null) ? [] : whole;
  if (!isObject(actual)) return whole;
  return Object.entries(expected).flatMap(([key, value]) => {
    const name = matchName(key, Object.keys(actual));
    return differences(value, name === undefined ? undefined : actual[name], [...path, key]);
  });
}

export function matchesExpected(expected: Json, actual: Json): boolean {
  return differences(expected, actual).length === 0;
}

/**
 * As `differences`, for unordered lists. Each expected item is paired with a distinct actual item, and unpaired ones
 * are compared with the closest of those that remain.
 */
export function differencesInAnyOrder(expected: readonly Json[], actual: readonly Json[]): Difference[] {
  if (expected.length !== actual.length) return [{ path: [], expected: [...expected], actual: [...actual] }];
  const takenBy = new Map<number, number>();
  const fits = (wanted: number, at: number): boolean => matchesExpected(expected[wanted] ?? null, actual[at] ?? null);

  // Bipartite matching: a loose expectation may hold the only item that a strict one matches, and is then reassigned.
  function place(wanted: number, tried: Set<number>): boolean {
    for (let step = 0; step < actual.length; step++) {
      const at = (wanted + step) % actual.length;
      if (tried.has(at) || !fits(wanted, at)) continue;
      tried.add(at);
      const holder = takenBy.get(at);
      if (holder !== undefined && !place(holder, tried)) continue;
      takenBy.set(at, wanted);
      return true;
    }
    return false;
  }

  const unplaced = [...expected.entries()].filter(([wanted]) => !place(wanted, new Set()));
  const left = actual.filter((_, at) => !takenBy.has(at));
  return unplaced.flatMap(([index, wanted]) => {
    const each = left.map((item) => differences(wanted, item, [index]));
    const nearest = each.reduce((best, found, at) => (found.length < (each[best]?.length ?? 0) ? at : best), 0);
    left.splice(nearest, 1);
    return each[nearest] ?? [];
  });
}

export function isMatcher(value: Json): value is JsonObject {
  return isObject(value) && ('$contains' in value || '$matches' in value);
}

function meets({ $contains: part, $matches: pattern }: JsonObject, actual: Json): boolean {
  if (actual === null || isObject(actual)) return false;
  if (Array.isArray(actual)) return pattern === undefined && actual.some((item) => matchesExpected(part ?? null, item));
  const text = String(actual);
  return (part === undefined || text.includes(String(part))) && new RegExp(String(pattern ?? '')).test(text);
}

/** YAML infers a scalar's type: `101` may be meant as text, and `10.50` stays text although a number is meant. */
function isSame(expected: Json, actual: Json): boolean {
  if (typeof actual === 'string') return expected !== null && String(expected) === actual;
  if (typeof expected === 'string' && /^-?(0|[1-9]\d*)\.\d*0$/.test(expected)) return Number(expected) === actual;
  return expected === actual;
}
