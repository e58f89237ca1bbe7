import { type Binding, type Edge, edgesOf, expressionsOf, type GraphNode, innerReadsOf, reachable } from './graph.ts';

/** The variables that are live (may still be read) on entry to a node. */
export type Liveness = (node: GraphNode) => ReadonlySet<string>;

/** Runs liveness analysis, and drops the internal bindings that nothing reads. */
export function pruneDead(start: Edge): Liveness {
  const nodes = reachable(start).reverse();
  const known = new Map<GraphNode, Set<string>>();
  const liveAt: Liveness = (node) => known.get(node) ?? new Set();

  const through = (node: GraphNode, prune: boolean): Set<string> => {
    const live = new Set([...expressionsOf(node).flatMap(({ reads }) => reads), ...innerReadsOf(node)]);
    for (const edge of edgesOf(node)) {
      const onEdge = new Set(liveAt(edge.to));
      const kept = stepBack(edge.bindings, onEdge);
      if (prune) edge.bindings = kept;
      for (const variable of onEdge) live.add(variable);
    }
    const kept = stepBack(node.before, live);
    if (prune) node.before = kept;
    return live;
  };

  for (let grown = true; grown; ) {
    grown = false;
    for (const node of nodes) {
      const live = through(node, false);
      grown ||= live.size > liveAt(node).size;
      known.set(node, live);
    }
  }
  for (const node of nodes) through(node, true);
  return liveAt;
}

/** Updates `live` backwards across `bindings`, and returns the bindings that are needed. */
function stepBack(bindings: readonly Binding[], live: Set<string>): Binding[] {
  const kept: Binding[] = [];
  for (const binding of bindings.toReversed()) {
    if (!live.delete(binding.variable) && binding.step === undefined && !binding.value.fallible) continue;
    kept.unshift(binding);
    for (const variable of binding.value.reads) live.add(variable);
  }
  return kept;
}
