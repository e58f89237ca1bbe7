import { type Alias, type Document, isAlias, isCollection, isNode, isPair, type Node } from 'yaml';
import type { YamlPath } from '../graph/graph.ts';
import { type Edit, startsWith } from './edit.ts';

/** A YAML anchor (`&name`) and its aliases (`*name`). */
export interface Anchor {
  readonly name: string;
  readonly path: YamlPath;
  /** In the file's order. */
  readonly aliases: YamlPath[];
}

/** The anchors that have an alias, in the file's order. */
export function anchorsOf({ contents }: Document.Parsed): Anchor[] {
  const anchors: Anchor[] = [];
  const walk = (node: Node | Alias, path: YamlPath): void => {
    if (isAlias(node)) anchors.findLast(({ name }) => name === node.source)?.aliases.push(path);
    else if (node.anchor) anchors.push({ name: node.anchor, path, aliases: [] });
    for (const [index, item] of isCollection(node) ? node.items.entries() : []) {
      const [key, value] = isPair(item) ? [String(item.key), item.value] : [index, item];
      if (isNode(value)) walk(value, [...path, key]);
    }
  };
  if (contents) walk(contents, []);
  return anchors.filter(({ aliases }) => aliases.length > 0);
}

/** Redirects an edit inside an alias to the same place inside its anchor. */
export function atAnchor(anchors: readonly Anchor[], edit: Edit): Edit {
  const follow = (path: YamlPath): YamlPath => {
    const isAround = (alias: YamlPath): boolean => startsWith(path.slice(0, -1), alias);
    const anchor = anchors.find(({ aliases }) => aliases.some(isAround));
    return anchor ? follow([...anchor.path, ...path.slice(anchor.aliases.find(isAround)?.length)]) : path;
  };
  return { ...edit, path: follow(edit.path), ...(edit.op === 'move' && { to: follow(edit.to) }) };
}

/** The innermost anchor whose aliases an edit changes too. */
export function anchorAround(anchors: readonly Anchor[], edit: Edit): Anchor | undefined {
  const written = atAnchor(anchors, edit);
  const changed = written.op === 'set' ? written.path : written.path.slice(0, -1);
  const target = written.op === 'move' ? written.to.slice(0, -1) : changed;
  return anchors.findLast(({ path }) => startsWith(changed, path) && startsWith(target, path));
}
