import { type Comparison, JOIN_COMPARISONS } from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';
import type { FlowMatch } from './dataflow.ts';

const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  '=': '=',
  '!=': '!=',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
};

/** A join's or a lookup's `A = B AND C <= D`, with the ports in `theirs` on the left. Nothing if it is anything else. */
export function readMatches(condition: string, theirs: readonly string[]): FlowMatch[] | undefined {
  const matches: FlowMatch[] = [];
  for (const part of condition.trim().split(/\s+AND\s+/i)) {
    const [, left = '', sign, right = ''] = /^([^\s<>=!]+)\s*([<>=!]+)\s*([^\s<>=!]+)$/.exec(part) ?? [];
    const is = sign === '<>' ? '!=' : JOIN_COMPARISONS.find((each) => each === sign);
    if (!is) return undefined;
    const isMirrored = matchName(left, theirs) === undefined && matchName(right, theirs) !== undefined;
    matches.push(isMirrored ? { theirs: right, is: MIRRORED[is], ours: left } : { theirs: left, is, ours: right });
  }
  return matches;
}
