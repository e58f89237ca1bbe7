import { ANY, type Field, objectOf } from '#model/fields.ts';
import type { Json } from '#model/json.ts';
import { typeOfValue } from './types.ts';

/** A value as a state machine computes it. */
export interface Expression {
  /** JSONata that is safe as an operand, and always gives a JSON value: null if unset, never undefined. */
  readonly code: string;
  readonly type: Field;
  /** The machine variables that the code reads. Its own local variables begin with `_`. */
  readonly reads: readonly string[];
  /** Evaluating it can fail. */
  readonly fallible: boolean;
  /** Evaluating it twice can give two values. */
  readonly volatile: boolean;
  /** Its value, where that is known when compiling. */
  readonly constant?: { readonly value: Json };
  /** Its parts, where it is an object that `record` built. */
  readonly members?: Readonly<Record<string, Expression>>;
}

export function literal(value: Json, type: Field = typeOf(value)): Expression {
  return { code: codeOf(value), type, reads: [], fallible: false, volatile: false, constant: { value } };
}

/** A machine variable that has been assigned. */
export function variable(name: string, type: Field = ANY): Expression {
  return { code: `$${name}`, type, reads: [name], fallible: false, volatile: false };
}

/** An expression whose `code` embeds the code of `operands`. */
export function around(
  operands: readonly Expression[],
  code: string,
  type: Field = ANY,
  own: Partial<Pick<Expression, 'fallible' | 'volatile'>> = {},
): Expression {
  return {
    code,
    type,
    reads: [...new Set(operands.flatMap(({ reads }) => reads))],
    fallible: Boolean(own.fallible) || operands.some(({ fallible }) => fallible),
    volatile: Boolean(own.volatile) || operands.some(({ volatile }) => volatile),
  };
}

export function record(members: Readonly<Record<string, Expression>>): Expression {
  const entries = Object.entries(members);
  const type = objectOf(Object.fromEntries(entries.map(([key, member]) => [key, member.type])));
  if (entries.every(([, member]) => member.constant)) {
    return literal(Object.fromEntries(entries.map(([key, member]) => [key, member.constant?.value ?? null])), type);
  }
  const code = `{${entries.map(([key, member]) => `${codeOf(key)}: ${member.code}`).join(', ')}}`;
  return { ...around(Object.values(members), code, type), members };
}

/** JSON is valid JSONata. Only `%}` is escaped, so that it is not mistaken for the end of the expression. */
function codeOf(value: Json): string {
  const json = JSON.stringify(value).replaceAll('%}', '\\u0025}');
  return json.startsWith('-') ? `(${json})` : json;
}

/** Unlike for a formula's constant, this infers no type for a null or for a list's items. */
function typeOf(value: Json): Field {
  return { type: typeOfValue(value).type };
}
