import jsonata from 'jsonata';
import { type JsonataNode, walk } from '#compiler/asl/lint/syntax.ts';

/** No variable of a machine can have this name. */
export const ITEM_AT = '__itemAt';

export function itemAt(list: readonly unknown[], position: number): unknown {
  return list.at(Math.floor(position));
}

/**
 * jsonata evaluates `$list[$position]` by testing every item, which makes a loop quadratic. This rewrites it to index
 * directly when the operands are a list and a number.
 */
export function shortenPositions(tree: JsonataNode): void {
  const found: JsonataNode[] = [];
  const steps = new Set<JsonataNode>();
  walk(tree, (node) => {
    for (const step of node.steps ?? []) steps.add(step);
    if (!steps.has(node) && isPosition(node)) found.push(node);
  });
  for (const node of found) {
    const [list, position] = [`$${node.value}`, `$${node.predicate?.[0]?.expr.value}`];
    const test = `$type(${list}) = 'array' and $type(${position}) = 'number'`;
    const shorter = jsonata(`${test} ? $${ITEM_AT}(${list}, ${position}) : ${list}[${position}]`).ast();
    Object.assign(node, shorter);
    Reflect.deleteProperty(node, 'predicate');
  }
}

function isPosition({ predicate: [filter, ...more] = [], ...list }: JsonataNode): boolean {
  return filter !== undefined && more.length === 0 && isPlain(list, 'variable') && isPlain(filter.expr, 'variable');
}

/** It has no filter, grouping or other suffix. */
export function isPlain(node: JsonataNode | undefined, type: string): boolean {
  return node?.type === type && Object.keys(node).every((key) => ['type', 'value', 'position'].includes(key));
}
