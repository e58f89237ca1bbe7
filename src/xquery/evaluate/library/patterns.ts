import type { Document, Element } from 'slimdom';
import type { Library } from '../evaluation.ts';
import { failure, refuseLongText } from '../items.ts';
import { regexOf } from './regex.ts';
import { normalizeSpace } from './texts.ts';

function separatorOf(pattern: string, flags?: string): RegExp {
  const regex = regexOf(pattern, flags);
  if (''.search(regex) === 0) throw failure('FORX0003', `The regular expression "${pattern}" matches empty text.`);
  return regex;
}

function fill(replacement: string, groups: readonly (string | undefined)[]): string {
  return replacement.replace(/\\([\\$])|\$(\d+)/g, (_, escaped: string | undefined, digits = '') => {
    let length = digits.length;
    while (length > 1 && Number(digits.slice(0, length)) >= groups.length) length--;
    return escaped ?? (groups[Number(digits.slice(0, length))] ?? '') + digits.slice(length);
  });
}

/** The text around the matches, and what `between` makes of each. */
function cut<Part>(text: string, regex: RegExp, between: (match: RegExpExecArray) => Part[]): (string | Part)[] {
  const parts: (string | Part)[] = [];
  let at = 0;
  for (const match of text.matchAll(regex)) {
    parts.push(text.slice(at, match.index), ...between(match));
    at = match.index + match[0].length;
  }
  return [...parts, text.slice(at)];
}

const FUNCTIONS_NAMESPACE = 'http://www.w3.org/2005/xpath-functions';

function resultElement(document: Document, name: string, content: readonly (string | Element)[]): Element {
  const element = document.createElementNS(FUNCTIONS_NAMESPACE, name);
  for (const part of content) if (part !== '') element.append(part);
  return element;
}

/** A `match` of `analyze-string`, with a `group` around what each group took. */
function matchElement(document: Document, { input, index, 0: whole, indices }: RegExpExecArray): Element {
  const groups = [...(indices ?? []).entries()].flatMap(([nr, span]) => (nr > 0 && span ? { nr, span } : []));
  const within = (start: number, end: number): (string | Element)[] => {
    const content: (string | Element)[] = [];
    let at = start;
    for (let group = groups[0]; group && group.span[1] <= end; group = groups[0]) {
      groups.shift();
      const [from, to] = group.span;
      // Within a repetition, a later group may have matched before an earlier one.
      if (from < at) continue;
      const element = resultElement(document, 'group', within(from, to));
      element.setAttribute('nr', String(group.nr));
      content.push(input.slice(at, from), element);
      at = to;
    }
    return [...content, input.slice(at, end)];
  };
  return resultElement(document, 'match', within(index, index + whole.length));
}

export const PATTERNS: Library = {
  matches: (text: string, pattern: string, flags?: string) => regexOf(pattern, flags).test(text),
  replace(text: string, pattern: string, replacement: string, flags = '') {
    const plain = flags.includes('q');
    if (!plain && /[\\$]/.test(replacement.replace(/\\[\\$]|\$\d/g, ''))) {
      throw failure('FORX0004', `In the replacement "${replacement}", write \\$ for $ and \\\\ for \\.`);
    }
    const parts = cut(text, separatorOf(pattern, flags), (match) => [plain ? replacement : fill(replacement, match)]);
    refuseLongText(parts.reduce((length, part) => length + part.length, 0));
    return parts.join('');
  },
  'analyze-string'(text: string, pattern: string, flags?: string) {
    const { document } = this.boxes;
    const plain = separatorOf(pattern, flags);
    const regex = new RegExp(plain, `d${plain.flags}`);
    const parts = cut(text, regex, (match) => [matchElement(document, match)])
      .filter((part) => part !== '')
      .map((part) => (typeof part === 'string' ? resultElement(document, 'non-match', [part]) : part));
    return resultElement(document, 'analyze-string-result', parts);
  },
  tokenize(given: string, pattern?: string, flags?: string) {
    const text = pattern === undefined ? normalizeSpace(given) : given;
    return text === '' ? [] : cut(text, separatorOf(pattern ?? ' ', flags), () => []);
  },
};
