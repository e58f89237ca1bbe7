import type { StepGraph, StepGraphEdge } from '../../graph/graph.ts';
import type { Tone } from '../ui/feedback.tsx';

/** A marker on a step: a run's outcome there, or a problem. */
export interface Mark {
  readonly tone: Tone;
  /** A few characters: `3×`, `120 rows`. */
  readonly note?: string;
  /** How many times a run reached it. 0 if that is unknown. */
  readonly times?: number;
}

export type Marks = ReadonlyMap<string, Mark>;

/** The edges that a run took, inferred from the steps that it reached. */
export function takenEdges({ nodes, edges }: StepGraph, marks: Marks): Set<StepGraphEdge> {
  const junctions = new Set(nodes.filter(({ shape }) => shape === 'junction').map(({ id }) => id));
  const taken = new Set<StepGraphEdge>();
  const passed = new Set(
    nodes.filter(({ parent = '', id }) => id === `$in.${parent}` && marks.has(parent)).map(({ id }) => id),
  );
  for (const { id } of nodes) {
    const { tone, times = 1 } = marks.get(id) ?? {};
    if ((!tone && !passed.has(id)) || times === 0) continue;
    const ways = edges.filter(({ from }) => from === id);
    const toSteps = ways.filter(({ to }) => marks.has(to) && marks.get(to)?.times !== 0);
    // An empty branch was taken if the run left this node more often than it entered the other branches.
    const direct = ways.filter(({ to, kind }) => junctions.has(to) && kind !== 'fault').slice(-1);
    const stayed = tone !== undefined && tone !== 'success' && !toSteps.some(({ kind }) => kind === 'fault');
    const left = stayed ? times - 1 : times;
    const arrived = toSteps.reduce((sum, { to }) => sum + (marks.get(to)?.times ?? 1), 0);
    for (const edge of left > arrived ? [...toSteps, ...direct] : toSteps) {
      taken.add(edge);
      passed.add(edge.to);
    }
  }
  return taken;
}
