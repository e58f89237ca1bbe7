import { INTEGER } from '#model/fields.ts';
import { around, type Expression, literal } from '#xquery/check/expression.ts';
import { matches } from '../asl/faults.ts';
import type { Context } from './context.ts';
import { compare, set, type Variable } from './frame.ts';
import { ownFault, raise, raiseUntilResumed } from './raise.ts';

/** The `timeout` of a step that is more than one state. ASL has none, so the states inside keep to a common moment. */
export interface Deadline {
  readonly began: Variable;
  readonly seconds: number;
  /** That of the step, so that its own `catch` sees the fault and no `catch` inside it does. */
  readonly context: Context;
}

export function withDeadline(context: Context, lower: (context: Context) => void): void {
  const { machine, step } = context;
  const seconds = step.common.timeout;
  if (seconds === undefined) return lower(context);
  // A jump into the middle of the step finds it never begun, and so never late.
  const began = context.declare('began', INTEGER, literal(Number.MAX_SAFE_INTEGER));
  context.flow.bind(context.backstage, set(began, around([], '$millis()', INTEGER, { volatile: true })));
  const before = machine.cost.seconds;
  lower(context.with({ deadlines: [...context.deadlines, { began, seconds, context }] }));
  machine.cost = machine.cost.withSeconds(Math.min(machine.cost.seconds, before + seconds + 2));
}

/** A resumed run has the whole time again. */
const RESUMED = '$toMillis($states.context.Execution.RedriveTime)';

function secondsLeft({ began, seconds }: Deadline, { frame }: Context): Expression {
  const since = frame.read(began);
  return around([since], `(${seconds} - ($millis() - $max([${since.code}, ${RESUMED}])) / 1000)`, INTEGER, {
    volatile: true,
  });
}

const YEAR_SECONDS = 365 * 86_400;

/** `seconds`, cut to what the deadlines leave. Nothing means no limit. */
export function withinDeadlines(seconds: Expression | undefined, context: Context): Expression | undefined {
  if (context.deadlines.length === 0) return seconds;
  const left = context.deadlines.map((deadline) => secondsLeft(deadline, context));
  const own = seconds ?? literal(YEAR_SECONDS);
  const least = `$max([1, $ceil($min([${left.map(({ code }) => code).join(', ')}]))])`;
  return around([own, ...left], `$min([${own.code}, ${least}])`, INTEGER);
}

/** Raises `Timeout` if a deadline has passed. */
export function checkDeadlines(context: Context): void {
  for (const deadline of context.deadlines) {
    const { frame, handlers } = deadline.context;
    const left = secondsLeft(deadline, context);
    const [late, inTime] = [context.flow.label(), context.flow.label()];
    const own = deadline.context.part('timeout').step;
    context.flow.branch(own, compare(left, '<=', 0), late);
    context.flow.aside(late, () => {
      const at = context.with({ step: own, handlers: frame === context.frame ? handlers : [] });
      const fault = ownFault('Timeout', `The step did not end within ${deadline.seconds} s.`, deadline.context);
      if (handlers.some(({ globs }) => matches(globs, 'Timeout'))) raise(fault, at);
      else raiseUntilResumed(fault, at, ['Timeout']);
      context.flow.goTo(inTime);
    });
    context.flow.place(inTime);
    context.machine.cost = context.machine.cost.plus(0, 2);
  }
}
