import { parseDocument } from 'yaml';
import { isObject, type Json } from '#model/json.ts';

/** The longest map or list that is written on one line. */
const SHORT = 60;

/** Text that needs quotes, because YAML 1.2, YAML 1.1 or a reader could take it for syntax. */
const NOT_PLAIN = /^[\s!"#%&'*,>?@[\]`{|}“‘„-]|[\s:]$|:\s|\s#|[\p{C}\u2028\u2029]|^(~|<<|\.\.\..*|)$/u;
const YAML_1_1_BOOLEAN = /^(y|n|yes|no|on|off)$/i;
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/u;

export function isScalarValue(value: Json): value is string | number | boolean | null {
  return value === null || typeof value !== 'object';
}

/** On one line. `inFlow` says that it stands inside `{ }` or `[ ]`. */
export function inline(value: Json, inFlow: boolean): string {
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, true)).join(', ')}]`;
  if (isObject(value)) {
    const pairs = Object.entries(value).map(([key, item]) => `${yamlKey(key, true)}: ${inline(item, true)}`);
    return pairs.length > 0 ? `{ ${pairs.join(', ')} }` : '{}';
  }
  if (typeof value !== 'string') return String(value);
  return YAML_1_1_BOOLEAN.test(value) ? yamlQuoted(value) : yamlKey(value, inFlow);
}

export function yamlKey(text: string, inFlow: boolean): string {
  const isPlain = !NOT_PLAIN.test(text) && !(inFlow && /[,[\]{}]/.test(text)) && parseDocument(text).toJS() === text;
  return isPlain ? text : yamlQuoted(text);
}

/** In double quotes, unless single ones are preferred or spare it the escapes. */
export function yamlQuoted(text: string, single = /["\\]/.test(text) && !text.includes("'")): string {
  if (single && !UNPRINTABLE.test(text)) return `'${text.replaceAll("'", "''")}'`;
  const asCode = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(new RegExp(UNPRINTABLE, 'gu'), asCode);
}

/** A value as it follows a key's colon or an item's dash. */
export interface YamlLines {
  /** The text on the same line. */
  readonly head: string;
  /** The lines below, each with its ending, indented from the key or dash. */
  readonly body: string;
}

export function yamlLines(value: Json, after: 'key' | 'dash'): YamlLines {
  if (typeof value === 'string' && fitsBlock(value)) {
    return { head: value.endsWith('\n') ? '|' : '|-', body: indented(value.replace(/\n?$/, '\n'), 2) };
  }
  if (isScalarValue(value) || staysOnLine(value, after)) return { head: inline(value, false), body: '' };
  const entries = Array.isArray(value)
    ? value.map((item) => entryLines(undefined, item))
    : Object.entries(value).map(([key, item]) => entryLines(key, item));
  const lines = entries.join('');
  const cut = lines.indexOf('\n') + 1;
  return after === 'key'
    ? { head: '', body: indented(lines, 2) }
    : { head: lines.slice(0, cut - 1), body: indented(lines.slice(cut), 2) };
}

/** A key with its value or, with no key, an item. */
export function entryLines(key: string | undefined, value: Json): string {
  const { head, body } = yamlLines(value, key === undefined ? 'dash' : 'key');
  return `${key === undefined ? '-' : `${yamlKey(key, false)}:`}${head && ` ${head}`}\n${body}`;
}

/** To the left, if `by` is negative. */
export function indented(lines: string, by: number): string {
  const shift = (line: string): string =>
    by < 0 ? line.replace(new RegExp(`^ {0,${-by}}`), '') : ' '.repeat(by) + line;
  return lines.replace(/[^\n]+/g, shift);
}

function fitsBlock(text: string): boolean {
  return /^\S[^\n]*\n/.test(text) && /\S\n?$/.test(text) && !UNPRINTABLE.test(text.replace(/[\n\t]/g, ''));
}

/** Short lists and maps such as `{ type: text, required: true }` stay on one line. Steps and other maps do not. */
function staysOnLine(value: Json[] | Record<string, Json>, after: 'key' | 'dash'): boolean {
  const items = Object.values(value);
  if (items.length === 0) return true;
  const isTerse = Array.isArray(value) || (after === 'key' && ('type' in value || 'secret' in value));
  return isTerse && items.every(isScalarValue) && inline(value, false).length <= SHORT;
}
