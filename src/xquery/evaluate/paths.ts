import { Document, Element, type Node } from 'slimdom';
import type { Boxes } from './boxes.ts';
import { type Item, isMap } from './items.ts';
import { toJson } from './to-json.ts';

/** `/name` of each item. */
export function childrenOf(items: readonly Item[], name: string, boxes: Boxes): Item[] {
  return items.flatMap((given): Item[] => {
    const item = isMap(given) || Array.isArray(given) ? boxes.box('', toJson([given], boxes)) : given;
    const box = boxes.of(item);
    if (box?.items) return childrenOf(box.items, name, boxes);
    if (box) return box.members ? boxes.spread([boxes.member(box, name)]) : [];
    return item instanceof Element || item instanceof Document ? childrenInXml(item, name, boxes) : [];
  });
}

/** Like `childrenOf`, but returns one boxed value unless the items are XML. */
export function memberOf(items: readonly Item[], name: string, boxes: Boxes): Item[] {
  const only = items.length === 1 ? boxes.of(items[0]) : undefined;
  if (only && !only.items) return [boxes.member(only, name)];
  const children = childrenOf(items, name, boxes);
  const listed = only !== undefined || children.length > 1 || children.some((child) => boxes.of(child)?.inList);
  return listed && children.every((child) => boxes.of(child)) ? [boxes.list(name, children as Element[])] : children;
}

/** `//name` of each item, in the order of the document. */
export function descendantsOf(items: readonly Item[], name: string, boxes: Boxes): Item[] {
  const found = new Set<Item>();
  const visit = (parent: Element | Document): void => {
    const named = new Set(childrenOf([parent], name, boxes));
    for (const child of parent.children) {
      if (named.delete(child)) found.add(child);
      visit(child);
    }
    for (const rest of boxes.of(parent)?.items ? [] : named) found.add(rest);
  };
  for (const item of items) if (item instanceof Element || item instanceof Document) visit(item);
  return [...found];
}

/** An unprefixed name matches elements in any namespace, unless one without a namespace matches. */
function childrenInXml(parent: Element | Document, name: string, boxes: Boxes): Node[] {
  const named = parent.children.filter((child) => (boxes.of(child)?.key ?? child.localName) === name);
  const plain = named.filter(({ prefix }) => !prefix);
  return plain.length > 0 ? plain : named;
}
