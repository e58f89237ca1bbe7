import { INTEGER, initialValue, listOf } from '#model/fields.ts';
import { around, type Expression, literal } from '#xquery/check/expression.ts';
import { catchable } from '../../process/catchable.ts';
import type { Context } from '../../process/context.ts';
import { chargeIterations } from '../../process/cost.ts';
import { compare, increment, set } from '../../process/frame.ts';
import { storeResult } from '../../process/store.ts';
import {
  declareIteration,
  guardIterations,
  iterationInput,
  type Loop,
  listIterations,
  lowerIteration,
} from './iteration.ts';

/**
 * Runs iterations sequentially, as a counted loop in the flow itself, so that they may assign outer fields. If they do
 * not, `mapLoops` converts it to a Map.
 */
export function loopInOrder(loop: Loop, context: Context): void {
  const { flow, frame, machine, internal } = context;
  const iterations = listIterations(loop, context);
  const { list, count, itemOf, maxCount, fromCaller } = iterations;
  const index = context.declare('index', INTEGER);
  const iteration = context.declare('iteration', INTEGER);
  const collected = context.declare('collected', { type: 'list' });
  const at = frame.read(index);
  const item = itemOf(`${list.code}[${at.code}]`, [list, at]);
  const [held, ...own] = declareIteration(loop, item, context);
  held.fromCaller = fromCaller;
  const [head, next, body] = [flow.label(), flow.label(), flow.label()];
  const before = machine.cost;

  flow.bind(internal, set(index, literal(0)), set(collected, literal([])));
  guardIterations(loop, count, context);
  flow.place(head);
  const test = flow.branch(loop, compare(at, '<', count), next);
  flow.aside(next, () => {
    flow.bind(internal, set(held, item), set(iteration, at), increment(index));
    flow.place(body);
    flow.bind(internal, ...own.map((slot) => set(slot, literal(initialValue(slot.type)))));
    const { value, indexed } = lowerIteration(loop, iteration, context.holding([held, ...own]));
    collected.type = listOf(value.type);
    if (loop.keys.collect !== undefined) {
      const collecting = context.part('collect');
      flow.bind(collecting.step, set(collected, catchable(appended(frame.read(collected), value), collecting)));
    }
    flow.goTo(head);
    const given = iterationInput(iterations, held, iteration, indexed);
    // A Map's own start and end take two events more than a counted loop's, which would add up if it were repeated.
    if (!context.repeated) flow.loops.push({ head, test, body, items: list, given, indexed });
  });
  chargeIterations(loop, before, maxCount, machine);
  storeResult(loop.keys.into, frame.read(collected), context);
}

/** Appends one element, even if that is itself a list. */
function appended(list: Expression, value: Expression): Expression {
  const element = ['list', 'any'].includes(value.type.type)
    ? `($_v := ${value.code}; $type($_v) = 'array' ? [[$_v]] : [$_v])`
    : `[${value.code}]`;
  return around([list, value], `$append(${list.code}, ${element})`, list.type);
}
