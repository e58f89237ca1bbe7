// The `on` of a join or a lookup, for both checking and running.
import { quoteName } from '#expressions/value.ts';
import type { JoinCondition } from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';

type HasField = (name: string) => unknown;

/** A pair of fields is written theirs first. It is swapped if it names fields only the other way around. */
export function orientCondition(condition: JoinCondition, weHave: HasField, theyHave: HasField): JoinCondition {
  const { theirs: first, is, ours: formula } = condition;
  const second = /^=?\s*([\p{L}_][\p{L}\p{N}_]*)\s*$/u.exec(formula)?.[1];
  if (is !== '=' || second === undefined || (theyHave(first) && weHave(second))) return condition;
  return weHave(first) && theyHave(second) ? { theirs: second, is, ours: quoteName(first) } : condition;
}

/**
 * The name under which a join or lookup adds a field of the other side. If the name clashes with ours, it gets the
 * prefix, or is omitted if the condition equates it with one of ours.
 */
export function addedName(
  theirs: string,
  ours: readonly string[],
  on: readonly JoinCondition[],
  prefix: string,
): string | undefined {
  if (matchName(theirs, ours) === undefined) return theirs;
  const equated = on.filter(({ is }) => is === '=').map((condition) => condition.theirs);
  return matchName(theirs, equated) === undefined ? prefix + theirs : undefined;
}
