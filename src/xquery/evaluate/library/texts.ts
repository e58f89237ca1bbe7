import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { escapeXml } from '#formats/xml/write.ts';
import type { Library } from '../evaluation.ts';
import { failure, type Item, refuseLongText } from '../items.ts';

export const normalizeSpace = (text: string): string => text.replace(/[ \t\n\r]+/g, ' ').replace(/^ | $/g, '');

function pad(text: string, length: number, padding: string, side: 'left' | 'right'): string {
  refuseLongText(length);
  const kept = [...text].slice(0, Math.max(0, length));
  const characters = [...padding];
  const missing = characters.length > 0 ? Math.max(0, length - kept.length) : 0;
  const filler = Array.from({ length: missing }, (_, index) => characters[index % characters.length]);
  return (side === 'left' ? [...filler, ...kept] : [...kept, ...filler]).join('');
}

function positionsOf(text: string, part: string): number[] {
  const positions: number[] = [];
  let characters = 1;
  let counted = 0;
  for (let at = text.indexOf(part); part && at >= 0; at = text.indexOf(part, at + 1)) {
    characters += [...text.slice(counted, at)].length;
    counted = at;
    positions.push(characters);
  }
  return positions;
}

function encodingOf(charset: string): BufferEncoding {
  if (/^utf-?8$/i.test(charset)) return 'utf8';
  if (/^(iso-8859-1|latin1)$/i.test(charset)) return 'latin1';
  throw failure('FOUT1190', `"${charset}" is not one of the character sets UTF-8 and ISO-8859-1.`);
}

const hash =
  (algorithm: string) =>
  (text: string): string =>
    createHash(algorithm).update(text).digest('hex');

/** Lengths and positions count code points, not UTF-16 code units. */
export const TEXTS: Library = {
  '||': (left: string, right: string) => {
    refuseLongText(left.length + right.length);
    return left + right;
  },
  string: (text: string) => text,
  'xs:string'(values: Item[]) {
    return values.length === 0 ? null : this.text(values);
  },
  'string-join'(items: Item[], separator = '') {
    const texts = items.map((item) => this.text([item]));
    refuseLongText(texts.reduce((length, text) => length + text.length + separator.length, 0));
    return texts.join(separator);
  },
  'string-length': (text: string) => [...text].length,
  'upper-case': (text: string) => text.toUpperCase(),
  'lower-case': (text: string) => text.toLowerCase(),
  'normalize-space': normalizeSpace,
  'normalize-unicode': (text: string, form = 'NFC') => (form.trim() ? text.normalize(form.trim().toUpperCase()) : text),
  contains: (text: string, part: string) => text.includes(part),
  'starts-with': (text: string, part: string) => text.startsWith(part),
  'ends-with': (text: string, part: string) => text.endsWith(part),
  'substring-before': (text: string, part: string) => text.slice(0, Math.max(0, text.indexOf(part))),
  'substring-after': (text: string, part: string) =>
    text.includes(part) ? text.slice(text.indexOf(part) + part.length) : '',
  substring(text: string, start: number, length = Infinity) {
    const first = Math.round(start) - 1;
    return [...text].slice(Math.max(0, first), Math.max(0, first + Math.round(length))).join('');
  },
  'string-to-codepoints': (text: string) => [...text].map((character) => character.codePointAt(0) ?? 0),
  'codepoints-to-string'(values: Item[]) {
    return values.map((value) => String.fromCodePoint(Number(this.number([value])))).join('');
  },
  'encode-for-uri': (text: string) =>
    encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`),

  'util:trim': (text: string) => text.trim(),
  'util:ltrim'(text: string, unwanted = ' ') {
    const characters = [...text];
    const first = characters.findIndex((character) => !unwanted.includes(character));
    return first < 0 ? '' : characters.slice(first).join('');
  },
  'util:rtrim'(text: string, unwanted = ' ') {
    const characters = [...text];
    return characters.slice(0, characters.findLastIndex((character) => !unwanted.includes(character)) + 1).join('');
  },
  'util:lpad': (text: string, length: number, padding = ' ') => pad(text, length, padding, 'left'),
  'util:rpad': (text: string, length: number, padding = ' ') => pad(text, length, padding, 'right'),
  'util:instr'(text: string, part: string, start = 1, occurrence = 1) {
    const positions = positionsOf(text, part);
    const last = [...text].length + start + 1;
    const searched =
      start >= 0 ? positions.filter((at) => at >= start) : positions.filter((at) => at <= last).reverse();
    return searched[occurrence - 1] ?? 0;
  },
  'util:base64Encode'(text: string, charset = 'UTF-8') {
    const encoding = encodingOf(charset);
    const bytes = Buffer.from(text, encoding);
    if (bytes.toString(encoding) !== text) throw failure('FOCH0001', `The text has a character that ${charset} lacks.`);
    return bytes.toString('base64');
  },
  'util:base64Decode'(base64: string, charset = 'UTF-8') {
    const encoding = encodingOf(charset);
    const bytes = Buffer.from(base64, 'base64');
    if (/^[\w+/\s-]*[=\s]*$/.test(base64) && (encoding !== 'utf8' || isUtf8(bytes))) return bytes.toString(encoding);
    throw failure('FORG0001', `The argument of util:base64Decode is not ${charset} text in base64.`);
  },
  'util:escapeJSON': (text: string) => JSON.stringify(text).slice(1, -1),
  'util:escapeXML': escapeXml,
  'util:md5': hash('md5'),
  'util:sha256': hash('sha256'),
};
