import type { GraphNode, PassNode } from '../graph.ts';
import { canFail, fitsBefore, fitTogether, hidesName } from './limits.ts';
import type { IncomingEdge, IncomingEdges } from './rewrite.ts';

/** The last assignments become part of the output. Other ways to the same end keep theirs. */
export function intoEnd(pass: PassNode, ways: IncomingEdges): boolean {
  const end = pass.next.to;
  if (end.kind !== 'succeed' || hidesName(pass, end)) return false;
  takeOver(pass, { ...end }, ways);
  return true;
}

/** A node that only a pass leads to begins with its assignments. */
export function intoNext(pass: PassNode, ways: IncomingEdges): boolean {
  const next = pass.next.to;
  if (!ways.isSole(pass.next) || hidesName(pass, next) || !fitsBefore(pass.before, next)) return false;
  takeOver(pass, next, ways);
  return true;
}

/** A pass with one way in happens on that way. */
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

/** `next` does what `node` assigned, and takes its place. */
export function takeOver(node: GraphNode & Pick<PassNode, 'next'>, next: GraphNode, ways: IncomingEdges): void {
  if (next.kind !== 'work' && outranks(node, next)) next.origin = node.origin;
  next.before = [...node.before, ...next.before];
  next.steps = [...node.steps, ...node.next.steps, ...next.steps];
  for (const { edge } of ways.all) edge.to = next;
}

/** Whether a fused state goes by the first node's name and line, and not by the second's. */
function outranks(first: GraphNode, second: GraphNode): boolean {
  return !second.origin.named && (first.origin.named || canFail(first));
}
