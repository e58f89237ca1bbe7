import { INTEGER } from '#model/fields.ts';
import { around, type Expression, literal } from '#xquery/check/expression.ts';
import type { Context } from './context.ts';
import { compare, type Variable } from './frame.ts';

/** The `timeout` of a step with several states. ASL has no such timeout, so the inner states share one deadline. */
export interface Deadline {
  readonly began: Variable;
  readonly seconds: number;
  /** Gives a new origin for each check, named after the step that has the `timeout`. */
  origin(): Context['step'];
  /** Raises `Timeout` at `context`. A resumed run goes on from there. */
  expire(context: Context): void;
}

/** A resumed run gets the full timeout again. */
const RESUMED = '$toMillis($states.context.Execution.RedriveTime)';

function secondsLeft({ began, seconds }: Deadline, { frame }: Context): Expression {
  const since = frame.read(began);
  return around([since], `(${seconds} - ($millis() - $max([${since.code}, ${RESUMED}])) / 1000)`, INTEGER, {
    volatile: true,
  });
}

const YEAR_SECONDS = 365 * 86_400;

/** `seconds`, capped at the time left before the deadlines. Undefined means no limit. */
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
    const left = secondsLeft(deadline, context);
    const [late, inTime] = [context.flow.label(), context.flow.label()];
    const own = deadline.origin();
    context.flow.branch(own, compare(left, '<=', 0), late);
    context.flow.aside(late, () => {
      deadline.expire(context.with({ step: own }));
      context.flow.goTo(inTime);
    });
    context.flow.place(inTime);
    context.machine.cost = context.machine.cost.plus(0, 2);
  }
}
