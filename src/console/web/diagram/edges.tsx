import type { ElkPoint } from 'elkjs/lib/elk-api.js';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { StepGraphEdge, StepGraphNode, YamlPath } from '../../graph/graph.ts';
import type { LaidOutGraph } from './layout.ts';

interface EdgesProps extends LaidOutGraph {
  /** If given, the others are faint. */
  readonly taken?: ReadonlySet<StepGraphEdge>;
  onInsert?(slot: YamlPath): void;
}

const CORNER = 10;

export function Edges({ graph, layout, taken, onInsert }: EdgesProps): ReactNode {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const drawn = graph.edges.map((edge, key) => ({
    key,
    edge,
    ...(layout.routes[key] ?? { points: [] }),
    look: { 'data-kind': edge.kind, 'data-taken': taken?.has(edge) },
    to: nodes.get(edge.to),
    from: nodes.get(edge.from),
  }));
  return (
    <>
      <svg className="edges" width={layout.width} height={layout.height} aria-hidden>
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="7.5"
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0.5 0.5 8 4 0.5 7.5z" fill="context-stroke" />
        </marker>
        {drawn
          .toSorted((a, b) => Number(a.look['data-taken'] ?? 0) - Number(b.look['data-taken'] ?? 0))
          .map(({ key, edge, points, look, to }) => (
            <path
              key={key}
              className="edge"
              d={rounded(points)}
              markerEnd={to?.shape === 'junction' && edge.kind !== 'loop' ? undefined : 'url(#arrow)'}
              {...look}
            />
          ))}
      </svg>
      {drawn.map(
        ({ key, edge, label, look }) =>
          label && (
            <div key={key} className="edge-label" style={{ left: label.x, top: label.y, width: label.width }} {...look}>
              <span title={edge.label}>{shortened(edge.label ?? '')}</span>
            </div>
          ),
      )}
      {drawn.map(({ key, edge: { slot, label: condition }, points, label, from, to }) => {
        if (!onInsert || !slot) return undefined;
        const { x, y } = label
          ? { x: label.x + label.width / 2, y: label.y + 34 }
          : slotPoint(points, from?.shape !== 'junction' || to?.shape === 'junction');
        const where = condition ? `under ${condition}` : placeBetween(from, to, nodes.get(from?.parent ?? ''));
        return (
          <button
            key={key}
            type="button"
            className="edge-add nopan"
            style={{ left: x, top: y }}
            aria-label={`Add a step ${where}`}
            title="Add a step"
            onClick={() => onInsert(slot)}
          >
            <Plus />
          </button>
        );
      })}
    </>
  );
}

/** Describes an edge's position for screen readers. `group` is the one around `from`. */
function placeBetween(from?: StepGraphNode, to?: StepGraphNode, group?: StepGraphNode): string {
  if (from?.title) return `after ${from.title}`;
  if (group && from?.id === `$in.${group.id}`) return `inside ${group.title}`;
  return `before ${to?.title || 'the branches join'}`;
}

/** The conditions of one decision often share a prefix, so the middle is elided. */
function shortened(label: string): string {
  return label.length > 36 ? `${label.slice(0, 13)}…${label.slice(-21)}` : label;
}

/** Near the step that the edge leaves or, where several edges leave together, near the one that it leads to. */
function slotPoint(points: readonly ElkPoint[], atStart: boolean): ElkPoint {
  const { x = 0, y = 0 } = points.at(atStart ? 0 : -1) ?? {};
  return { x, y: y + (atStart ? 15 : -21) };
}

function rounded(points: readonly ElkPoint[]): string {
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before || !after) return `${before ? 'L' : 'M'}${point.x} ${point.y}`;
      return `L${towards(point, before)} Q${point.x} ${point.y} ${towards(point, after)}`;
    })
    .join(' ');
}

function towards(from: ElkPoint, to: ElkPoint): string {
  const share = Math.min(CORNER / Math.hypot(to.x - from.x, to.y - from.y), 0.5);
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}
