import { isObject, type Json } from '#model/json.ts';

/** A node of jsonata's syntax tree, whose published type leaves most of this out. */
export interface JsonataNode {
  readonly type: string;
  readonly value?: unknown;
  readonly steps?: readonly JsonataNode[];
  /** A filter has `expr`, and `#$position` its variable as `value`. */
  readonly stages?: readonly { readonly expr?: JsonataNode; readonly value?: string }[];
  /** The variables that a step binds with `@` and `#`. */
  readonly focus?: string;
  readonly index?: string;
  readonly predicate?: readonly { readonly expr: JsonataNode }[];
  readonly terms?: readonly { readonly expression: JsonataNode }[];
  readonly group?: { readonly lhs: readonly JsonataNode[][] };
  /** An operand, or the pairs of an object. */
  readonly lhs?: JsonataNode | readonly JsonataNode[][];
  readonly rhs?: JsonataNode;
  readonly expression?: JsonataNode;
  readonly expressions?: readonly JsonataNode[];
  readonly procedure?: JsonataNode;
  readonly arguments?: readonly JsonataNode[];
  readonly body?: JsonataNode;
  readonly condition?: JsonataNode;
  readonly then?: JsonataNode;
  readonly else?: JsonataNode;
  readonly pattern?: JsonataNode;
  readonly update?: JsonataNode;
  readonly delete?: JsonataNode;
}

export interface JsonataPosition {
  readonly depth: number;
  /** A path, filter, sort or transform around the node gives it a context item. */
  readonly focused: boolean;
}

const SAME_FOCUS = [
  'lhs',
  'rhs',
  'expression',
  'expressions',
  'procedure',
  'arguments',
  'body',
  'condition',
  'then',
  'else',
] as const;

/** Visits every node, each before its children. */
export function walk(
  node: JsonataNode,
  visit: (node: JsonataNode, place: JsonataPosition) => void,
  place: JsonataPosition = { depth: 1, focused: false },
): void {
  visit(node, place);
  const descend = (
    children: JsonataNode | readonly (JsonataNode | JsonataNode[] | undefined)[] | undefined,
    focused: boolean,
  ): void => {
    if (!children) return;
    for (const child of [children].flat(2)) if (child) walk(child, visit, { depth: place.depth + 1, focused });
  };
  for (const key of SAME_FOCUS) descend(node[key], place.focused);
  descend(node.steps?.[0], place.focused);
  descend(node.steps?.slice(1), true);
  descend(node.group?.lhs, true);
  for (const { expr } of [...(node.stages ?? []), ...(node.predicate ?? [])]) descend(expr, true);
  for (const { expression } of node.terms ?? []) descend(expression, true);
  if (node.type === 'transform') descend([node.pattern, node.update, node.delete], true);
}

/** The JSONata in a string, if AWS treats the string as an expression. */
export function expressionIn(value: unknown): string | undefined {
  return typeof value === 'string' ? /^\{%(.*)%\}$/s.exec(value)?.[1]?.trim() : undefined;
}

/** Every string in a field's value, with its place as AWS writes it, such as `Output/rows[0]`. */
export function stringsIn(value: Json | undefined, field: string): [text: string, field: string][] {
  if (typeof value === 'string') return [[value, field]];
  if (Array.isArray(value)) return value.flatMap((item, index) => stringsIn(item, `${field}[${index}]`));
  return isObject(value) ? Object.entries(value).flatMap(([key, item]) => stringsIn(item, `${field}/${key}`)) : [];
}
