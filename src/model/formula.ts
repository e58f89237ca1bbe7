import type { Field, Fields } from './fields.ts';
import type { Json, JsonObject } from './json.ts';
import type { StepPayload } from './payloads.ts';

/** An expression that a Lambda function evaluates, in a connector's request or output. */
export type Portable =
  | { readonly kind: 'literal'; readonly value: Json }
  | { readonly kind: 'map'; readonly members: Readonly<Record<string, Portable>> }
  | { readonly kind: 'list'; readonly items: readonly Portable[] }
  /** Text with fields filled in. */
  | { readonly kind: 'text'; readonly parts: readonly (string | Portable)[] }
  /** A field, or a nested member of it. */
  | { readonly kind: 'path'; readonly field: string; readonly members: readonly string[] }
  | { readonly kind: 'convert'; readonly value: Portable; readonly to: Field; readonly label: string }
  | ({ readonly kind: 'formula' } & FormulaQuery);

/** A formula that needs XQuery itself. */
export interface FormulaQuery {
  readonly formula: string;
  /** The fields that it reads. */
  readonly types: Fields;
  /** What its value is converted to. */
  readonly as: Field;
  /** Set if the result is used as a condition, or interpolated into text or HTML. */
  readonly taken?: 'truth' | 'text' | 'html';
  /** Set if it compares or sorts values of no declared type: their name in a fault's message. */
  readonly undeclared?: string;
  /** The name of the value in a fault's message. */
  readonly label: string;
}

/** The payload of the `evaluate` function. */
export interface EvaluatePayload extends StepPayload, FormulaQuery {
  /** The values of the fields in `types`. */
  readonly fields: JsonObject;
  /** The state machine's current time, if the formula uses it. */
  readonly now?: string;
}

/** The lookup that `util:resolveURN` reads. */
export const URN_LOOKUP = 'URNs';

/** Oracle's formulas name a lookup by a path, such as `tenant/resources/dvms/Countries` or `oramds:/Countries.dvm`. */
export function lookupNamed(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1).replace(/\.dvm$/, '');
}
