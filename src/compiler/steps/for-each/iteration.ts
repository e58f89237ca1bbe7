import { readFields } from '#loader/fields.ts';
import { ANY, type Field, INTEGER, listOf } from '#model/fields.ts';
import type { Json } from '#model/json.ts';
import { isSurelySecret, strongestSecrecy, withSecrets } from '#model/secret-fields.ts';
import { around, type Expression, literal } from '#xquery/check/expression.ts';
import type { GuardRule } from '../../asl/flow.ts';
import type { Binding } from '../../asl/graph.ts';
import { INDEXED, ITERATION_INPUT } from '../../asl/inline-map.ts';
import { catchable } from '../../process/catchable.ts';
import type { Context } from '../../process/context.ts';
import { counting } from '../../process/effect.ts';
import { compare, type Slot, set, type Variable } from '../../process/frame.ts';
import { ownFault, raise } from '../../process/raise.ts';
import { assignedIn, slotNamed } from '../../process/targets.ts';
import type { LoopKeys } from '../for-each.ts';
import type { Step } from '../step.ts';

export type Loop = Step<LoopKeys>;

/** The list that a loop goes over, with one element for each iteration. */
export interface Iterations {
  readonly list: Expression;
  readonly count: Expression;
  /** The input of the iteration for an element. */
  readonly itemOf: (element: string, reads?: readonly Expression[]) => Expression;
  /** How many iterations there can be. */
  readonly maxCount: number;
  readonly fromCaller: boolean;
}

/** Evaluates the loop's list once. */
export function listIterations(loop: Loop, context: Context): Iterations {
  const { batch, max } = loop.keys;
  const given = context.value(loop.keys.forEach as Json, loop.site.at('forEach'), {
    as: { type: 'list' },
    label: 'forEach',
  });
  const type = given.type.of ?? ANY;
  const elements = catchable(batch === undefined ? given : inBatches(given, batch), context, context.internal);
  const items = context.declare('items', { type: 'list' });
  const iterations = context.declare('iterations', INTEGER);
  const list = context.frame.read(items);
  context.flow.bind(
    context.internal,
    set(items, elements),
    set(iterations, around([list], `$count(${list.code})`, INTEGER)),
  );
  const length = Array.isArray(given.constant?.value) ? given.constant.value.length : Infinity;
  return {
    list,
    count: context.frame.read(iterations),
    itemOf: (element, reads = []) =>
      batch === undefined ? around(reads, element, type) : around(reads, `${element}.batch`, listOf(type)),
    maxCount: Math.min(Math.ceil(length / (batch ?? 1)), max ?? Infinity),
    fromCaller: context.machine.fromCaller.has(given),
  };
}

/** Each batch is held in an object, since JSONata would flatten a list of lists. */
function inBatches(list: Expression, size: number): Expression {
  const batches = `$map($partition($_all, ${size}), function($_some) { {"batch": $_some} })`;
  const code = `($_all := ${list.code}; $count($_all) = 0 ? [] : [${batches}])`;
  return around([list], code, { type: 'list' });
}

/** Adds the checks before the first iteration: `others`, and the loop's `max`, so that it does not fail midway. */
export function guardIterations(loop: Loop, count: Expression, context: Context, ...others: GuardRule[]): void {
  const { flow } = context;
  const { max } = loop.keys;
  const check = context.part('check').step;
  if (max === undefined) return flow.guard(check, ...others);
  const tooMany = flow.label();
  flow.guard(check, ...others, [compare(count, '>', max), tooMany]);
  const fault = ownFault('Run.TooLong', `The loop has more iterations than its max of ${max}.`, context);
  flow.aside(tooMany, () => raise(fault, context.part('max')));
}

/** The fields that an iteration has for itself: its item first, then the loop's own `temp`. */
export function declareIteration({ keys, site }: Loop, item: Expression, context: Context): [Variable, ...Variable[]] {
  const name = `temp.${keys.as}`;
  const outer = slotNamed(name, context);
  const type: Field =
    item.type.type === 'any' && outer && !outer.inferred && outer.type.type === 'object' ? outer.type : item.type;
  if (outer && !outer.inferred && strongestSecrecy([outer.type]) === true && !isSurelySecret(item.type)) {
    site.at('forEach').report('secret-in-clear', { label: name, source: "the loop's list" });
  }
  return [
    context.declare(name, withSecrets(type, item.type)),
    ...context.declareAll('temp', readFields(keys.temp, site.at('temp'))),
  ];
}

/** A field declared only by `into`s is local to an iteration that has one of them. It starts with the outer value. */
export function ownResults({ blocks: [block = []] }: Loop, context: Context): Variable[] {
  const results = assignedIn(block).filter(({ declares }) => declares);
  const outer = results.flatMap(({ name }) => slotNamed(name, context) ?? []).filter(({ inferred }) => inferred);
  return [...new Set(outer)].map((slot) => context.copy(slot));
}

/** Lowers an iteration's steps. Gives what it collects, and whether a step reads the iteration's `index`. */
export function lowerIteration(
  { keys, site, blocks: [block = []] }: Loop,
  index: Slot,
  context: Context,
): { value: Expression; indexed: boolean } {
  const { effects } = context.machine;
  const after = counting(context, 'at', index).with({ repeated: true }).lowerScope(block);
  const value =
    keys.collect === undefined ? literal({}) : after.value(keys.collect, site.at('collect'), { label: 'collect' });
  return { value, indexed: context.machine.effects > effects };
}

/** The initial bindings of an inline Map's iteration. */
export function iterationInput({ itemOf }: Iterations, item: Slot, index: Slot, indexed: boolean): Binding[] {
  if (!indexed) return [set(item, itemOf(ITERATION_INPUT))];
  return [set(item, itemOf(INDEXED.item)), set(index, around([], INDEXED.index, INTEGER))];
}
