import { DOUBLE } from '#model/column-types.ts';
import { FormulaError } from '#model/formula-error.ts';
import { asCondition, asDate, asInteger, asNumber, coerce, commonTextType } from '../coerce.ts';
import { convert } from '../convert.ts';
import type { ExpressionScope, RowHooks } from '../scope.ts';
import { choose, NULL, type SqlValue } from '../value.ts';

/** Where in a formula a function is called. */
export interface CallContext {
  readonly scope: ExpressionScope;
  /** Inside a conditional: the condition under which a row gets here. */
  readonly reached: () => SqlValue | undefined;
  readonly inAggregate: boolean;
}

export type FunctionDefinition = {
  /**
   * Shown in the reference, and used to check calls: `LPAD(string: text, length: integer, pad?: text)`. An argument is
   * converted to its type, if it has one. `...` marks a repeatable argument.
   */
  readonly signature: string;
  readonly summary: string;
  /** Formulas and their results, as written to a file. They run as tests. `fails: …` gives the row's reason. */
  readonly examples: Readonly<Record<string, string | null>>;
  /** It gives one value for a group of rows. */
  readonly aggregate?: true;
  /** For a conditional: when an argument is computed, given the ones before it. */
  readonly reaches?: (before: readonly SqlValue[], count: number) => SqlValue;
} & (
  | { readonly lower: (...args: SqlValue[]) => SqlValue }
  | { readonly lowerIn: (context: CallContext, ...args: SqlValue[]) => SqlValue }
);

export interface FunctionParameter {
  readonly optional: boolean;
  readonly repeated: boolean;
  readonly coerce: (value: SqlValue) => SqlValue;
}

export type KnownFunction = FunctionDefinition & {
  readonly name: string;
  readonly parameters: readonly FunctionParameter[];
};

const COERCIONS: Readonly<Record<string, FunctionParameter['coerce']>> = {
  text: (value) => coerce(value, commonTextType([value])),
  integer: asInteger,
  number: asNumber,
  double: (value) => convert(value, DOUBLE),
  date: asDate,
  condition: asCondition,
};

export function readSignature(definition: FunctionDefinition): KnownFunction {
  const [name = '', list = ''] = definition.signature.split(/[()]/);
  const parameters = (list ? list.split(', ') : []).map((written) => ({
    optional: written.includes('?'),
    repeated: written.startsWith('...'),
    coerce: COERCIONS[written.split(': ')[1] ?? ''] ?? ((value: SqlValue) => value),
  }));
  return { ...definition, name, parameters };
}

export function applyFunction(known: KnownFunction, given: readonly SqlValue[], context: CallContext): SqlValue {
  const repeated = known.parameters.find((parameter) => parameter.repeated);
  const args = given.map((value, index) => (known.parameters[index] ?? repeated)?.coerce(value) ?? value);
  return 'lower' in known ? known.lower(...args) : known.lowerIn(context, ...args);
}

/** The engine's hooks, for a function that reads other rows. */
export function requireRowHooks(what: string, { scope, inAggregate }: CallContext): RowHooks {
  if (scope.rows && (!scope.groupedBy || inAggregate)) return scope.rows;
  throw new FormulaError('place', `${what} cannot be used here. Give it a field of its own in a "derive" step.`);
}

/** A value that is computed only where `when` holds, and is NULL elsewhere. */
export function whereReached(value: SqlValue, when: SqlValue | undefined): SqlValue {
  return when ? choose([[when, value]], convert(NULL, value.type)) : value;
}
