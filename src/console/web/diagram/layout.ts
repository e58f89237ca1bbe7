import type { Viewport } from '@xyflow/react';
import type { ELK, ElkNode, ElkPoint } from 'elkjs/lib/elk-api.js';
import { useEffect, useEffectEvent, useMemo, useState } from 'react';
import type { StepGraph } from '../../graph/graph.ts';
import { ElkGraph, labelWidth } from './elk-graph.ts';

interface LayoutBox extends ElkPoint {
  readonly width: number;
  readonly height: number;
}

/** Where everything is, from the diagram's corner. */
interface Layout {
  readonly width: number;
  readonly height: number;
  readonly boxes: ReadonlyMap<string, LayoutBox>;
  /** In the order of the graph's edges. */
  readonly routes: readonly { readonly points: readonly ElkPoint[]; readonly label?: LayoutBox }[];
}

/** All that the layout depends on. While this stays the same, typing moves nothing. */
function layoutKey({ nodes, edges }: StepGraph): string {
  return JSON.stringify([
    nodes.map(({ id, shape }) => [id, shape]),
    edges.map((each) => [each.from, each.to, labelWidth(each)]),
  ]);
}

export async function layOut(elk: ELK, graph: StepGraph): Promise<Layout> {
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

function boxOf({ x = 0, y = 0, width = 0, height = 0 }: Partial<LayoutBox>): LayoutBox {
  return { x, y, width, height };
}

export interface LaidOutGraph {
  readonly graph: StepGraph;
  readonly layout: Layout;
}

/** The graph with its layout. While a new layout is being computed, it returns the previous one. */
export function useLayout(graph: StepGraph): LaidOutGraph | undefined {
  const [elk] = useState(() => import('elkjs/lib/elk.bundled.js').then(({ default: Elk }) => new Elk()));
  const [laid, setLaid] = useState<(LaidOutGraph & { readonly shape: string }) | Error>();
  const shape = useMemo(() => layoutKey(graph), [graph]);
  const begin = useEffectEvent(async (): Promise<LaidOutGraph> => ({ graph, layout: await layOut(await elk, graph) }));
  useEffect(() => {
    let wanted = true;
    begin().then((made) => wanted && setLaid({ ...made, shape }), setLaid);
    return () => {
      wanted = false;
    };
  }, [shape]);
  const current = useMemo(
    () => (!(laid instanceof Error) && laid?.shape === shape ? { graph, layout: laid.layout } : laid),
    [laid, graph, shape],
  );
  if (current instanceof Error) throw current;
  return current;
}

type Size = Pick<LayoutBox, 'width' | 'height'>;

const MARGIN = 24;
/** Smaller than this, the steps cannot be read. */
const READABLE = 0.7;

/** Fits the whole diagram if it stays readable, and otherwise shows its start. */
export function openingView(layout: Layout, frame: Size): Viewport {
  const fitting = Math.min((frame.width - 2 * MARGIN) / layout.width, (frame.height - 2 * MARGIN) / layout.height);
  const zoom = Math.min(Math.max(fitting, READABLE), 1);
  const [first] = [...layout.boxes.values()].sort((a, b) => a.y - b.y);
  const middle = layout.width * zoom > frame.width && first ? first.x + first.width / 2 : layout.width / 2;
  return { zoom, x: frame.width / 2 - middle * zoom, y: MARGIN };
}

/** Undefined if the top of the box is in view already. */
export function viewShowing(box: LayoutBox, { x, y, zoom }: Viewport, frame: Size): Viewport | undefined {
  const [left, top] = [box.x * zoom + x, box.y * zoom + y];
  const [width, height] = [Math.min(box.width, 232) * zoom, Math.min(box.height, 52) * zoom];
  const across = left < 0 || left + width > frame.width ? (frame.width - width) / 2 - left : 0;
  const down = top < 0 || top + height > frame.height ? (frame.height - height) / 2 - top : 0;
  return across || down ? { zoom, x: x + across, y: y + down } : undefined;
}
