import { fieldsOf } from '#expressions/lower.ts';
import type { SqlValue } from '#expressions/value.ts';
import type { DerivedField } from '#model/mapping-steps.ts';
import type { Work } from '../task/work.ts';
import { FormulaBatch } from './formulas.ts';
import { carry, initial } from './recursive-variables.ts';
import { type RowQuery, widenDeclaredType } from './rows.ts';

interface Variable extends DerivedField {
  readonly index: number;
  /** The variables that its formula reads. For itself and later variables, it gets the previous row's value. */
  readonly reads: readonly number[];
}

/**
 * Adds a `derive`'s variables as fields. Most only name part of a formula or carry a field to the next row, and are
 * computed for all rows at once. Only those that depend on their own previous value are computed row by row.
 */
export async function withVariables(work: Work, given: RowQuery, written: readonly DerivedField[]): Promise<RowQuery> {
  const names = written.map(({ name }) => name.toLowerCase());
  const all = written.map((variable, index) => {
    const reads = fieldsOf(variable.formula).map((name) => names.indexOf(name.toLowerCase()));
    return { ...variable, index, reads: reads.filter((other) => other >= 0) };
  });
  const needs = (variable: Variable): Set<number> => {
    const needed = new Set(variable.reads);
    for (const index of needed) for (const other of all[index]?.reads ?? []) needed.add(other);
    return needed;
  };
  // A variable's transitive dependencies include those of all that it reads, so this is a topological order.
  const ordered = all
    .map((variable) => ({ ...variable, needs: needs(variable) }))
    .sort((a, b) => a.needs.size - b.needs.size);
  const looped = ordered.filter((variable) => variable.needs.has(variable.index));
  const before = ordered.filter((variable) => !looped.some(({ index }) => variable.needs.has(index)));
  const carried = ordered.filter(
    (variable) => !before.includes(variable) && looped.some((loop) => loop.needs.has(variable.index)),
  );
  const after = ordered.filter((variable) => !before.includes(variable) && !carried.includes(variable));

  const formulas = new FormulaBatch(work, given);
  for (const variable of before) addVectorized(formulas, variable, all);
  if (carried.length === 0) return formulas.finish();

  const previous = new Map(
    before
      .filter(({ index }) => carried.some((variable) => variable.index < index && variable.reads.includes(index)))
      .map(({ name, index }) => [index, { ...lagged(formulas, name), name }]),
  );
  const inOrder = carried.toSorted((a, b) => a.index - b.index);
  const seeing = inOrder.map((variable) => ({
    ...variable,
    previous: variable.reads.flatMap((index) => (index > variable.index && previous.get(index)) || []),
  }));
  const rest = new FormulaBatch(work, await carry(work, await formulas.finish(), seeing));
  for (const variable of after) addVectorized(rest, variable, all);
  return rest.finish();
}

function addVectorized(
  formulas: FormulaBatch,
  { name, formula, type, index, reads }: Variable,
  all: readonly Variable[],
): void {
  const below = all
    .filter((other) => other.index > index && reads.includes(other.index))
    .map((other) => formulas.field(other.name));
  for (const field of below) formulas.set(field.name, lagged(formulas, field.name));
  const value = formulas.lower(formula, type && widenDeclaredType(type));
  for (const field of below) formulas.set(field.name, field);
  formulas.set(name, value);
}

/** A variable's value in the row before. */
function lagged(formulas: FormulaBatch, name: string): SqlValue {
  const { sql, type } = formulas.field(name);
  return formulas.stage({ sql: `lag(${sql}, 1, ${initial(type).sql}) OVER (ORDER BY ${formulas.order()})`, type });
}
