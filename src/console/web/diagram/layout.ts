import type { ELK, ElkNode, ElkPoint } from 'elkjs/lib/elk-api.js';
import type { Graph } from '../../graph/graph.ts';
import { ElkGraph, labelWidth } from './elk-graph.ts';

export interface Box extends ElkPoint {
  readonly width: number;
  readonly height: number;
}

/** Where everything is, from the diagram's corner. */
export interface Layout {
  readonly width: number;
  readonly height: number;
  readonly boxes: ReadonlyMap<string, Box>;
  /** In the order of the graph's edges. */
  readonly routes: readonly { readonly points: readonly ElkPoint[]; readonly label?: Box }[];
}

/** All that the layout depends on. While this stays the same, typing moves nothing. */
export function shapeOf({ nodes, edges }: Graph): string {
  return JSON.stringify([
    nodes.map(({ id, shape }) => [id, shape]),
    edges.map((each) => [each.from, each.to, labelWidth(each)]),
  ]);
}

export async function layOut(elk: ELK, graph: Graph): Promise<Layout> {
  const asked = new ElkGraph(graph);
  const root: ElkNode = await elk.layout(asked.root);
  const within = (node: ElkNode): ElkNode[] => (node.children ?? []).flatMap((child) => [child, ...within(child)]);
  const nodes = within(root);
  const laid = new Map([root, ...nodes].flatMap(({ edges = [] }) => edges.map((leg) => [leg.id, leg])));
  const routes = asked.routes.map(({ legs, isBack }) => {
    const points = legs
      .flatMap((id) => laid.get(id)?.sections ?? [])
      .flatMap(({ startPoint, bendPoints = [], endPoint }) => [startPoint, ...bendPoints, endPoint]);
    const [label] = legs.flatMap((id) => laid.get(id)?.labels ?? []);
    return { points: isBack ? points.reverse() : points, label: label && boxOf(label) };
  });
  return { ...boxOf(root), boxes: new Map(nodes.map((node) => [node.id, boxOf(node)])), routes };
}

function boxOf({ x = 0, y = 0, width = 0, height = 0 }: Partial<Box>): Box {
  return { x, y, width, height };
}
