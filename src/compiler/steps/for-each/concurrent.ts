import { INTEGER, listOf } from '#model/fields.ts';
import { INLINE_CONCURRENCY } from '#model/limits.ts';
import { around, type Expression } from '#xquery/check/expression.ts';
import type { Binding } from '../../asl/graph.ts';
import { ITERATION_INPUT, inlineMap } from '../../asl/inline-map.ts';
import type { Context } from '../../process/context.ts';
import { chargeIterations } from '../../process/cost.ts';
import { Frame, set, type Variable } from '../../process/frame.ts';
import { type FinishedFlow, lowerInner } from '../../process/inner.ts';
import { storeResult } from '../../process/store.ts';
import { addWork } from '../../process/work.ts';
import {
  declareIteration,
  guardIterations,
  iterationInput,
  type Loop,
  listIterations,
  lowerIteration,
  ownResults,
} from './iteration.ts';

/** Runs the iterations over a list concurrently, as an inline Map. */
export function loopConcurrently(loop: Loop, context: Context): void {
  const { machine } = context;
  const name = machine.stateNames.claim(loop);
  const iterations = listIterations(loop, context);
  const { list, count, itemOf, maxCount, fromCaller } = iterations;
  guardIterations(loop, count, context);
  const before = machine.cost;
  machine.cost = before.plus(0, 2);
  const frame = new Frame(loop, context.frame, 'iteration');
  const { inner, collected, indexed } = lowerIsolatedIteration(loop, frame, context, {
    item: itemOf(ITERATION_INPUT),
    fromCaller,
    take: (item, index, indexed) => iterationInput(iterations, item, index, indexed),
  });
  chargeIterations(loop, before, maxCount, machine);
  addWork(context, {
    name,
    ...inlineMap(list, inner, Math.min(loop.keys.concurrency, INLINE_CONCURRENCY), indexed),
    inner: [inner],
    results: [set(collected, around([], '$states.result', collected.type))],
  });
  storeResult(loop.keys.into, context.frame.read(collected), context);
}

interface IterationInput {
  readonly item: Expression;
  readonly fromCaller?: boolean;
  /** Binds the iteration's item, and its index if a step needs that. */
  take(item: Variable, index: Variable, indexed: boolean): Binding[];
}

/** An iteration in a frame of its own, and a variable outside it for what the iterations collect. */
export function lowerIsolatedIteration(
  loop: Loop,
  frame: Frame,
  context: Context,
  { item, fromCaller = false, take }: IterationInput,
): { inner: FinishedFlow; collected: Variable; indexed: boolean } {
  const collected = context.declare('collected', { type: 'list' });
  let indexed = false;
  const inner = lowerInner(frame, context, (inside) => {
    const [held, ...own] = declareIteration(loop, item, inside);
    const index = inside.declare('iteration', INTEGER);
    held.fromCaller = fromCaller;
    const iteration = lowerIteration(loop, index, inside.holding(ownResults(loop, inside)).holding([held, ...own]));
    indexed = iteration.indexed;
    for (const part of take(held, index, indexed)) inside.flow.take(part);
    collected.type = listOf(iteration.value.type);
    return iteration.value;
  });
  return { inner, collected, indexed };
}
