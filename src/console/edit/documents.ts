import type { JsonObject } from '#model/json.ts';
import { readDocuments } from './read.ts';
import { applyPlainSplices, plainText } from './splice.ts';
import { entryLines } from './write.ts';

/** The file's text with one more definition at its end. */
export function withDocument(text: string, keys: JsonObject): string {
  const plain = plainText(text);
  const lines = Object.entries(keys).map(([key, value]) => entryLines(key, value));
  const lead = plain.trim() === '' ? '' : `${plain.endsWith('\n') ? '' : '\n'}---\n`;
  return applyPlainSplices(text, [{ start: plain.length, end: plain.length, text: lead + lines.join('') }]);
}

/** The file's text without that document and its `---`. The comments at the top stay, unless no other is left. */
export function withoutDocument(text: string, index: number): string | undefined {
  const plain = plainText(text);
  const documents = readDocuments(plain);
  if (documents.every(({ value }, at) => at === index || value === null)) return undefined;
  const [start = 0, next = plain.length] = [index, index + 1].map((at) => documents[at]?.document.range[0]);
  const marker = plain.startsWith('---', start) ? '' : (/^--- *\n/.exec(plain.slice(next))?.[0] ?? '');
  return applyPlainSplices(text, [{ start, end: next + marker.length, text: '' }]);
}
