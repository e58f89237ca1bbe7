import { useEffect, useEffectEvent, useMemo, useState } from 'react';
import type { Graph } from '../../graph/graph.ts';
import { type Layout, layOut, shapeOf } from './layout.ts';

export interface Laid {
  readonly graph: Graph;
  readonly layout: Layout;
}

/** The graph with its layout. While a new shape is being laid out, it is the last one that was. */
export function useLayout(graph: Graph): Laid | undefined {
  const [elk] = useState(() => import('elkjs/lib/elk.bundled.js').then(({ default: Elk }) => new Elk()));
  const [laid, setLaid] = useState<(Laid & { readonly shape: string }) | Error>();
  const shape = useMemo(() => shapeOf(graph), [graph]);
  const begin = useEffectEvent(async (): Promise<Laid> => ({ graph, layout: await layOut(await elk, graph) }));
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
