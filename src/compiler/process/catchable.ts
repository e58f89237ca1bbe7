import { around, type Expression, record } from '#xquery/check/expression.ts';
import { weightOf } from '../asl/bindings.ts';
import { matches } from '../asl/faults.ts';
import type { Origin } from '../asl/graph.ts';
import type { Context } from './context.ts';
import { Frame, set } from './frame.ts';
import { lowerInner } from './inner.ts';
import { addWork } from './work.ts';

/**
 * Returns `value`, or a variable for it if a handler needs its faults: a formula's faults can only be caught by a
 * Parallel around it.
 */
export function catchable(value: Expression, context: Context, origin: Origin = context.step): Expression {
  const wanted = (code: string): boolean => context.handlers.some(({ globs }) => matches(globs, code));
  const grows = weightOf(value) > 0 && !/^\$[\w.`-]+$/.test(value.code) && origin === context.step;
  if (!(value.fallible && wanted('Formula.Failed')) && !(grows && wanted('Data.TooLarge'))) return value;

  const name = context.machine.stateNames.claim(origin);
  const inner = lowerInner(new Frame(origin, context.frame, 'branch'), context, () => record({ value }));
  const result = context.declare('value', value.type);
  addWork(context, {
    name,
    inputs: {},
    state: () => ({ Type: 'Parallel', Branches: [inner.flow] }),
    inner: [inner],
    results: [set(result, around([], '$states.result[0].value', value.type))],
  });
  context.machine.cost = context.machine.cost.plus(0, 6);
  return context.frame.read(result);
}
