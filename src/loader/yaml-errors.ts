import { parseAllDocuments, type YAMLError } from 'yaml';
import type { SourceFile, Span } from './source-file.ts';

/** Each try at mending a line reads the whole file again. */
const MOST_TRIES = 10;

/** `text` as YAML that gives it back whole. */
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

/** Reports a document's first syntax error (the others follow from it), as a lack of quotes where quotes would mend it. */
export function reportYamlError(file: SourceFile, error: YAMLError): void {
  const [start, end] = error.pos;
  const line = file.lineAround(start);
  const text = file.text.slice(line.start, line.end);
  const values = [...text.matchAll(/(?:^\s*(?:- )*|[{,]\s*)[\w.$-]+:\s+(?![{[]\s*[\w.{"'])|^\s*- (?![\w.]+:\s|[{[])/g)];
  for (const { 0: key, index } of values.filter(({ index }) => line.start + index <= start + 1).slice(-MOST_TRIES)) {
    const inFlow = /[{,]/.test(key);
    const span = valueAround(file, line.start + index + key.length, inFlow);
    const value = file.text.slice(span.start, span.end);
    const quoted = quotedForm(value);
    const mended = file.text.slice(0, span.start) + quoted + file.text.slice(span.end);
    if (span.start > start + 1 || value === '' || failsBefore(mended, line.end + quoted.length - value.length))
      continue;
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
