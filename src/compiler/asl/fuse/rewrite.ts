import { type Edge, edgesOf, type GraphNode, type PassNode, reachable } from '../graph.ts';

export interface IncomingEdge {
  /** Absent for the start. */
  readonly from: GraphNode | undefined;
  readonly edge: Edge;
}

/** The edges that lead to one node. */
export interface IncomingEdges {
  readonly all: readonly IncomingEdge[];
  /** The incoming edge, if there is exactly one. */
  readonly only: IncomingEdge | undefined;
  /** Whether this outgoing edge is the only edge into its target. */
  isSole(edge: Edge): boolean;
}

/** Changes the graph at `node` if it can. */
export type Rewrite = (node: GraphNode, ways: IncomingEdges) => boolean;

/** Rewrites until nothing changes. */
export function rewriteAll(start: Edge, rewrite: Rewrite): void {
  for (let changed = true; changed; ) {
    skipEmpty(start);
    const nodes = reachable(start).reverse();
    const ways = waysIn(start, nodes);
    const isSole = ({ to }: Edge): boolean => ways.get(to)?.length === 1;
    // A rewrite invalidates the edge data of neighbouring nodes, so they wait for the next pass.
    const touched = new Set<GraphNode>();
    for (const node of nodes) {
      const all = ways.get(node) ?? [];
      const only = all.length === 1 ? all[0] : undefined;
      const around = [node, ...all.flatMap(({ from }) => from ?? []), ...edgesOf(node).map(({ to }) => to)];
      if (around.some((each) => touched.has(each))) continue;
      if (rewrite(node, { all, only, isSole })) for (const each of around) touched.add(each);
    }
    changed = touched.size > 0;
  }
}

function waysIn(start: Edge, nodes: readonly GraphNode[]): Map<GraphNode, IncomingEdge[]> {
  const ways = new Map<GraphNode, IncomingEdge[]>(nodes.map((node) => [node, []]));
  ways.get(start.to)?.push({ from: undefined, edge: start });
  for (const from of nodes) for (const edge of edgesOf(from)) ways.get(edge.to)?.push({ from, edge });
  return ways;
}

/** Removes empty passes, such as labels and step marks. */
function skipEmpty(start: Edge): void {
  const edges = [start];
  const seen = new Set<GraphNode>();
  for (const edge of edges) {
    // An empty loop keeps one of its passes.
    for (const passed = new Set<GraphNode>(); isEmpty(edge.to) && !passed.has(edge.to); edge.to = edge.to.next.to) {
      passed.add(edge.to);
      edge.steps = [...new Set([...edge.steps, ...edge.to.steps, ...edge.to.next.steps])];
    }
    if (!seen.has(edge.to)) edges.push(...edgesOf(edge.to));
    seen.add(edge.to);
  }
}

function isEmpty(node: GraphNode): node is PassNode {
  return node.kind === 'pass' && node.before.length === 0;
}
