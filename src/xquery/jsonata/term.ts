import type { Field } from '#model/fields.ts';
import type { Json } from '#model/json.ts';
import { around, type Expression, literal } from '../check/expression.ts';
import { isNumeric, typeOfValue } from '../check/types.ts';
import { MAX_WHOLE_NUMBER } from '../values.ts';

/** An expression that may call the functions of library.ts, and does not define them yet. */
export interface Term extends Expression {
  /** It is never null and, if it is a number, never one that is too long to compute with. */
  readonly sure: boolean;
}

export function termOf(expression: Expression): Term {
  const { constant: known, type } = expression;
  return known ? constant(known.value, type) : { ...expression, sure: false };
}

export function constant(value: Json, type: Field = typeOfValue(value)): Term {
  const long =
    typeof value === 'number' ? Math.abs(value) > MAX_WHOLE_NUMBER : typeof value === 'string' && isNumeric(type);
  return { ...literal(value, type), sure: value !== null && !long };
}

/** A variable of the expression's own. */
export const local = (code: string, type: Field): Term => derive([], code, type);

export function derive(
  operands: readonly Term[],
  code: string,
  type: Field,
  own: Partial<Pick<Term, 'fallible' | 'volatile' | 'sure'>> = {},
): Term {
  return { ...around(operands, code, type, own), sure: own.sure ?? false };
}

export const quote = (value: Json): string => literal(value).code;

/** Whether code is a variable, or a path of names from one. */
export const isPath = (code: string): boolean => /^\$\w+(\.(\w+|`[^`]*`))*$/.test(code);

/**
 * Code that may name each operand more than once, and still evaluates it once. `write` must not call `using` with the
 * names that it is given.
 */
export function using<const Operands extends readonly Term[]>(
  operands: Operands,
  write: (...names: { [Index in keyof Operands]: string }) => string,
): string {
  const bindings: string[] = [];
  const names = operands.map(({ code, constant: known }, index) => {
    if (isPath(code) || (known && typeof known.value !== 'object')) return code;
    const name = `$_${'abc'[index]}`;
    bindings.push(`${name} := ${code}; `);
    return name;
  });
  return `(${bindings.join('')}${write(...(names as { [Index in keyof Operands]: string }))})`;
}
