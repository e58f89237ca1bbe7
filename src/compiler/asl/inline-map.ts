import type { Expression } from '#xquery/check/expression.ts';
import type { Emitted } from './emit.ts';
import type { WorkNode } from './graph.ts';

/** In a round's flow, the item that it was given. */
export const ROUND_INPUT = '$states.input';

/** The same for the round of a Map that is `indexed`. */
export const INDEXED = { item: `${ROUND_INPUT}.item`, index: `${ROUND_INPUT}.index` } as const;

/** Only an `ItemSelector` sees it. */
export const ITEM_INDEX = '$states.context.Map.Item.Index';

/** A Map over a list, whose rounds are in the run's own history. */
export function inlineMap(
  items: Expression,
  round: Emitted,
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
      ItemProcessor: { ProcessorConfig: { Mode: 'INLINE' }, ...round.flow },
    }),
  };
}
