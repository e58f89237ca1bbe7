import jsonata from 'jsonata';
import type { Json } from '#model/json.ts';
import { expressionIn, type JsonataNode, stringsIn, walk } from './syntax.ts';

/** The parts of `$states` that only some fields have. */
const OCCASIONAL = ['result', 'errorOutput', 'context.Task', 'context.Map'] as const;
export type StatesPart = (typeof OCCASIONAL)[number];

const STATES_KEYS = ['input', 'context', 'result', 'errorOutput'];
const NEEDS_FOCUS = ['name', 'wildcard', 'descendant', 'parent'];

export interface Sight {
  readonly parts: readonly StatesPart[];
  /** The variables outside an enclosing Distributed Map, which cannot be read. */
  readonly hidden: ReadonlySet<string>;
}

/** The errors in the expressions at any depth of a field's value. */
export function lintExpressions(value: Json | undefined, field: string, sight: Sight): string[] {
  return stringsIn(value, field).flatMap(([text, place]) =>
    lintString(text, sight).map((error) => `${place} ${error}`),
  );
}

function lintString(text: string, sight: Sight): string[] {
  const source = expressionIn(text);
  if (source === undefined) return text.startsWith('{%') ? ['begins with {% and does not end with %}'] : [];
  let tree: JsonataNode;
  try {
    tree = jsonata(source).ast() as JsonataNode;
  } catch (error) {
    return [`is not JSONata 2.0.6: ${(error as Error).message}`];
  }
  return lintTree(tree, sight);
}

function lintTree(tree: JsonataNode, { parts, hidden }: Sight): string[] {
  const errors = new Set<string>();
  const read = new Set<string>();
  const bound = new Set<unknown>();
  walk(tree, (node, { focused }) => {
    const variable = node.type === 'variable' ? String(node.value) : undefined;
    if (variable) read.add(variable);
    if (node.type === 'bind') bound.add((node.lhs as JsonataNode).value);
    if (node.type === 'lambda') for (const parameter of node.arguments ?? []) bound.add(parameter.value);
    if (variable === '$') errors.add('uses $$, which AWS does not have');
    if (!focused && (variable === '' || NEEDS_FOCUS.includes(node.type))) {
      errors.add(`uses "${node.value || '$'}" where there is no context item`);
    }
    const absent = absentPart(node, parts);
    if (absent) errors.add(`uses $states.${absent}, which does not exist there`);
  });
  for (const name of read) {
    if (bound.has(name)) continue;
    if (name === 'eval') errors.add('uses $eval, which AWS does not have');
    if (hidden.has(name)) errors.add(`reads $${name} from outside its Distributed Map`);
  }
  return [...errors];
}

function absentPart({ steps = [] }: JsonataNode, parts: readonly StatesPart[]): string | undefined {
  const [root, first, second] = steps;
  if (root?.type !== 'variable' || root.value !== 'states' || first?.type !== 'name') return undefined;
  const key = String(first.value);
  if (!STATES_KEYS.includes(key)) return key;
  return OCCASIONAL.find((part) => !parts.includes(part) && (part === key || part === `${key}.${second?.value}`));
}
