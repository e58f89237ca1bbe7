import type { GraphNode, PassNode } from '../graph.ts';
import { canFail, fitsBefore, fitTogether, hidesName } from './limits.ts';
import type { IncomingEdge, IncomingEdges } from './rewrite.ts';

/** Folds the final assignments into the output. Other edges to the same end are unchanged. */
export function intoEnd(pass: PassNode, ways: IncomingEdges): boolean {
  const end = pass.next.to;
  if (end.kind !== 'succeed' || hidesName(pass, end)) return false;
  takeOver(pass, { ...end }, ways);
  return true;
}

/** Merges a pass into the next node, if the pass is that node's only predecessor. */
export function intoNext(pass: PassNode, ways: IncomingEdges): boolean {
  const next = pass.next.to;
  if (!ways.isSole(pass.next) || hidesName(pass, next) || !fitsBefore(pass.before, next)) return false;
  takeOver(pass, next, ways);
  return true;
}

/** Moves a pass with one incoming edge onto that edge. */
export function intoEdge(pass: PassNode, way: IncomingEdge | undefined): boolean {
  if (!way?.from || way.from.kind === 'pass') return false;
  const { from, edge } = way;
  if (pass.origin.named || (from.kind === 'work' ? canFail(pass) : hidesName(from, pass))) return false;
  if (!fitTogether([...from.before, ...edge.bindings], pass.before)) return false;
  if (from.kind === 'choice' && canFail(pass) && !canFail(from) && !from.origin.named) from.origin = pass.origin;
  edge.bindings = [...edge.bindings, ...pass.before];
  edge.steps = [...edge.steps, ...pass.steps, ...pass.next.steps];
  edge.to = pass.next.to;
  return true;
}

/** Replaces `node` with `next`, which takes over its assignments. */
export function takeOver(node: GraphNode & Pick<PassNode, 'next'>, next: GraphNode, ways: IncomingEdges): void {
  if (next.kind !== 'work' && outranks(node, next)) next.origin = node.origin;
  next.before = [...node.before, ...next.before];
  next.steps = [...node.steps, ...node.next.steps, ...next.steps];
  for (const { edge } of ways.all) edge.to = next;
}

/** Whether a fused state takes the first node's name and line rather than the second's. */
function outranks(first: GraphNode, second: GraphNode): boolean {
  return !second.origin.named && (first.origin.named || canFail(first));
}
