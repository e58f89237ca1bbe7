import {
  Alias,
  Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  visit,
  type YAMLMap,
} from 'yaml';
import type { CompileError, Written } from './asset.ts';
import { Names } from './names.ts';

/** A map or list of plain values that is no longer than this stands on one line. */
const SHORT = 72;

/** Text that the loader would take for one of YAML's traps, or for a number, unless it is quoted. */
const NEEDS_QUOTES = /^[“‘„]|^[-+.]?\d[\d_.:eE+-]*$|^(?:<<|yes|no|on|off)$/i;

const OWN_PARAGRAPH = new Set(['steps', 'actions', 'onFailure']);

/** Definitions as one file, under a comment. */
export function toYaml(definitions: readonly Written[], comment: readonly string[] = []): string {
  const lines = comment.flatMap((text) => text.split(/[\r\n\u0085\u2028\u2029]+/)).map((line) => `# ${line}\n`);
  return lines.join('') + definitions.map(documentText).join('---\n');
}

function documentText(definition: Written): string {
  const document = new Document(definition, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value !== 'string') return;
      if (scalar.value.includes('\n')) scalar.type = 'BLOCK_LITERAL';
      else if (NEEDS_QUOTES.test(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
      // The loader reports "C:\…" in double quotes as a likely mistake.
      if (/^[a-z]:[^\n]*$/i.test(scalar.value) && scalar.value.includes('\\')) scalar.type = 'QUOTE_SINGLE';
    },
    Collection(_, collection, parents) {
      const values = isMap(collection) ? collection.items.map(({ value }) => value) : collection.items;
      const isPlain = values.every((value) => isScalar(value) && !/^=|[\n,{}[\]]/.test(String(value.value)));
      const isStep = isSeq(parents.at(-1)) && isMap(collection);
      collection.flow = parents.length > 1 && !isStep && isPlain && JSON.stringify(collection).length <= SHORT;
    },
    Pair(_, { key }, parents) {
      if (parents.length === 2 && isScalar(key) && OWN_PARAGRAPH.has(String(key.value))) key.spaceBefore = true;
    },
  });
  const plain = document.toString({ lineWidth: 0 });
  try {
    shareTypes(document);
    // As in the loader, this refuses aliases that repeat too much.
    document.toJS();
    return document.toString({ lineWidth: 0 });
  } catch {
    return plain;
  }
}

/** An object's fields are written once, with an anchor, and repeated by an alias. */
function shareTypes(document: Document): void {
  const seen = new Map<string, { fields: YAMLMap; preferred: string }>();
  const anchors = new Names();
  visit(document, {
    Pair(_, pair, parents) {
      const type = parents.at(-1);
      const { value: fields } = pair;
      const isObject = isMap(type) && type.get('type') === 'object';
      if (!isObject || String(pair.key) !== 'fields' || !isMap(fields) || fields.flow) return;
      const shape = JSON.stringify(fields.toJS(document));
      const first = seen.get(shape);
      const named = parents.filter(isPair).findLast(({ key }) => String(key) !== 'of');
      if (!first) seen.set(shape, { fields, preferred: String(named?.key).replace(/\W+/g, '_') });
      else {
        first.fields.anchor ??= anchors.take(first.preferred);
        pair.value = new Alias(first.fields.anchor);
      }
    },
  });
}

/** Finds the keys that lead to a line and column of `text`, within the definition that is there. */
export function pathsIn(text: string): (line: number, column: number) => CompileError['path'] {
  const lines = new LineCounter();
  const documents = parseAllDocuments(text, { lineCounter: lines });
  return (line, column) => {
    const offset = (lines.lineStarts[line - 1] ?? 0) + column - 1;
    return pathTo(documents.findLast(({ range }) => range[0] <= offset)?.contents, offset);
  };
}

function pathTo(node: unknown, offset: number): (string | number)[] {
  const isBefore = (each: unknown): boolean => isNode(each) && (each.range?.[0] ?? 0) <= offset;
  if (isSeq(node)) {
    const index = node.items.findLastIndex(isBefore);
    return index < 0 ? [] : [index, ...pathTo(node.items[index], offset)];
  }
  const pair = isMap(node) ? node.items.findLast(({ key }) => isBefore(key)) : undefined;
  return pair ? [String(pair.key), ...pathTo(pair.value, offset)] : [];
}
