import { Document, Element, Node, serializeToWellFormedString, Text } from 'slimdom';
import { xmlToJson } from '#formats/xml/to-json.ts';
import { groupBy, mapValues } from '#model/collections.ts';
import { ANY, type Field, memberType } from '#model/fields.ts';
import { isObject, type Json } from '#model/json.ts';
import type { Boxes } from './boxes.ts';
import { failure, type Item, type Member, Temporal } from './items.ts';

/** What XML becomes where no field's type decides it. */
export type XmlAs = 'text' | 'object';

/** A sequence as one value: null, its only item, or a list. `field` says what XML is to become. */
export function toJson(items: readonly Item[], boxes: Boxes, field: Field = ANY, xml: XmlAs = 'object'): Json {
  const convert = (item: Member, to: Field): Json => {
    const each = to.type === 'list' ? (to.of ?? ANY) : to;
    if (typeof item === 'number' && !Number.isFinite(item))
      throw failure('FOAR0002', `The result is ${item}, which is no number.`);
    if (item === null || typeof item !== 'object') return item;
    if (item instanceof Temporal) return item.text;
    if (Array.isArray(item)) return item.map((member) => convert(member, each));
    if (item instanceof Node) return nodeToJson(item, boxes, each, xml);
    return mapValues(item, (member, key) => convert(member, memberType(each, key) ?? ANY));
  };
  return convert(items.length > 1 ? [...items] : (items[0] ?? null), field);
}

function nodeToJson(node: Node, boxes: Boxes, field: Field, xml: XmlAs): Json {
  const element = node instanceof Document ? node.documentElement : node;
  const box = boxes.of(element);
  if (box) return box.value;
  if (!(element instanceof Element)) return node.textContent;
  const leaf = element.parentElement !== null && !element.firstElementChild;
  if (field.type !== 'text' && !(field.type === 'any' && xml === 'text')) return elementToJson(element, boxes, field);
  return leaf ? element.textContent : toXml(element, boxes);
}

/** XML that a formula built may have boxes in it, which give their own values. */
function elementToJson(element: Element, boxes: Boxes, field: Field): Json {
  const holdsBox = (parent: Element): boolean => parent.children.some((child) => boxes.of(child) || holdsBox(child));
  if (!holdsBox(element)) return xmlToJson(element, field);
  const groups = groupBy(element.children, (child) => boxes.of(child)?.key ?? child.localName);
  const members = [...groups].map(([key, group]): [string, Json] => {
    const to = memberType(field, key) ?? ANY;
    // `<id>{$order/id}</id>` is an element in an element. As in Informatica, a plain member takes its text.
    const isPlain = !['object', 'list', 'any'].includes((to.of ?? to).type);
    const values = group.map((child) =>
      isPlain && child.firstElementChild && !boxes.of(child) ? child.textContent : toJson([child], boxes, to),
    );
    return [key, group.length > 1 || boxes.of(group[0])?.inList ? values : (values[0] ?? null)];
  });
  const shell = element.cloneNode(false);
  for (const child of element.childNodes) if (child instanceof Text) shell.append(child.data);
  const rest = xmlToJson(shell, { type: 'object' });
  return { ...(isObject(rest) && rest), ...Object.fromEntries(members) };
}

export function toXml(node: Node, boxes: Boxes, indent = false): string {
  const copy = (node instanceof Document ? (node.documentElement ?? node) : node).cloneNode(true);
  const tidy = (element: Element, margin: string): void => {
    element.removeAttribute(boxes.mark);
    const { children, childNodes } = element;
    for (const child of children) tidy(child, `${margin}  `);
    const mixed = childNodes.some((child) => child instanceof Text && child.data.trim() !== '');
    if (!indent || mixed || children.length === 0) return;
    const kept = childNodes.filter((child) => !(child instanceof Text));
    element.replaceChildren(...kept.flatMap((child) => [`${margin}  `, child]), margin);
  };
  if (copy instanceof Element) tidy(copy, '\n');
  return copy.nodeType === Node.ATTRIBUTE_NODE ? (copy.textContent ?? '') : serializeToWellFormedString(copy);
}
