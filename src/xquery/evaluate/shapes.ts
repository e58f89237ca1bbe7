import { own } from '#model/names.ts';
import { SIGNATURES } from '../syntax/functions.ts';
import { isPosition, type Syntax, splitName, type Verbatim } from '../syntax/syntax.ts';

/**
 * How an expression holds its value. A sequence cannot distinguish a one-item list from its item, so a field, a member
 * or an item stays boxed until a sequence is needed. `value` is boxed, and gives typed values as a sequence. `element`
 * is boxed, and gives elements, as a path does. `list` is a sequence that is a list whatever its length. `sequence` is
 * any other.
 */
export type ValueShape = 'value' | 'element' | 'list' | 'sequence';

/** The variables in scope, including the fields. */
export type Variables = ReadonlyMap<string, ValueShape>;

/** The scope of an expression within a formula. */
export interface RewriteScope {
  readonly variables: Variables;
  /** Whether `.` has a value. */
  readonly focused: boolean;
  /** Gathers the variables that are read. */
  readonly read: Set<string>;
}

/** Rewrites a part whose value is the value of the whole expression, such as a branch of an `if`. */
export type Tail = (part: Syntax, place: RewriteScope) => Verbatim;

export const isWhole = (shape: ValueShape): boolean => shape === 'value' || shape === 'element';

const GIVES_BOX = /^(lookup|(dvm:)?lookupValue|util:(member|parseJSON|simplifyXml)|sff:createAttachmentFromBase64)$/;

export function shapeOf(syntax: Syntax, variables: Variables): ValueShape {
  switch (syntax.kind) {
    case 'variable': {
      const { root = '', members = [] } = splitName(syntax.name, variables.keys()) ?? {};
      return members.length > 0 ? 'value' : (variables.get(root) ?? 'sequence');
    }
    case 'context':
    case 'child':
      return 'element';
    case 'path':
      return syntax.step.kind === 'child' && !hasAxis(syntax.of) ? 'element' : 'sequence';
    case 'filter':
      if (isPosition(syntax.test) || syntax.test.kind === 'variable') return 'element';
      return shapeOf(syntax.of, variables) === 'list' ? 'list' : 'sequence';
    case 'call':
      if (GIVES_BOX.test(syntax.name)) return 'value';
      return own(SIGNATURES, syntax.name)?.result.type === 'list' ? 'list' : 'sequence';
    case 'sequence':
      return syntax.items.length > 0 ? 'list' : 'sequence';
    case 'flwor':
      return syntax.clauses.some(({ kind }) => kind === 'for') ? 'list' : 'sequence';
    default:
      return 'sequence';
  }
}

/** Whether a path may give duplicate or unordered nodes, so that XQuery must sort them into document order. */
export function hasAxis(syntax: Syntax): boolean {
  if (syntax.kind === 'path') return syntax.step.kind === 'verbatim' || hasAxis(syntax.of);
  return syntax.kind === 'filter' && hasAxis(syntax.of);
}

/** Whether it is the same for every item of a filter, by a simple conservative test. */
export function isFixed(syntax: Syntax): boolean {
  if (syntax.kind === 'path') return syntax.step.kind === 'child' && isFixed(syntax.of);
  if (syntax.kind === 'filter') return isFixed(syntax.of);
  if (syntax.kind === 'call') return /^[-+]$/.test(syntax.name) && syntax.args.every(isFixed);
  return syntax.kind === 'literal' || syntax.kind === 'variable';
}

/** The tags and texts of an element of XQueryX, in order. */
export function flatText(syntax: Syntax | string): string {
  if (typeof syntax === 'string') return syntax;
  return syntax.kind === 'verbatim' ? [syntax.tag, ...syntax.children.map(flatText)].join(' ') : '?';
}

/** Whether it is the step that `//` stands for. */
export function isAnyDepth(syntax: Syntax): boolean {
  return flatText(syntax) === 'pathExpr stepExpr xpathAxis descendant-or-self anyKindTest';
}
