// Reports invalid YAML by its cause, where the library's own message would not name it.
import { type Document, isCollection, isPair, isScalar, parseAllDocuments, visit, type YAMLError } from 'yaml';
import { spanOf } from './site.ts';
import type { SourceFile, Span } from './source-file.ts';

/** Each attempt to fix a line reads the whole file again. */
const MAX_ATTEMPTS = 10;

/** Quotes `text` so that YAML parses it back unchanged. */
export function quotedForm(text: string): string {
  return /["\\]/.test(text) && !text.includes("'") ? `'${text}'` : JSON.stringify(text);
}

/** The value that begins at `start`, as a person reads it: to the line's end or, inside `{ }`, to the next key. */
export function valueAround(file: SourceFile, start: number, inFlow: boolean): Span {
  const rest = file.text.slice(start, file.lineAround(start).end);
  let length = rest.length;
  let depth = 0;
  for (const { 0: token, index } of inFlow ? rest.matchAll(/'[^']*'|"[^"]*"|[()[\]{}]|,\s*[\w.]+:\s/g) : []) {
    if (/^[([{]/.test(token)) depth++;
    else if (/^[)\]}]/.test(token)) depth--;
    if (depth < 0 || (depth === 0 && token.startsWith(','))) {
      length = index;
      break;
    }
  }
  return { start, end: start + rest.slice(0, length).trimEnd().length };
}

/** Reports a document's first syntax error (the others follow from it), as a lack of quotes where quotes would fix it. */
export function reportYamlError(file: SourceFile, error: YAMLError): void {
  const [start, end] = error.pos;
  const line = file.lineAround(start);
  const text = file.text.slice(line.start, line.end);
  const values = [...text.matchAll(/(?:^\s*(?:- )*|[{,]\s*)[\w.$-]+:\s+(?![{[]\s*[\w.{"'])|^\s*- (?![\w.]+:\s|[{[])/g)];
  for (const { 0: key, index } of values.filter(({ index }) => line.start + index <= start + 1).slice(-MAX_ATTEMPTS)) {
    const inFlow = /[{,]/.test(key);
    const span = valueAround(file, line.start + index + key.length, inFlow);
    const value = file.text.slice(span.start, span.end);
    const quoted = quotedForm(value);
    const fixed = file.text.slice(0, span.start) + quoted + file.text.slice(span.end);
    if (span.start > start + 1 || value === '' || failsBefore(fixed, line.end + quoted.length - value.length)) continue;
    const straight = value.replace(/[“”]/g, '"').replace(/[‘’]/g, "'");
    if (/^[“‘]/.test(value)) file.report('curly-quotes', { quoted: straight }, span);
    else if (value.startsWith('!')) file.report('yaml-tag', { mark: '!', quoted }, span);
    else file.report(inFlow && value.includes(',') ? 'split-at-comma' : 'needs-quotes', { quoted }, span);
    return;
  }
  const detail = error.code === 'TAB_AS_INDENT' ? 'YAML is indented with spaces, not tabs' : error.message;
  file.report('yaml-syntax', { detail: `${detail}.` }, { start, end });
}

/** Whether the document that `offset` is in has an error up to the line after it. */
function failsBefore(text: string, offset: number): boolean {
  const document = parseAllDocuments(text, { prettyErrors: false, uniqueKeys: false }).findLast(
    ({ range }) => range[0] <= offset,
  );
  return document?.errors.some(({ pos }) => pos[0] <= offset + 2) ?? false;
}

/** Characters that come with YAML pasted from a web page or a chat. */
const PASTE_ARTIFACTS = [
  { pattern: /^`{3}.*/gm, detail: 'This line is Markdown, not YAML. Delete it, and the one like it at the other end.' },
  {
    pattern: /(?<=^ *(?:- )*(?:-|[\w.]+:)?)\u00A0+/gm,
    detail: 'This looks like a space, but is a no-break space. Replace each in the file with a plain space.',
  },
];

/** Reports the first paste artifact in a document, where YAML's own message would not name the cause. */
export function reportPasted(document: Document, file: SourceFile): boolean {
  const [from = 0, , to = 0] = document.range ?? [];
  const text = file.text.slice(from, to);
  if (!/[`\u00A0]/.test(text)) return false;
  const prose: Span[] = [];
  visit(document, { Scalar: (_, scalar) => void (scalar.type !== 'PLAIN' && prose.push(spanOf(scalar))) });
  for (const { pattern, detail } of PASTE_ARTIFACTS) {
    for (const { 0: found, index } of text.matchAll(pattern)) {
      const start = from + index;
      if (prose.some((span) => start > span.start && start < span.end)) continue;
      file.report('yaml-syntax', { detail }, { start, end: start + found.length });
      return true;
    }
  }
  return false;
}

/** Enough for the deepest steps, and for data within them. */
const MAX_DEPTH = 200;
const TOO_DEEP = `Lists and maps nest at most ${MAX_DEPTH} deep.`;

/**
 * Reports nesting that would overflow the stack, or else a duplicate key, and returns whether it found either. The
 * library's own duplicate check takes minutes on a large lookup.
 */
export function reportStructure(document: Document, file: SourceFile): boolean {
  const report = (detail: string, span: Span): true => {
    file.report('yaml-syntax', { detail }, span);
    return true;
  };

  const walk = (node: unknown, depth: number): boolean => {
    if (!isCollection(node)) return false;
    if (depth > MAX_DEPTH) return report(TOO_DEEP, spanOf(node));
    const keys = new Set<string>();
    return node.items.some((item) => {
      if (!isPair(item)) return walk(item, depth + 1);
      const { key, value } = item;
      // A key with no value may be the rest of a text that was split at a comma, and is reported as that.
      if (isScalar(key) && (value || !node.flow) && document.errors.length === 0) {
        // As it is written: `007` and `7` are two keys, and `7` and `"7"` are one.
        const name = key.source ?? String(key.value);
        if (keys.has(name)) return report('Map keys must be unique.', spanOf(key));
        keys.add(name);
      }
      return walk(key, depth + 1) || walk(value, depth + 1);
    });
  };
  return walk(document.contents, 1);
}
