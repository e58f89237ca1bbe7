import type { Element } from 'slimdom';
import type { Port } from '../../dataflow/dataflow.ts';
import { portType } from '../../dataflow/port-types.ts';

export function children(parent: Element | undefined, ...tags: readonly string[]): Element[] {
  return parent?.children.filter(({ localName }) => tags.includes(localName)) ?? [];
}

export function folderAround(element: Element | null | undefined): Element | undefined {
  if (!element) return undefined;
  return element.localName === 'FOLDER' ? element : folderAround(element.parentElement);
}

/** Empty if it is absent. */
export function text(element: Element | undefined, attribute: string): string {
  return element?.getAttribute(attribute) ?? '';
}

export function isYes(value: string): boolean {
  return /^(yes|true|1)$/i.test(value);
}

export function named(elements: readonly Element[], name: string, attribute = 'NAME'): Element | undefined {
  return elements.find((element) => text(element, attribute).toLowerCase() === name.toLowerCase());
}

export function portOf(field: Element): Port {
  const size = (attribute: string): number => Number(text(field, attribute));
  return { name: text(field, 'NAME'), ...portType(text(field, 'DATATYPE'), size('PRECISION'), size('SCALE')) };
}

/** Gives a setting by its name, or empty text. */
export type AttributeLookup = (name: string) => string;

/** The settings of several elements, of which the first that has one wins. */
export function settingsOf(...owners: readonly (Element | undefined)[]): AttributeLookup {
  const all = owners.flatMap((owner) => children(owner, 'ATTRIBUTE', 'TABLEATTRIBUTE'));
  return (name) => text(named(all, name), 'VALUE');
}
