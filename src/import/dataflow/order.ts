import { fieldsOf } from '#expressions/lower.ts';
import type { FlowNode, Input, Outlet } from './dataflow.ts';

/** How a graph of ports becomes a list of steps, each of which takes the rows of one other. */
export interface Arrangement {
  /** The nodes that lead to a target, in topological order. One list for each load order. */
  readonly stages: readonly (readonly FlowNode[])[];
  /** Whose rows each input takes. */
  readonly parents: ReadonlyMap<Input, Outlet>;
  /** By transformation: the ports that it or a later one reads, in lower case. */
  readonly used: ReadonlyMap<string, ReadonlySet<string>>;
  /** Of those, the ones that a later one reads. */
  readonly passedOn: ReadonlyMap<string, ReadonlySet<string>>;
}

export function isGenerator(node: FlowNode | undefined): node is FlowNode<'sequence'> {
  return node?.kind === 'sequence' && node.inputs.every((input) => outletsOf(input).length === 0);
}

export function outletsOf({ ports, links = [] }: Input): Outlet[] {
  const all = [...links, ...ports.flatMap(({ from }) => from ?? [])];
  return [...new Map(all.map(({ node, group }) => [`${node}.${group}`, { node, group }])).values()];
}

export function arrange(nodes: ReadonlyMap<string, FlowNode>): Arrangement {
  const stages = inLoadOrder(nodes);
  const order = stages.flat();
  return { stages, parents: parentsOf(order), ...usedPorts(order) };
}

function inLoadOrder(nodes: ReadonlyMap<string, FlowNode>): FlowNode[][] {
  const seen = new Set<FlowNode>();
  const feeders = (node: FlowNode): FlowNode[] =>
    node.inputs
      .flatMap(outletsOf)
      .flatMap((outlet) => nodes.get(outlet.node) ?? [])
      .filter((each) => !isGenerator(each));
  // An expression that only a sequence feeds has no rows of its own, so it comes after those that do.
  const floats = (node: FlowNode): number => Number(isPassive(node) && feeders(node).length === 0);
  const visit = (node: FlowNode): FlowNode[] => {
    if (seen.has(node)) return [];
    seen.add(node);
    return [
      ...feeders(node)
        .sort((a, b) => floats(a) - floats(b))
        .flatMap(visit),
      node,
    ];
  };
  const targets = [...nodes.values()].filter((node) => node.kind === 'target');
  const orders = [...new Set(targets.map(({ loadOrder }) => loadOrder))].sort((a, b) => a - b);
  return orders.map((order) => targets.filter(({ loadOrder }) => loadOrder === order).flatMap(visit));
}

/** A passive transformation outputs one row per input row, so its ports can be combined with another's. */
function isPassive(node: FlowNode): boolean {
  if (node.kind === 'lookup') return node.onMultiple !== 'all';
  return ['expression', 'sequence', 'procedure', 'unsupported'].includes(node.kind);
}

/** An input takes the rows of the last of its feeders, and that one must then come after the others too. */
function parentsOf(order: readonly FlowNode[]): Map<Input, Outlet> {
  const places = new Map(order.map(({ name }, place) => [name, place]));
  const placeOf = ({ node }: Outlet): number => places.get(node) ?? -1;
  const inherited = new Map<string, Outlet[]>();
  const parents = new Map<Input, Outlet>();
  for (const [place, node] of [...order.entries()].reverse()) {
    for (const input of node.inputs) {
      const [parent, ...others] = [...outletsOf(input), ...((isPassive(node) && inherited.get(node.name)) || [])]
        .filter((outlet) => placeOf(outlet) >= 0 && placeOf(outlet) < place)
        .sort((a, b) => placeOf(b) - placeOf(a));
      if (!parent) continue;
      parents.set(input, parent);
      inherited.set(parent.node, [...new Set([...(inherited.get(parent.node) ?? []), ...others])]);
    }
  }
  return parents;
}

function usedPorts(order: readonly FlowNode[]): Pick<Arrangement, 'used' | 'passedOn'> {
  const passedOn = new Map(order.map(({ name }) => [name, new Set<string>()]));
  const used = new Map<string, Set<string>>();
  for (const node of order.toReversed()) {
    const own = new Set([...(passedOn.get(node.name) ?? []), ...readBy(node).map((port) => port.toLowerCase())]);
    used.set(node.name, own);
    for (const { name, from } of node.inputs.flatMap(({ ports }) => ports)) {
      if (from && own.has(name.toLowerCase())) passedOn.get(from.node)?.add(from.port.toLowerCase());
    }
  }
  return { used, passedOn };
}

function readBy(node: FlowNode): readonly string[] {
  const inputs = node.inputs.flatMap(({ ports }) => ports.map(({ name }) => name));
  switch (node.kind) {
    case 'expression':
      return node.fields.flatMap(({ formula }) => fieldsOf(formula));
    case 'aggregator':
      return [...node.by, ...node.fields.flatMap(({ formula }) => fieldsOf(formula))];
    case 'filter':
      return fieldsOf(node.condition);
    case 'strategy':
      return fieldsOf(node.formula);
    case 'router':
      return Object.values(node.groups).flatMap(fieldsOf);
    case 'lookup':
    case 'joiner':
      return node.on.flatMap(({ theirs, ours }) => [theirs, ours]);
    case 'sorter':
      return node.distinct ? inputs : node.keys.map(({ port }) => port);
    case 'rank':
      return [...node.by, node.order.port];
    case 'normalizer':
      return node.repeats.flatMap(({ of }) => of);
    case 'sequence':
    case 'union':
      return [];
    default:
      return inputs;
  }
}
