import { mapValues } from '#model/collections.ts';
import type { Field } from '#model/fields.ts';
import { around, type Expression, record } from '#xquery/check/expression.ts';
import type { Binding } from './graph.ts';

/**
 * Rewrites `value`, as evaluated after `bindings`, in terms of the variables before them. It inlines only the bindings
 * that it needs, and those that `keep` selects.
 */
export function after(
  bindings: readonly Binding[],
  value: Expression,
  keep: (binding: Binding) => boolean = () => false,
): Expression {
  const wanted = new Set(value.reads);
  const needed: Binding[] = [];
  for (const binding of bindings.toReversed()) {
    if (!wanted.delete(binding.variable) && !keep(binding)) continue;
    needed.unshift(binding);
    for (const read of binding.value.reads) wanted.add(read);
  }
  const last = needed.at(-1);
  if (!last) return value;
  if (value.code === `$${last.variable}`) return after(needed.slice(0, -1), last.value, keep);
  if (value.members && needed.length <= FEW && !needed.some((each) => keep(each) || each.value.volatile)) {
    return record(mapValues(value.members, (each) => after(needed, each)));
  }
  const code = `(${needed.map((each) => `$${each.variable} := ${each.value.code}; `).join('')}${value.code})`;
  return { ...around([...needed.map((each) => each.value), value], code, value.type), reads: [...wanted] };
}

/** Up to here, an object reads better with the bindings repeated in its members than as one expression. */
const FEW = 8;

/**
 * Converts sequential bindings to ASL's parallel `Assign`. An overwritten value is still evaluated if that could fail.
 */
export function sideBySide(bindings: readonly Binding[], live: ReadonlySet<string>): Record<string, Expression> {
  const assigned = new Map<string, Expression>();
  bindings.forEach(({ variable, value, step }, index) => {
    if (step === undefined && !value.fallible && !live.has(variable) && !assigned.has(variable)) return;
    const overwritten = (earlier: Binding): boolean => earlier.variable === variable && earlier.value.fallible;
    assigned.set(variable, after(bindings.slice(0, index), value, overwritten));
  });
  return Object.fromEntries(assigned);
}

/** Roughly how large a value is: 0 negligible, 1 text, 2 a structure. */
export function weightOf({ type, constant, code }: Expression): number {
  return constant || code === '$uuid()' ? 0 : (WEIGHTS[type.type] ?? 0);
}

const WEIGHTS: Partial<Record<Field['type'], number>> = { text: 1, object: 2, list: 2, any: 2 };
