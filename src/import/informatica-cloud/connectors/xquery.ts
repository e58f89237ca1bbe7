import { Unconverted } from '../../api/service.ts';

/** `markup` is what an element constructor holds outside its braces. */
export interface Token {
  readonly kind: 'code' | 'string' | 'comment' | 'markup';
  readonly text: string;
}

/** Literal text interleaved with XQuery. */
export type Template = readonly (string | readonly Token[])[];

const IN_CODE = /"(?:[^"]|"")*"|'(?:[^']|'')*'|\(:.*?:\)|<(?=[\p{L}_])|[{}]/gsu;
const IN_MARKUP = /<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|\{\{|\}\}|\{|<\/[^<>]*>|\/>|</gs;

/** After these a `<` begins an element, and after anything else it compares. */
const BEFORE_OPERAND = /(^|[(,={[|!]|(?<![\w$.-])(return|then|else|in|and|or|satisfies))\s*$/;

const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** A URL, header or body. It is read as the content of an XQuery element: `{{` is a brace, and `&amp;` an ampersand. */
export function readTemplate(text: string): Template {
  // JSON that was typed with single braces.
  const isBare = /^\s*(\[\s*)?\{\s*"[^"]*"\s*:/.test(text);
  const braces = isBare ? /\{(?=\s*[$\p{L}])/gu : /\{\{|\}\}|\{/g;
  const parts: (string | Token[])[] = [];
  let plain = '';
  let at = 0;
  for (let found = next(braces, text, at); found; found = next(braces, text, at)) {
    plain += text.slice(at, found.index);
    at = found.index + found[0].length;
    if (found[0].length === 2) {
      plain += found[0][0];
      continue;
    }
    const tokens: Token[] = [];
    at = readCode(text, at, tokens) + 1;
    if (at > text.length) throw new Unconverted('A "{" in its binding is never closed.');
    parts.push(withoutEntities(plain), tokens);
    plain = '';
  }
  return [...parts, withoutEntities(plain + text.slice(at))].filter((part) => part.length > 0);
}

export function readExpression(text: string): Token[] {
  const tokens: Token[] = [];
  if (readCode(text, 0, tokens) < text.length) throw new Unconverted('A "}" in its binding closes nothing.');
  return tokens;
}

/** The value of a `string` token. */
export function stringValue({ text }: Token): string {
  const quote = text.charAt(0);
  return withoutEntities(text.slice(1, -1).replaceAll(quote + quote, quote));
}

function withoutEntities(text: string): string {
  return text.replace(/&(?:(amp|lt|gt|quot|apos)|#(\d{1,6}|x[\da-f]{1,5}));/gi, (whole, name = '', number) =>
    number ? String.fromCodePoint(Number(`0${number}`)) : (ENTITIES[name] ?? whole),
  );
}

function next(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

/** Reads up to the brace that closes the expression, or to the end, and gives that place. */
function readCode(text: string, start: number, tokens: Token[]): number {
  let [from, at, depth] = [start, start, 0];
  const add = (end: number): void => {
    if (end > from) tokens.push({ kind: 'code', text: text.slice(from, end) });
  };
  for (let found = next(IN_CODE, text, at); found; found = next(IN_CODE, text, at)) {
    const { 0: mark, index } = found;
    at = index + mark.length;
    if (mark === '{') depth++;
    else if (mark === '}') {
      if (depth-- > 0) continue;
      add(index);
      return index;
    } else if (mark !== '<') {
      add(index);
      tokens.push({ kind: mark.startsWith('(') ? 'comment' : 'string', text: mark });
      from = at;
    } else if (BEFORE_OPERAND.test(text.slice(Math.max(start, index - 400), index).replace(/\(:.*?:\)/gs, ''))) {
      add(index);
      at = readElement(text, index, tokens);
      from = at;
    }
  }
  add(text.length);
  return text.length;
}

function readElement(text: string, start: number, tokens: Token[]): number {
  let [from, at, depth] = [start, start, 0];
  do {
    const found = next(IN_MARKUP, text, at);
    if (!found) throw new Unconverted('An XML element in its binding is never closed.');
    const [mark] = found;
    at = found.index + mark.length;
    if (mark === '<') depth++;
    else if (mark === '/>' || mark.startsWith('</')) depth--;
    else if (mark === '{') {
      tokens.push({ kind: 'markup', text: text.slice(from, at) });
      at = readCode(text, at, tokens);
      from = at++;
    }
  } while (depth > 0);
  tokens.push({ kind: 'markup', text: text.slice(from, at) });
  return at;
}
