import type { Span } from '#loader/source-file.ts';
import type { FormulaSyntaxError } from '../syntax/xqueryx.ts';
import type { FormulaSource } from './formula-source.ts';

const STRING_OR_COMMENT = /'[^']*'|"[^"]*"|\(:.*?:\)/gs;
const CURLY = /[“”„‘’]/;

/** Syntax from other languages that users write by habit. */
const HABITS: readonly (readonly [RegExp, string])[] = [
  [/\u00a0/, 'This is a non-breaking space, as pasted from a document. Type a plain space.'],
  [/===?/, 'Compare with a single "=".'],
  [/<>/, 'Write "!=" for "is not".'],
  [/&&/, 'Write "and".'],
  [/(?<=^|[(\s])!(?=\s*[$(])/, 'Write not(…).'],
  [/%/, 'Write "mod" for a remainder.'],
  [/\$\{|(?<=^|[^>=}\s]\s*)(?<!(?:map|array|try)\s*)\{(?=\$)/, 'In a formula, a field needs no braces: $input.Name.'],
  [/(?<=[\])])\.(?=\p{L})/u, 'After "]" or ")", reach into an object with "/": $temp.rows[1]/name.'],
  [/\b(?:AND|OR|IF|THEN|ELSE|DIV|MOD)\b/, 'Keywords are written in lower case.'],
  [/(?<![\w$.-])if(?=\s+[^(\s])/, 'The condition needs brackets: if (…) then … else ….'],
  [/(?<![\w$.-])then\b(?!.*\belse\b)/s, 'An "if" needs an "else". For nothing, write: else ().'],
  [/(?<=\blet\s+\$[\w.-]+\s*)=/, 'Write ":=" after "let".'],
  [/(?<![\w$.-])count(?=\s+\$)/, 'There is no "count" clause. Number the items with: for $item at $n in ….'],
  [/(?<![\w$.-])(?:let|for)(?=\s+\$)(?!.*\breturn\b)/s, 'This needs a "return" at its end.'],
];

/**
 * The parser backtracks, so its error usually points at the start of the failed construct. Look for likely causes
 * first.
 */
export function reportSyntax({ text, offset, site }: FormulaSource, error: FormulaSyntaxError): undefined {
  const report = (detail: string, { start, end }: Span): undefined =>
    site.report('formula-syntax', { detail }, { start: offset + start, end: offset + end });
  const bare = text.replace(STRING_OR_COMMENT, (found) => (found.startsWith('(') ? ' ' : '_').repeat(found.length));
  const curly = bare.search(CURLY);
  if (curly >= 0) {
    const quoted = text.replace(/[“”„]/g, '"').replace(/[‘’]/g, "'").trim();
    return site.report('curly-quotes', { quoted }, { start: offset + curly, end: offset + curly + 1 });
  }
  const whole = { start: 0, end: text.length };
  if (text.trim() === '') return report('The formula is empty.', whole);
  if (error.message) return report(`${error.message}.`, whole);
  const cause = ampersandIn(text) ?? unbalancedIn(bare) ?? habitIn(bare);
  if (cause) return report(...cause);
  const rest = text.slice(error.offset).trim();
  if (rest === '') return report('The formula ends too early.', { start: text.trimEnd().length - 1, end: text.length });
  const shown = /^.{0,30}/.exec(rest)?.[0];
  return report(`The formula cannot be read from "${shown}" on.`, { start: error.offset, end: text.length });
}

type Cause = readonly [detail: string, span: Span];

const at = (start: number, length = 1): Span => ({ start, end: start + length });

function ampersandIn(text: string): Cause | undefined {
  for (const { 0: found, index } of text.matchAll(STRING_OR_COMMENT)) {
    const lone = found.startsWith('(') ? -1 : found.search(/&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)/);
    if (lone >= 0) return ['In XQuery, "&" in a string is written "&amp;".', at(index + lone)];
  }
  return undefined;
}

function unbalancedIn(bare: string): Cause | undefined {
  // XML text may contain an unbalanced quote or bracket.
  if (/<\/\w/.test(bare)) return undefined;
  const quote = bare.search(/['"]/);
  if (quote >= 0) return ['This string has no closing quote. A quote inside a string is written twice.', at(quote)];
  const open: number[] = [];
  for (const { 0: bracket, index } of bare.matchAll(/[()[\]{}]/g)) {
    if ('([{'.includes(bracket)) open.push(index);
    else if (open.length === 0) return [`This "${bracket}" closes nothing.`, at(index)];
    else if (!'() [] {}'.includes(bare[open.at(-1) ?? 0] + bracket)) break;
    else open.pop();
  }
  const last = open.at(-1);
  return last === undefined ? undefined : [`This "${bare[last]}" is never closed.`, at(last)];
}

function habitIn(bare: string): Cause | undefined {
  for (const [pattern, detail] of HABITS) {
    const found = pattern.exec(bare);
    if (found) return [detail, at(found.index, found[0].length)];
  }
  return undefined;
}
