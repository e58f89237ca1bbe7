import type { Expression } from '#xquery/check/expression.ts';
import type { Emitted } from './emit.ts';
import type { WorkNode } from './graph.ts';

/** In an iteration's flow, the item that it was given. */
export const ITERATION_INPUT = '$states.input';

/** The item and index in an iteration of an `indexed` Map. */
export const INDEXED = { item: `${ITERATION_INPUT}.item`, index: `${ITERATION_INPUT}.index` } as const;

/** Only an `ItemSelector` sees it. */
export const ITEM_INDEX = '$states.context.Map.Item.Index';

/** A Map over a list, whose iterations are in the run's own history. */
export function inlineMap(
  items: Expression,
  iteration: Emitted,
  concurrency: number,
  indexed: boolean,
): Pick<WorkNode, 'inputs' | 'state' | 'gate'> {
  return {
    inputs: { Items: items },
    gate: 'Items',
    state: (inputs) => ({
      Type: 'Map',
      ...inputs,
      ...(indexed && { ItemSelector: { item: '{% $states.context.Map.Item.Value %}', index: `{% ${ITEM_INDEX} %}` } }),
      MaxConcurrency: concurrency,
      ItemProcessor: { ProcessorConfig: { Mode: 'INLINE' }, ...iteration.flow },
    }),
  };
}
