import type { Field } from '#model/fields.ts';
import { matchName } from '#model/names.ts';

/** A formula's syntax tree: XQueryX, with simpler nodes for the constructs that have Stepgate-specific semantics. */
export type Syntax =
  | Literal
  | { readonly kind: 'variable'; readonly name: string }
  /** Operators are calls too, named as they are written. */
  | CallSyntax
  | { readonly kind: 'if'; readonly test: Syntax; readonly yes: Syntax; readonly no: Syntax }
  | { readonly kind: 'sequence'; readonly items: readonly Syntax[] }
  /** `.` */
  | { readonly kind: 'context' }
  /** What the context holds under a name without a prefix. An attribute's name begins with `@`. */
  | { readonly kind: 'child'; readonly name: string }
  /** `of/step` */
  | { readonly kind: 'path'; readonly of: Syntax; readonly step: Syntax }
  /** `of[test]` */
  | { readonly kind: 'filter'; readonly of: Syntax; readonly test: Syntax }
  | Flwor
  | Try
  | Verbatim;

export interface Literal {
  readonly kind: 'literal';
  readonly value: string | number | boolean;
  readonly type: Field;
}

export interface CallSyntax {
  readonly kind: 'call';
  readonly name: string;
  readonly args: readonly Syntax[];
}

export interface Flwor {
  readonly kind: 'flwor';
  readonly clauses: readonly Clause[];
  readonly result: Syntax;
}

export type Clause =
  | { readonly kind: 'let' | 'for'; readonly name: string; readonly at?: string | undefined; readonly value: Syntax }
  | { readonly kind: 'where'; readonly value: Syntax }
  | { readonly kind: 'order'; readonly keys: readonly { readonly value: Syntax; readonly modifier?: Syntax }[] };

export interface Try {
  readonly kind: 'try';
  readonly body: Syntax;
  /** `codes` are without their prefixes. `*` is any. */
  readonly catches: readonly { readonly codes: readonly string[]; readonly body: Syntax }[];
}

/** An element of XQueryX. */
export interface Verbatim {
  readonly kind: 'verbatim';
  readonly tag: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly children: readonly (Syntax | string)[];
}

export const EMPTY: Syntax = { kind: 'sequence', items: [] };

/** What a `catch` can read. */
export const ERROR_VARIABLES = ['err:code', 'err:description'] as const;

/** The elements of XQueryX whose content has a context of its own. */
export const FOCUSING: ReadonlySet<string> = new Set(['predicates', 'simpleMapExpr']);

export const call = (name: string, ...args: readonly Syntax[]): CallSyntax => ({ kind: 'call', name, args });

export function verbatim(tag: string, ...children: readonly (Syntax | string)[]): Verbatim {
  return { kind: 'verbatim', tag, attributes: {}, children };
}

/** Whether `[test]` is a positional predicate, judging by its syntax alone. */
export function isPosition(test: Syntax): boolean {
  if (test.kind === 'literal') return typeof test.value === 'number';
  return test.kind === 'call' && ['last', 'count', 'list:count', '+', '-', 'xs:integer'].includes(test.name);
}

/** The variables that an element of XQueryX declares for all that is in it. */
export function declaredIn({ tag, children }: Verbatim): string[] {
  if (tag === 'varName' || tag === 'variableBinding') return [String(children[0])];
  if (tag === 'typeswitchExprDefaultClause' && typeof children[0] === 'string') return [children[0]];
  const declaring =
    /^(varName|variableBinding|typedVariableBinding|quantifiedExprInClause|param(List)?|varDecl|prolog)$/;
  return children.flatMap((child) =>
    typeof child !== 'string' && child.kind === 'verbatim' && declaring.test(child.tag) ? declaredIn(child) : [],
  );
}

export interface Reference {
  readonly root: string;
  readonly members: readonly string[];
}

/** To XQuery, `$temp.row.iso` is one name. This splits it into the longest of `roots`, and the names inside that. */
export function splitName(name: string, roots: Iterable<string>): Reference | undefined {
  const known = [...roots];
  const parts = name.split('.');
  for (let length = parts.length; length > 0; length--) {
    const root = matchName(parts.slice(0, length).join('.'), known);
    if (root !== undefined) return { root, members: parts.slice(length) };
  }
  return undefined;
}
