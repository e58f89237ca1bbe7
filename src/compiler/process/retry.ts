import { INTEGER } from '#model/fields.ts';
import { around, literal } from '#xquery/check/expression.ts';
import { type Step, walk } from '../steps/step.ts';
import type { Context } from './context.ts';
import { counting } from './effect.ts';
import { compare, increment, set } from './frame.ts';
import { pause } from './pause.ts';
import { newHandler, raiseUntilResumed } from './raise.ts';
import { PASSING, pausesOf } from './retriers.ts';

/** `retry` on a step that is more than one state: a handler counts, pauses, and goes back to the step's beginning. */
export function withRetry(step: Step, context: Context, lower: (context: Context) => void): void {
  const { flow, machine, backstage } = context;
  const { retry } = step.common;
  if (!retry || retry.attempts === 1) return lower(context);
  const attempt = context.declare('attempt', INTEGER, literal(1));
  const handler = newHandler(retry.on ?? PASSING, context);
  const [first, again, onward] = [flow.label(), flow.label(), flow.label()];
  const before = machine.cost;

  // Unlike `attempt`, it counts on when the run is resumed.
  const failures = context.declare('failures', INTEGER);
  // Steps that give up or go round by themselves are done anew. Otherwise an attempt finishes what the last one left.
  const anew = [...walk(step.blocks.flat())].some(({ kind }) => kind.givesUp || kind.jumpsTo);

  flow.bind(backstage, set(failures, literal(0)));
  flow.place(first);
  flow.bind(backstage, set(attempt, literal(1)));
  flow.place(again);
  lower(
    counting(context, anew ? 'lap' : 'pass', failures).with({
      handlers: [handler, ...context.handlers],
      repeated: true,
    }),
  );
  const once = machine.cost.since(before);
  const between = context.part('retry');
  flow.aside(handler.label, () => {
    flow.branch(between.step, compare(context.frame.read(attempt), '<', retry.attempts), onward);
    raiseUntilResumed(context.frame.read(handler.fault), context, [...handler.codes]);
    flow.bind(backstage, increment(failures));
    flow.goTo(first);
  });
  flow.aside(onward, () => {
    const made = context.frame.read(attempt);
    const growing = around([made], `$ceil(${retry.delay} * $power(${retry.backoff}, ${made.code} - 1))`, INTEGER);
    pause(retry.backoff === 1 ? literal(retry.delay) : growing, between, pausesOf(retry));
    flow.bind(backstage, increment(attempt), increment(failures));
    flow.goTo(again);
  });
  machine.cost = before.plus(once.seconds * retry.attempts + pausesOf(retry), once.events);
}
