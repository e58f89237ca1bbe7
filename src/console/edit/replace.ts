import { isScalar } from 'yaml';
import type { Json } from '#model/json.ts';
import { isBlock, lineEnd, lineStart, type YamlEntry } from './entries.ts';
import { applySplices } from './splice.ts';
import { indented, inline, isScalarValue, type YamlLines, yamlLines, yamlQuoted } from './write.ts';

/** Replaces an entry's value, preserving its quotes and the comment on its line. */
export function replaceValue(text: string, entry: YamlEntry, value: Json, inFlow: boolean): string {
  const style = isScalar(entry.value) ? entry.value.type : undefined;
  const keepsQuotes =
    typeof value === 'string' && !value.includes('\n') && style?.startsWith('QUOTE') && `${entry.value}` !== '';
  const oneLine = keepsQuotes ? yamlQuoted(value, style === 'QUOTE_SINGLE') : inline(value, inFlow);
  const start = entry.value?.range?.[0] ?? entry.end;
  if (inFlow) {
    const isEmpty = entry.end === entry.marker;
    return applySplices(text, [
      { start: isEmpty ? entry.end : start, end: entry.end, text: isEmpty ? ` ${oneLine}` : oneLine },
    ]);
  }
  const lines = yamlLines(value, typeof entry.key === 'string' ? 'key' : 'dash');
  // A block of text would swallow a comment that is indented below it.
  const below = /^\s*\n( *)#/.exec(text.slice(lineEnd(text, entry.end)))?.[1]?.length ?? 0;
  const staysInline =
    (isScalarValue(value) && !lines.body) ||
    (below > columnOf(text, entry) && /\|-?$/m.test(`${lines.head}\n${lines.body}`));
  const isInPlace = staysInline && entry.end > entry.marker && !hasLines(entry);
  if (isInPlace) return applySplices(text, [{ start, end: entry.end, text: oneLine }]);
  return replaceLines(text, entry, staysInline ? { head: oneLine, body: '' } : lines);
}

/** Replaces the value of a block entry with these lines. */
export function replaceLines(text: string, entry: YamlEntry, { head, body }: YamlLines): string {
  const { marker, end, value } = entry;
  const start = value?.range?.[0] ?? marker;

  // What stands between the colon and a value on a later line can only be comments.
  const lead = end > marker ? text.slice(marker, start).trimEnd() : '';
  const own =
    hasLines(entry) && !isBlock(value) ? /^\S+(.*)/.exec(text.slice(start))?.[1] : text.slice(end, lineEnd(text, end));
  const [first = '', ...more] = lead.split('\n');
  const comments = [first, own ?? ''].filter((each) => each.includes('#')).join('');
  const column = columnOf(text, entry);
  const above = more.map((line) => `${line.trim() && ' '.repeat(column) + line.trim()}\n`).join('');
  const top = lineStart(text, entry.start);
  const anchor = value?.anchor && typeof entry.key === 'string' ? ` &${value.anchor}` : '';
  return applySplices(text, [
    { start: top, end: top, text: above },
    {
      start: marker,
      end: lineEnd(text, end) + 1,
      text: `${anchor}${head && ` ${head}`}${comments}\n${indented(body, column)}`,
    },
  ]);
}

function hasLines({ value }: YamlEntry): boolean {
  return isBlock(value) || (isScalar(value) && /^BLOCK/.test(value.type ?? ''));
}

function columnOf(text: string, { start }: YamlEntry): number {
  return start - lineStart(text, start);
}
