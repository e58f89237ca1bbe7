import { type MapState, type Mode, RESOURCES, type State } from '#model/asl.ts';
import type { Json } from '#model/json.ts';
import { lintExpressions, type StatesPart } from './expressions.ts';
import { lintTask } from './task.ts';

/** The fields that may hold expressions, with the parts of `$states` that they see in every state that has them. */
const COMPUTED: Readonly<Record<string, readonly StatesPart[]>> = {
  Assign: [],
  Output: [],
  Arguments: [],
  Error: [],
  Cause: [],
  Seconds: [],
  Timestamp: [],
  TimeoutSeconds: [],
  HeartbeatSeconds: [],
  Choices: [],
  Catch: ['errorOutput'],
  Items: [],
  ItemReader: [],
  ItemSelector: ['context.Map'],
  ResultWriter: [],
  MaxConcurrency: [],
  ToleratedFailureCount: [],
  ToleratedFailurePercentage: [],
};

/** The errors in a state itself, ignoring the flows inside it. */
export function lintState(state: State, mode: Mode, hidden: ReadonlySet<string>): string[] {
  const computed = Object.entries(state).flatMap(([field, value]: [string, Json]) => {
    const parts = COMPUTED[field];
    return parts ? lintExpressions(value, field, { parts: [...parts, ...ownParts(state, field)], hidden }) : [];
  });
  return [...lintRules(state, mode), ...computed];
}

function ownParts(state: State, field: string): StatesPart[] {
  const hasResult = ['Task', 'Parallel', 'Map'].includes(state.Type) && (field === 'Assign' || field === 'Output');
  const hasToken = state.Type === 'Task' && state.Resource === RESOURCES.invokeAndWait;
  return [...(hasResult ? (['result'] as const) : []), ...(hasToken ? (['context.Task'] as const) : [])];
}

function lintRules(state: State, mode: Mode): string[] {
  if (state.Type === 'Choice' || state.Type === 'Succeed' || state.Type === 'Fail') return [];
  const errors = (state.Next === undefined) === (state.End === undefined) ? ['it needs one of Next and End'] : [];
  if (state.Type === 'Pass') return errors;
  if (state.Type === 'Wait') {
    const ambiguous = (state.Seconds === undefined) === (state.Timestamp === undefined);
    return ambiguous ? [...errors, 'it needs one of Seconds and Timestamp'] : errors;
  }
  return [
    ...errors,
    ...lintHandlers('Retry', state.Retry),
    ...lintHandlers('Catch', state.Catch),
    ...(state.Type === 'Task' ? lintTask(state, mode) : []),
    ...(state.Type === 'Map' ? lintMap(state, mode) : []),
  ];
}

function lintHandlers(field: string, handlers: readonly { ErrorEquals: string[] }[] = []): string[] {
  const misplaced = handlers.some(
    ({ ErrorEquals: names }, index) =>
      names.includes('States.ALL') && (names.length > 1 || index < handlers.length - 1),
  );
  return misplaced ? [`States.ALL must stand alone, and last, in ${field}`] : [];
}

function lintMap(map: MapState, mode: Mode): string[] {
  if (map.ItemProcessor.ProcessorConfig?.Mode !== 'DISTRIBUTED') {
    const fields = (['ItemReader', 'ResultWriter'] as const).filter((field) => map[field]);
    return fields.map((field) => `only a Distributed Map may have ${field}`);
  }
  return [
    ...(mode === 'EXPRESS' ? ['an Express machine cannot hold a Distributed Map'] : []),
    ...(map.ItemReader && map.Items !== undefined ? ['it has both Items and ItemReader'] : []),
  ];
}
