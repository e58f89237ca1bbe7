import type { Expression } from '#xquery/check/expression.ts';
import { weightOf } from '../bindings.ts';
import { type Binding, bindingsOf, expressionsOf, type GraphNode, innerReadsOf, valuesOf } from '../graph.ts';

export function canFail(node: GraphNode): boolean {
  return valuesOf(node).some(({ fallible }) => fallible);
}

/**
 * Whether fusing would hide a name. A named step keeps a state of that name, which must not fail for any other step.
 */
export function hidesName(first: GraphNode, second: GraphNode): boolean {
  if (first.origin.site === second.origin.site) return false;
  const overshadows = (named: GraphNode, other: GraphNode): boolean =>
    named.origin.named && (other.origin.named || other.kind === 'work' || failsOutside(other, named));
  return overshadows(first, second) || overshadows(second, first);
}

function failsOutside(node: GraphNode, { origin }: GraphNode): boolean {
  if (node.kind !== 'pass') return canFail(node);
  const inside = `${origin.site.path.join('.')}.`;
  return node.before.some(({ step, value }) => value.fallible && !step?.startsWith(inside));
}

/** Fused code repeats the bindings that it depends on, so it grows with the square of their number. */
export const MAX_CODE = 3000;

/**
 * Whether one state can do `first`, and then the bindings `later` and the expressions `others`, with the same outcome.
 */
export function fitTogether(
  first: readonly Binding[],
  later: readonly Binding[],
  others: readonly Expression[] = [],
): boolean {
  const read = new Set([...later.map(({ value }) => value), ...others].flatMap(({ reads }) => reads));
  if (first.some(({ variable, value }) => value.volatile && read.has(variable))) return false;
  if ([...first, ...later].reduce((sum, { value }) => sum + value.code.length, 0) > MAX_CODE) return false;
  // All that one state assigns shares one size limit, and two steps that each fit must not fail together.
  const ofDifferentSteps = (a: Binding, b: Binding): boolean =>
    a.step !== b.step && a.variable !== b.variable && !(a.step === undefined && b.value.reads.includes(a.variable));
  return !first.some((a) => later.some((b) => ofDifferentSteps(a, b) && weightOf(a.value) + weightOf(b.value) > 2));
}

/** Whether `bindings` can be prepended to `node`. */
export function fitsBefore(bindings: readonly Binding[], node: GraphNode): boolean {
  if (!fitTogether(bindings, bindingsOf(node), expressionsOf(node))) return false;
  if (node.kind === 'fail') return !bindings.some(({ value }) => value.fallible || value.volatile);
  if (node.kind !== 'work') return true;
  // ASL assigns after the state's work, which is too late for a binding that can fail or that an inner flow reads.
  const inner = innerReadsOf(node);
  return !bindings.some(({ variable, value }) => value.fallible || inner.includes(variable));
}
