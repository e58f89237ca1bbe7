import { ANSWER_SECONDS } from '#model/limits.ts';
import type { Expression } from '#xquery/check/expression.ts';
import { catchable } from './catchable.ts';
import type { Context } from './context.ts';
import { checkDeadlines, withinDeadlines } from './deadline.ts';

/** Adds a Wait state. `longest` is what it counts as in choosing the mode. */
export function pause(
  seconds: Expression,
  context: Context,
  longest = Number(seconds.constant?.value ?? Infinity),
): void {
  const { machine, step } = context;
  const name = machine.stateNames.claim(step);
  const safe = catchable(seconds, context, context.internal);
  context.flow.work({
    origin: step,
    name,
    inputs: { Seconds: withinDeadlines(safe, context) ?? safe },
    state: (inputs) => ({ Type: 'Wait', ...inputs }),
    inner: [],
    catchers: [],
  });
  checkDeadlines(context);
  machine.cost = machine.cost.plus(longest, 2);
  machine.waited += longest;
  if (machine.waited >= ANSWER_SECONDS) machine.needStandard('it has a long wait', step.site);
}
