import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { describeStep } from './captions.ts';
import { listAt, oneLine, type StepGraph, type StepGraphEdge, type StepGraphNode } from './graph.ts';

/** The edges show the flow of rows. A step's id is `steps.<index>`. */
export function mappingGraph(mapping: JsonObject): StepGraph {
  const nodes: StepGraphNode[] = [];
  const edges: StepGraphEdge[] = [];
  const named = new Map<string, string>();
  for (const [index, written] of listAt(mapping.steps).entries()) {
    const step = isObject(written) ? written : {};
    const to = `steps.${index}`;
    const caption = describeStep('mappingStep', step);
    const link = (source: Json): void => {
      const [name = '', ...group] = oneLine(source).split('.');
      const from = named.get(name.toLowerCase());
      if (from)
        edges.push(
          group.length > 0 ? { from, to, kind: 'branch', label: group.join('.') } : { from, to, kind: 'next' },
        );
    };
    const others = otherSources(step, caption.kind);
    const takesRows = caption.kind !== 'read' && !(Array.isArray(step.union) && others.length > 1);
    if (takesRows && step.from) link(step.from);
    else if (takesRows && index > 0)
      edges.push({ from: `steps.${index - 1}`, to, kind: 'next', slot: ['steps', index] });
    others.forEach(link);
    nodes.push({ id: to, shape: 'step', ...caption, path: ['steps', index] });
    if (step.name) named.set(oneLine(step.name).toLowerCase(), to);
  }
  return { nodes, edges };
}

/** A step lists its other inputs under `with`. A union may also list them directly. */
function otherSources(step: JsonObject, kind: string): Json[] {
  const keys = step[kind];
  return [(isObject(keys) ? keys.with : step.union) ?? []].flat();
}
