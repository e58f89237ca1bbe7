import { quoteName } from '#expressions/value.ts';
import type { Condition } from '#model/mapping-steps.ts';

type HasField = (name: string) => unknown;

/** A pair of fields is written theirs first. One that names no fields that way round, and does the other, is turned. */
export function rightWayRound(condition: Condition, weHave: HasField, theyHave: HasField): Condition {
  const { theirs: first, is, ours: formula } = condition;
  const second = /^=?\s*([\p{L}_][\p{L}\p{N}_]*)\s*$/u.exec(formula)?.[1];
  if (is !== '=' || second === undefined || (theyHave(first) && weHave(second))) return condition;
  return weHave(first) && theyHave(second) ? { theirs: second, is, ours: quoteName(first) } : condition;
}
