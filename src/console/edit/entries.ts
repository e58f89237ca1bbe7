import { isCollection, isMap, isNode, isPair, type Node, type YAMLMap, type YAMLSeq } from 'yaml';

export type YamlCollection = YAMLMap | YAMLSeq;

/** A key with its value, or an item, by its offsets in the text. */
export interface YamlEntry {
  readonly key: string | number;
  /** The start of its key, its dash or, in `[ ]`, its value. */
  readonly start: number;
  readonly keyEnd: number;
  /** Just after its colon or dash. */
  readonly marker: number;
  /** The end of its value, before any comment. */
  readonly end: number;
  readonly value: Node | undefined;
}

export function yamlEntries(text: string, collection: YamlCollection): YamlEntry[] {
  const token = collection.srcToken;
  const marks = token?.type === 'block-seq' ? token.items.flatMap(({ start }) => start) : [];
  const dashes = marks.filter(({ type }) => type === 'seq-item-ind');
  return collection.items.map((item, index) => {
    const [key, written] = isPair(item) ? [item.key, item.value] : [undefined, item];
    const value = isNode(written) ? written : undefined;
    const dash = dashes[index]?.offset;
    const [keyStart, keyEnd = 0] = (isNode(key) && key.range) || [];
    const start = keyStart ?? dash ?? value?.range?.[0] ?? 0;
    const colon = isPair(item) ? item.srcToken?.sep?.find(({ type }) => type === 'map-value-ind')?.offset : dash;
    const marker = colon === undefined ? Math.max(start, keyEnd) : colon + 1;
    return {
      key: isMap(collection) ? String(key) : index,
      start,
      keyEnd,
      marker,
      value,
      get end(): number {
        return endOf(text, value) ?? marker;
      },
    };
  });
}

export function indexOf(collection: YamlCollection, key: string | number): number {
  return isMap(collection) ? collection.items.findIndex((pair) => String(pair.key) === String(key)) : Number(key);
}

export function isBlock(node: unknown): node is YamlCollection {
  return isCollection(node) && !node.flow;
}

function endOf(text: string, node: Node | undefined): number | undefined {
  if (isBlock(node)) return yamlEntries(text, node).at(-1)?.end;
  const [start = 0, end = 0] = node?.range ?? [];
  return end > start ? start + text.slice(start, end).replace(/\n\s*$/, '').length : undefined;
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** The text ends in a line break, so there is one. */
export function lineEnd(text: string, offset: number): number {
  return text.indexOf('\n', offset);
}
