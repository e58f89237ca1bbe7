import { applyPatch, structuredPatch } from 'diff';
import type { JsonObject } from '#model/json.ts';
import { readDocuments } from './read.ts';
import { applyNormalizedSplices, normalizeNewlines } from './splice.ts';
import { entryLines } from './write.ts';

/** The file's text with one more definition at its end. */
export function withDocument(text: string, keys: JsonObject): string {
  const plain = normalizeNewlines(text);
  const lines = Object.entries(keys).map(([key, value]) => entryLines(key, value));
  const lead = plain.trim() === '' ? '' : `${plain.endsWith('\n') ? '' : '\n'}---\n`;
  return applyNormalizedSplices(text, [{ start: plain.length, end: plain.length, text: lead + lines.join('') }]);
}

/** The file's text without that document and its `---`. The comments at the top stay, unless no other is left. */
export function withoutDocument(text: string, index: number): string | undefined {
  const plain = normalizeNewlines(text);
  const documents = readDocuments(plain);
  if (documents.every(({ value }, at) => at === index || value === null)) return undefined;
  const [start = 0, next = plain.length] = [index, index + 1].map((at) => documents[at]?.document.range[0]);
  const marker = plain.startsWith('---', start) ? '' : (/^--- *\n/.exec(plain.slice(next))?.[0] ?? '');
  return applyNormalizedSplices(text, [{ start, end: next + marker.length, text: '' }]);
}

/** A three-way merge: `theirs` with the changes from `base` to `mine`, or false if they conflict. */
export function merge(base: string, mine: string, theirs: string): string | false {
  // The library does not treat a lone CR as a line ending, so an LF is added temporarily.
  const endsInCr = !theirs.includes('\n');
  const lines = (text: string): string => (endsInCr ? text.replace(/\r(?!\n)/g, '\r\n') : text);
  const merged = applyPatch(lines(theirs), structuredPatch('', '', lines(base), lines(mine), '', '', { context: 1 }));
  return merged && endsInCr ? merged.replaceAll('\r\n', '\r') : merged;
}
