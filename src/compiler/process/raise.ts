import type { FaultCode } from '#model/fault-codes.ts';
import { INTEGER } from '#model/fields.ts';
import { around, type Expression, literal } from '#xquery/check/expression.ts';
import { ANY_CODE, codeOf, FAULT, failureOf, matches, matching } from '../asl/faults.ts';
import type { Label } from '../asl/flow.ts';
import { catchable } from './catchable.ts';
import type { Context } from './context.ts';
import { set, type Variable } from './frame.ts';
import { control } from './invoke.ts';

/** A `catch` entry, or a group's `retry`, as the steps under it see it. */
export interface Handler {
  readonly globs: readonly string[];
  readonly label: Label;
  readonly fault: Variable;
  /** The codes that have come its way, and those of them that it takes. */
  readonly offered: Set<string>;
  readonly codes: Set<string>;
}

export function newHandler(globs: readonly string[], context: Context): Handler {
  const fault = context.declare('fault', FAULT);
  return { globs, label: context.flow.label(), fault, offered: new Set(), codes: new Set() };
}

/** Tells a handler that these codes can come its way, and gives those that may go past it. */
export function offer({ globs, offered, codes }: Handler, raises: readonly string[]): string[] {
  for (const code of raises) {
    offered.add(code);
    if (code === ANY_CODE || matches(globs, code)) codes.add(code);
  }
  return raises.filter((code) => !matches(globs, code));
}

export function ownFault(code: FaultCode, reason: string, { stepName }: Context): Expression {
  return literal({ code, reason, detail: null, step: stepName }, FAULT);
}

/** Leads to the first handler that takes the fault, or else fails the flow. `codes` are those that it may have. */
export function raise(given: Expression, context: Context, codes: readonly string[] = [ANY_CODE]): void {
  const { flow, backstage } = context;
  const known = (given.members?.code?.constant?.value ?? (given.constant?.value as { code?: string })?.code) as
    | string
    | undefined;
  const fault = given.fallible ? catchable(given, context) : given;
  let left = known === undefined ? codes : [known];
  for (const handler of context.handlers) {
    const before = left;
    left = offer(handler, left);
    const enter = (): void => {
      flow.bind(backstage, set(handler.fault, fault));
      flow.goTo(handler.label);
    };
    if (left.length === 0) return enter();
    if (left.length === before.length && !left.includes(ANY_CODE)) continue;
    const taken = flow.label();
    flow.branch(backstage, matching(handler.globs, codeOf(fault)), taken);
    flow.aside(taken, enter);
  }
  for (const code of left) context.frame.raises.add(code);
  flow.end('fail', context.step, failureOf(fault));
}

/**
 * Like `raise`, but a run that is resumed here goes on. Redrive enters a Fail state only to fail again, so a function
 * raises the fault, and is told not to once the run has been redriven.
 */
export function raiseUntilResumed(fault: Expression, context: Context, codes: readonly string[]): void {
  const redrives = '$max([0, $states.context.Execution.RedriveCount])';
  const seen = context.declare('redrives', INTEGER);
  context.flow.bind(context.backstage, set(seen, around([], redrives, INTEGER, { volatile: true })));
  const before = context.frame.read(seen);
  const unlessResumed = around([before, fault], `(${redrives} > ${before.code} ? null : ${fault.code})`);
  const { cost } = context.machine;
  control(context.part('fault').with({ deadlines: [] }), 'raise', { payload: { fault: unlessResumed }, raises: codes });
  context.machine.cost = cost;
}
