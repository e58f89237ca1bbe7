import type { ElkExtendedEdge, ElkNode, ElkPort, LayoutOptions } from 'elkjs/lib/elk-api.js';
import type { StepGraph, StepGraphEdge, StepGraphNode } from '../../graph/graph.ts';

const SIZES = {
  step: { width: 232, height: 52 },
  terminal: { width: 168, height: 40 },
  junction: { width: 8, height: 8 },
  group: {},
};

const FLOW: LayoutOptions = {
  'elk.algorithm': 'layered',
  'elk.direction': 'DOWN',
  'elk.edgeRouting': 'ORTHOGONAL',
  'elk.separateConnectedComponents': 'false',
  'elk.spacing.nodeNode': '32',
  'elk.spacing.edgeNode': '22',
  'elk.spacing.edgeEdge': '18',
  'elk.layered.spacing.nodeNodeBetweenLayers': '36',
  'elk.layered.spacing.edgeNodeBetweenLayers': '18',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.considerModelOrder.strategy': 'PREFER_EDGES',
};

/** A process is read as it is written: branches from left to right, each beginning right below its decision. */
const AS_WRITTEN: LayoutOptions = {
  'elk.layered.crossingMinimization.strategy': 'NONE',
  'elk.layered.layering.strategy': 'LONGEST_PATH_SOURCE',
};

const PORTS: LayoutOptions = { 'elk.portConstraints': 'FIXED_SIDE', 'elk.portAlignment.default': 'CENTER' };

/** A loop's back edge runs down its right side, so the left padding balances it. */
function groupOptions(kind: string): LayoutOptions {
  const [left, right] = kind === 'forEach' ? [40, 17] : [24, 24];
  return {
    ...FLOW,
    ...AS_WRITTEN,
    'elk.padding': `[top=54,left=${left},bottom=16,right=${right}]`,
    'elk.nodeSize.constraints': 'MINIMUM_SIZE',
    'elk.nodeSize.minimum': '(280, 100)',
  };
}

export function labelWidth({ label = '' }: StepGraphEdge): number {
  return Math.min(Math.ceil(label.length / 4) * 27 + 16, SIZES.step.width);
}

/**
 * A graph in ELK's format. Each group is laid out separately, since only then does ELK keep branches in their written
 * order. So a jump that crosses a group's boundary is split there into legs.
 */
export class ElkGraph {
  /** For each of the graph's edges: the ids of its legs from the top, and whether it leads up. */
  readonly routes: readonly { readonly legs: readonly string[]; readonly isBack: boolean }[];
  readonly root: ElkNode;
  private readonly nodes: ReadonlyMap<string, StepGraphNode & { readonly order: number }>;
  private readonly ports: { readonly node: string; readonly port: ElkPort }[] = [];
  private readonly legs: { readonly within: string | undefined; readonly leg: ElkExtendedEdge }[] = [];

  constructor({ nodes, edges }: StepGraph) {
    this.nodes = new Map(nodes.map((node, order) => [node.id, { ...node, order }]));
    this.routes = edges.map((edge, index) => this.route(edge, index));
    const inside = Map.groupBy(nodes, ({ parent }) => parent);
    const ports = Map.groupBy(this.ports, ({ node }) => node);
    const legs = Map.groupBy(this.legs, ({ within }) => within);
    const contents = (id: string | undefined): Partial<ElkNode> => ({
      edges: legs.get(id)?.map(({ leg }) => leg),
      children: inside.get(id)?.map(({ id, shape, kind }) => ({
        id,
        ...SIZES[shape],
        ...contents(id),
        ports: [...new Map(ports.get(id)?.map(({ port }) => [port.id, port])).values()],
        layoutOptions: { ...PORTS, ...(shape === 'group' && groupOptions(kind)) },
      })),
    });
    const layoutOptions = {
      ...FLOW,
      ...(this.nodes.has('$start') && AS_WRITTEN),
      'elk.json.shapeCoords': 'ROOT',
      'elk.json.edgeCoords': 'ROOT',
    };
    this.root = { id: '$root', layoutOptions, ...contents(undefined) };
  }

  /** A back edge is laid out as a forward edge, so that the steps stay in their written order. */
  private route(edge: StepGraphEdge, index: number): ElkGraph['routes'][number] {
    const isBack = (this.nodes.get(edge.to)?.order ?? 0) < (this.nodes.get(edge.from)?.order ?? 0);
    const [top, bottom] = isBack ? [edge.to, edge.from] : [edge.from, edge.to];
    const [aroundTop, aroundBottom] = [this.around(top), this.around(bottom)];
    const left = aroundTop.filter((group) => !aroundBottom.includes(group));
    const entered = aroundBottom.filter((group) => !aroundTop.includes(group)).reverse();
    const holders = [...left, aroundTop[left.length], ...entered];
    const stops = [
      this.port(top, isBack || edge.kind === 'fault' ? 'EAST' : 'SOUTH'),
      ...[...left, ...entered].map((group) => this.port(group, 'EAST', index)),
      this.port(bottom, isBack ? 'EAST' : 'NORTH'),
    ];
    const label = {
      text: 'label',
      width: labelWidth(edge),
      height: 20,
      layoutOptions: { 'elk.edgeLabels.inline': 'true' },
    };
    const layoutOptions = {
      'elk.layered.priority.straightness': edge.kind === 'next' ? '10' : '1',
    };
    const legs = holders.map((within, at) => {
      const id = `${index}.${at}`;
      const [sources, targets] = [stops.slice(at, at + 1), stops.slice(at + 1, at + 2)];
      this.legs.push({
        within,
        leg: { id, sources, targets, layoutOptions, labels: edge.label && at === left.length ? [label] : [] },
      });
      return id;
    });
    return { legs, isBack };
  }

  /** The groups that a node is in, innermost first. */
  private around(id: string): string[] {
    const parent = this.nodes.get(id)?.parent;
    return parent === undefined ? [] : [parent, ...this.around(parent)];
  }

  /** Edges share the port of a side, unless one is for an edge alone. */
  private port(node: string, side: 'NORTH' | 'SOUTH' | 'EAST', edge?: number): string {
    const id = [node, side, edge].join(' ');
    this.ports.push({ node, port: { id, layoutOptions: { 'elk.port.side': side } } });
    return id;
  }
}
