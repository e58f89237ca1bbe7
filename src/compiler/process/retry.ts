import { INTEGER } from '#model/fields.ts';
import { around, literal } from '#xquery/check/expression.ts';
import type { Binding } from '../asl/graph.ts';
import { type Step, walk } from '../steps/step.ts';
import type { Context } from './context.ts';
import { counting, watchCompensation } from './effect.ts';
import { compare, increment, set, type Variable } from './frame.ts';
import { raiseUntilResumed } from './invoke.ts';
import { pause } from './pause.ts';
import { type FaultHandler, newHandler } from './raise.ts';
import { pausesOf, TRANSIENT_CODES } from './retriers.ts';

/** `retry` on a step that is more than one state: a handler counts, pauses, and goes back to the step's beginning. */
export function withRetry(step: Step, context: Context, lower: (context: Context) => void): void {
  const { flow, machine, internal } = context;
  const { retry } = step.common;
  if (!retry || retry.attempts === 1) return lower(context);
  const attempt = context.declare('attempt', INTEGER, literal(1));
  const handler = newHandler(retry.on ?? TRANSIENT_CODES, context);
  const [first, again, onward] = [flow.label(), flow.label(), flow.label()];
  const before = machine.cost;

  // Unlike `attempt`, it is not reset when the run is resumed.
  const failures = context.declare('failures', INTEGER, literal(0));
  // A retry normally skips the finished steps. This counts the retries that must repeat every step instead.
  const redos = context.declare('redos', INTEGER, literal(0));
  const inside = new Set(walk(step.blocks.flat()));
  const throwers = [...inside].filter(({ kind }) => kind.givesUp);
  const mayRedo = throwers.length > 0 || [...inside].some(({ kind }) => kind.jumpsTo);
  const loops = context.backJumps.filter(({ jump, repeats }) => [jump, ...repeats].every((each) => inside.has(each)));
  const compensates = watchCompensation(context);

  flow.bind(internal, set(failures, literal(0)), set(redos, literal(0)));
  flow.place(first);
  flow.bind(internal, set(attempt, literal(1)));
  flow.place(again);
  flow.bind(internal, ...loops.map(({ counter }) => set(counter, literal(0))));
  const counted = counting(counting(context, 'pass', failures), 'lap', ...(mayRedo ? [redos] : []));
  lower(counted.with({ handlers: [handler, ...context.handlers], repeated: true }));
  const once = machine.cost.since(before);
  const between = context.part('retry');
  flow.aside(handler.label, () => {
    // A catch that writes may have undone a finished step, and a `throw` declares the whole attempt to have failed.
    if (compensates()) flow.bind(internal, increment(redos));
    else if (throwers.length > 0) flow.bind(internal, countIfThrown(redos, handler, throwers, context));
    flow.branch(between.step, compare(context.frame.read(attempt), '<', retry.attempts), onward);
    raiseUntilResumed(context.frame.read(handler.fault), context, [...handler.codes]);
    flow.bind(internal, increment(failures));
    flow.goTo(first);
  });
  flow.aside(onward, () => {
    const made = context.frame.read(attempt);
    const growing = around([made], `$ceil(${retry.delay} * $power(${retry.backoff}, ${made.code} - 1))`, INTEGER);
    pause(retry.backoff === 1 ? literal(retry.delay) : growing, between, pausesOf(retry));
    flow.bind(internal, increment(attempt), increment(failures));
    flow.goTo(again);
  });
  machine.cost = before.plus(once.seconds * retry.attempts + pausesOf(retry), once.events);
}

function countIfThrown(
  counter: Variable,
  handler: FaultHandler,
  throwers: readonly Step[],
  { frame, machine }: Context,
): Binding {
  const [count, fault] = [frame.read(counter), frame.read(handler.fault)];
  const names = literal(throwers.map((step) => machine.stateNames.firstOf(step)));
  return set(
    counter,
    around([count, fault], `(${count.code} + (${fault.code}.step in ${names.code} ? 1 : 0))`, INTEGER),
  );
}
