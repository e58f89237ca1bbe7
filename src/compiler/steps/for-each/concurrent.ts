import { INTEGER, listOf } from '#model/fields.ts';
import { INLINE_CONCURRENCY } from '#model/limits.ts';
import { around, type Expression } from '#xquery/check/expression.ts';
import type { Binding } from '../../asl/graph.ts';
import { inlineMap, ROUND_INPUT } from '../../asl/inline-map.ts';
import type { Context } from '../../process/context.ts';
import { chargeRounds } from '../../process/cost.ts';
import { Frame, set, type Variable } from '../../process/frame.ts';
import { type FinishedFlow, lowerInner } from '../../process/inner.ts';
import { storeResult } from '../../process/store.ts';
import { addWork } from '../../process/work.ts';
import { declareRound, guardRounds, type Loop, listRounds, lowerRound, ownResults, roundInput } from './iteration.ts';

/** The rounds of a list side by side, as an inline Map. */
export function loopConcurrently(loop: Loop, context: Context): void {
  const { machine } = context;
  const name = machine.stateNames.claim(loop);
  const rounds = listRounds(loop, context);
  const { list, count, itemOf, most, fromCaller } = rounds;
  guardRounds(loop, count, context);
  const before = machine.cost;
  machine.cost = before.plus(0, 2);
  const frame = new Frame(loop, context.frame, 'round');
  const { inner, collected, indexed } = lowerIsolatedRound(loop, frame, context, {
    item: itemOf(ROUND_INPUT),
    fromCaller,
    take: (item, index, indexed) => roundInput(rounds, item, index, indexed),
  });
  chargeRounds(loop, before, most, machine);
  addWork(context, {
    name,
    ...inlineMap(list, inner, Math.min(loop.keys.concurrency, INLINE_CONCURRENCY), indexed),
    inner: [inner],
    results: [set(collected, around([], '$states.result', collected.type))],
  });
  storeResult(loop.keys.into, context.frame.read(collected), context);
}

interface RoundInput {
  readonly item: Expression;
  readonly fromCaller?: boolean;
  /** Binds the round's item, and its index if a step needs that. */
  take(item: Variable, index: Variable, indexed: boolean): Binding[];
}

/** A round in a frame of its own, and a variable outside it for what the rounds collect. */
export function lowerIsolatedRound(
  loop: Loop,
  frame: Frame,
  context: Context,
  { item, fromCaller = false, take }: RoundInput,
): { inner: FinishedFlow; collected: Variable; indexed: boolean } {
  const collected = context.declare('collected', { type: 'list' });
  let indexed = false;
  const inner = lowerInner(frame, context, (inside) => {
    const [held, ...own] = declareRound(loop, item, inside);
    const index = inside.declare('iteration', INTEGER);
    held.fromCaller = fromCaller;
    const round = lowerRound(loop, index, inside.holding(ownResults(loop, inside)).holding([held, ...own]));
    indexed = round.indexed;
    for (const part of take(held, index, indexed)) inside.flow.take(part);
    collected.type = listOf(round.value.type);
    return round.value;
  });
  return { inner, collected, indexed };
}
