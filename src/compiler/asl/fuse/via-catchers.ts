// A state with a Catch can absorb its neighbour, if the runs that need the neighbour exit through that Catch.
import { TEXT } from '#model/fields.ts';
import { around, literal, record } from '#xquery/check/expression.ts';
import { CHECK_HOLDS, catches, divert, EVALUATION, failWithCause, OVERFLOW } from '../diversions.ts';
import { failureOf, reasonIn } from '../faults.ts';
import { type ChoiceNode, edgeTo, expressionsOf, type GraphNode, type WorkNode } from '../graph.ts';
import type { UniqueNames } from '../names.ts';
import { isMovable } from './choices.ts';
import { canFail, fitsBefore, fitTogether, hidesName } from './limits.ts';
import { takeOver } from './passes.ts';
import type { IncomingEdges } from './rewrite.ts';

/**
 * Folds a guard into a Map: the Map fails before its first iteration if a guard rule is true, and only then is the
 * guard entered. A formula that fails in an iteration takes the same path and is rethrown as non-resumable, so no
 * formula may be one that could succeed after a resume.
 */
export function guardIntoMap(guard: ChoiceNode, ways: IncomingEdges, variables: UniqueNames): boolean {
  const map = guard.next.to;
  if (map.kind !== 'work' || !isMovable(guard) || !ways.isSole(guard.next)) return false;
  const { gate = '' } = map;
  const input = map.inputs[gate];
  if (!input || catches(map, EVALUATION) || map.inner.some(({ maySucceedLater }) => maySucceedLater)) return false;
  if (map.before.length > 0 || !fitsBefore(guard.before, map)) return false;

  const conditions = expressionsOf(guard);
  const any = conditions.map(({ code }) => code).join(' or ');
  const gated = `(${any} ? $error(${literal(CHECK_HOLDS).code}) : ${input.code})`;
  map.inputs = { ...map.inputs, [gate]: around([...conditions, input], gated, input.type) };
  takeOver(guard, map, ways);
  divert(map, EVALUATION, variables, (cause) => {
    const next = edgeTo(failWithCause('Formula.Failed', cause, map));
    return { ...guard, guards: false, before: [], steps: [], next };
  });
  return true;
}

/**
 * In a machine that cannot be resumed, a Task with no fallible formula absorbs the formulas after it. Their fault exits
 * through a separate Catch, to a state with their name and line.
 */
export function formulasIntoTask(task: WorkNode, ways: IncomingEdges, variables: UniqueNames): boolean {
  const { next } = task;
  const taken = next.to;
  if (!canFail(taken) || taken.origin.named || hidesName(task, taken) || !ignoresFormulaFaults(task)) return false;
  if (taken.kind === 'pass') {
    if (!ways.isSole(next) || !fitTogether([...task.before, ...next.bindings], taken.before)) return false;
  } else if (taken.kind !== 'succeed') return false;

  const reached = [...next.steps, ...taken.steps];
  divert(task, EVALUATION, variables, (cause): GraphNode => {
    const step = around([], '$states.context.State.Name', TEXT);
    const fault = record({ code: literal('Formula.Failed'), reason: reasonIn(cause), detail: literal(null), step });
    return { kind: 'fail', origin: taken.origin, before: [], steps: reached, inputs: failureOf(fault) };
  });
  next.bindings = [...next.bindings, ...taken.before];
  next.steps = taken.kind === 'pass' ? [...reached, ...taken.next.steps] : reached;
  next.to = taken.kind === 'pass' ? taken.next.to : { ...taken, before: [], steps: [] };
  return true;
}

/** Whether it is a Task that neither raises, retries nor catches formula errors. */
function ignoresFormulaFaults(work: WorkNode): boolean {
  const state = work.state({});
  if (state.Type !== 'Task' || canFail(work) || catches(work, EVALUATION) || catches(work, OVERFLOW)) return false;
  const retried = state.Retry?.flatMap(({ ErrorEquals }) => ErrorEquals) ?? [];
  return ![EVALUATION, OVERFLOW, 'States.ALL'].some((error) => retried.includes(error));
}
