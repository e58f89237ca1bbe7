import type { Element } from 'slimdom';

/** The elements at a path of local names, such as `input/parameter`, in whatever namespace. */
export function all(parent: Element | undefined, path: string): Element[] {
  return path
    .split('/')
    .reduce(
      (found, name) => found.flatMap(({ children }) => children.filter(({ localName }) => localName === name)),
      parent ? [parent] : [],
    );
}

export function first(parent: Element | undefined, path: string): Element | undefined {
  return all(parent, path)[0];
}

/** Trimmed. Undefined if the element is absent or blank. */
export function textAt(parent: Element | undefined, path: string): string | undefined {
  return first(parent, path)?.textContent?.trim() || undefined;
}

/** Undefined if it is absent or empty. */
export function attribute(element: Element | undefined, name: string): string | undefined {
  return element?.getAttribute(name) || undefined;
}
