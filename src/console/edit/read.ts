import { type Document, isCollection, parseAllDocuments, visit } from 'yaml';
import { isObject, type Json } from '#model/json.ts';
import type { YamlPath } from '../graph/graph.ts';
import { indexOf, yamlEntries } from './entries.ts';

interface ReadDocument {
  readonly document: Document.Parsed;
  /** As the compiler reads it. Absent if it is no valid YAML. */
  readonly value?: Json;
}

export function readDocuments(text: string): ReadDocument[] {
  // The parser does not treat a lone CR as a line ending. Replacing it keeps every offset.
  const lines = text.replace(/\r(?!\n)/g, '\n');
  return parseAllDocuments(lines, { keepSourceTokens: true, merge: true, prettyErrors: false }).map((document) => {
    visit(document, {
      // `01234` and `NULL` are text, as in the loader.
      Scalar(_, scalar) {
        const { type, source = '' } = scalar;
        if (type === 'PLAIN' && !['', '~', '<<', String(scalar.value)].includes(source)) scalar.value = source;
      },
    });
    try {
      return { document, value: document.errors.length > 0 ? undefined : JSON.parse(JSON.stringify(document.toJS())) };
    } catch {
      // An undefined or circular alias.
      return { document };
    }
  });
}

/** Which of the documents is that definition, even if its YAML is broken. */
export function findDocument(documents: readonly ReadDocument[], kind: string, name: string): number {
  return documents.findIndex(({ document, value }) => {
    const head = (key: string): string => String(isObject(value) ? value[key] : document.get(key));
    return head('kind') === kind && head('name') === name;
  });
}

/** From the key or dash at `path` to the end of its value. */
export function spanAt(text: string, { contents }: Document.Parsed, path: YamlPath): readonly [number, number] {
  let node: unknown = contents;
  let span = [contents?.range[0] ?? 0, contents?.range[1] ?? 0] as const;
  for (const key of path) {
    const entry = isCollection(node) ? yamlEntries(text, node)[indexOf(node, key)] : undefined;
    if (!entry) break;
    [node, span] = [entry.value, [entry.start, entry.end]];
  }
  return span;
}

/** The path of the innermost key or item that `offset` is in. */
export function pathAt(text: string, { contents }: Document.Parsed, offset: number): YamlPath {
  const descend = (node: unknown): YamlPath => {
    const entry = isCollection(node) && yamlEntries(text, node).findLast(({ start }) => start <= offset);
    return entry ? [entry.key, ...descend(entry.value)] : [];
  };
  return descend(contents);
}
