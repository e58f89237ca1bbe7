import type { Element } from 'slimdom';
import { first } from '../elements.ts';
import type { Declarations } from './documents.ts';

/** What may stand in the place of a type or an element: the types that extend it, or its substitution group. */
export class Hierarchy {
  private readonly children = new Map<Element, Set<Element>>();

  constructor(declarations: Declarations) {
    const link = (parent: Element | undefined, child: Element): void => {
      if (parent) this.children.set(parent, (this.children.get(parent) ?? new Set<Element>()).add(child));
    };
    for (const type of declarations.every('complexType')) {
      link(declarations.find('complexType', first(type, 'complexContent/extension'), 'base'), type);
    }
    for (const element of declarations.every('element'))
      link(declarations.find('element', element, 'substitutionGroup'), element);
  }

  heirsOf(ancestor: Element): Element[] {
    const heirs = new Set([ancestor]);
    for (const each of heirs) for (const child of this.children.get(each) ?? []) heirs.add(child);
    return [...heirs].slice(1);
  }
}
