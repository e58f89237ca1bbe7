import { Background, MiniMap, Panel, ReactFlow, ReactFlowProvider, useReactFlow, ViewportPortal } from '@xyflow/react';
import { Maximize, Minus, Plus } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import type { StepGraph, YamlPath } from '../../graph/graph.ts';
import { IconButton } from '../ui/button.tsx';
import { Loading } from '../ui/feedback.tsx';
import { Edges } from './edges.tsx';
import { type LaidOutGraph, openingView, useLayout, viewShowing } from './layout.ts';
import { type DrawnNode, NodeView } from './node.tsx';
import { type Marks, takenEdges } from './trace.ts';

interface DiagramProps {
  readonly graph: StepGraph;
  /** By node id. */
  readonly marks?: Marks;
  /** The marks are a run's path: the edges between them are highlighted, and the rest is dimmed. */
  readonly trace?: boolean;
  /** It is kept in view. */
  readonly selected?: string;
  /** Called with undefined for a click on the background. */
  onSelect?(id: string | undefined): void;
  /** Gives each edge a button that adds a step there. */
  onInsert?(slot: YamlPath): void;
}

const NODE_TYPES = { drawn: NodeView };
const NODES_WORTH_A_MAP = 30;

/** A process or mapping with automatic layout. It fills its parent. Change its `key` to reset the view. */
export function Diagram(props: DiagramProps): ReactNode {
  const laid = useLayout(props.graph);
  return <ReactFlowProvider>{laid ? <Canvas {...props} {...laid} /> : <Loading />}</ReactFlowProvider>;
}

function Canvas({
  graph,
  layout,
  marks,
  trace = false,
  selected,
  onSelect,
  onInsert,
}: DiagramProps & LaidOutGraph): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const flow = useReactFlow();
  const [isPlaced, setPlaced] = useState(false);
  const taken = useMemo(() => (trace && marks ? takenEdges(graph, marks) : undefined), [trace, graph, marks]);
  const nodes = useMemo(
    () =>
      graph.nodes.map((node): DrawnNode => {
        const { id } = node;
        const { x = 0, y = 0, width, height } = layout.boxes.get(id) ?? {};
        const mark = marks?.get(id);
        const data = { node, mark, faint: trace && !mark, current: id === selected };
        return { id, type: 'drawn', position: { x, y }, width, height, data, className: `is-${node.shape}` };
      }),
    [graph, layout, marks, trace, selected],
  );

  const reveal = (id: string | undefined, duration: number): void => {
    const box = layout.boxes.get(id ?? '');
    const view = box && frame.current && viewShowing(box, flow.getViewport(), frame.current.getBoundingClientRect());
    if (view) void flow.setViewport(view, { duration });
  };
  const open = async (): Promise<void> => {
    if (frame.current) await flow.setViewport(openingView(layout, frame.current.getBoundingClientRect()));
    reveal(selected, 0);
    setPlaced(true);
  };
  const follow = useEffectEvent((id: string | undefined) => {
    if (isPlaced) reveal(id, 200);
    // A step that is moved with the keyboard keeps the focus.
    const step = frame.current?.querySelector<HTMLElement>(`[data-step="${id}"]`);
    if (frame.current?.querySelector('[data-step]:focus')) step?.focus({ preventScroll: true });
  });
  const isLaidOut = layout.boxes.has(selected ?? '');
  useEffect(() => void (isLaidOut && follow(selected)), [selected, isLaidOut]);

  return (
    <section
      className="diagram"
      ref={frame}
      aria-label="Diagram"
      data-placed={isPlaced}
      onFocus={({ target }) => target.matches(':focus-visible') && reveal(target.dataset.step, 200)}
    >
      <ReactFlow
        nodes={nodes}
        nodeTypes={NODE_TYPES}
        onInit={open}
        onNodeClick={(_, { id, data }) => data.node.shape !== 'junction' && onSelect?.(id)}
        onPaneClick={() => onSelect?.(undefined)}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        elementsSelectable={false}
        panOnScroll
        zoomOnDoubleClick={false}
        minZoom={0.05}
        maxZoom={1.5}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        selectionKeyCode={null}
      >
        <Background gap={20} />
        <ViewportPortal>
          <Edges graph={graph} layout={layout} taken={taken} onInsert={onInsert} />
        </ViewportPortal>
        <Panel position="bottom-left" className="diagram-tools">
          <IconButton icon={Plus} label="Zoom in" onClick={() => flow.zoomIn({ duration: 150 })} />
          <IconButton icon={Minus} label="Zoom out" onClick={() => flow.zoomOut({ duration: 150 })} />
          <IconButton icon={Maximize} label="Show all" onClick={() => flow.fitView({ maxZoom: 1, duration: 200 })} />
        </Panel>
        {nodes.length > NODES_WORTH_A_MAP && (
          <MiniMap pannable nodeClassName={(node) => node.className ?? ''} style={{ width: 96, height: 124 }} />
        )}
      </ReactFlow>
    </section>
  );
}
