import type { Flow, State } from '#model/asl.ts';

/** Every state of a definition, those of branches and iterations too. */
export function statesOf(flow: Flow | undefined): State[] {
  return Object.values(flow?.States ?? {}).flatMap((state) => {
    const inner = state.Type === 'Map' ? [state.ItemProcessor] : state.Type === 'Parallel' ? state.Branches : [];
    return [state, ...inner.flatMap(statesOf)];
  });
}
