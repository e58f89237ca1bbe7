import { FormulaError, type Span } from '#model/formula-error.ts';

export interface ExpressionToken extends Span {
  readonly kind: 'number' | 'text' | 'name' | 'quoted' | 'parameter' | 'builtIn' | 'external' | 'mark' | 'end';
  /** Without quotes or `$`. */
  readonly text: string;
}

const NAME = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_$#@]*`;
const SKIPPED = /\s+|(?:--|\/\/)[^\r\n]*/y;

const PATTERNS: readonly (readonly [ExpressionToken['kind'], RegExp])[] = [
  ['number', /((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)/iy],
  ['text', /'([^']*(?:''[^']*)*)'/y],
  ['quoted', /"([^"]*(?:""[^"]*)*)"/y],
  ['name', new RegExp(`(${NAME})`, 'uy')],
  ['parameter', new RegExp(String.raw`\$\$(${NAME})`, 'uy')],
  ['builtIn', new RegExp(String.raw`\$(${NAME})`, 'uy')],
  ['external', new RegExp(String.raw`:(\w+\.${NAME})`, 'uy')],
  ['mark', /(\|\||<=|>=|<>|!=|\^=|==|[-+*/%<>=!(),.[\]])/y],
];

/** The last token is always of the kind `end`. */
export function tokenize(formula: string): ExpressionToken[] {
  const tokens: ExpressionToken[] = [];
  for (let at = 0; at < formula.length; ) {
    SKIPPED.lastIndex = at;
    if (SKIPPED.test(formula)) {
      at = SKIPPED.lastIndex;
    } else {
      const token = tokenAt(formula, at);
      tokens.push(token);
      at = token.end;
    }
  }
  const end = tokens.at(-1)?.end ?? 0;
  return [...tokens, { kind: 'end', text: '', start: end, end }];
}

function tokenAt(formula: string, start: number): ExpressionToken {
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = start;
    const text = pattern.exec(formula)?.[1];
    if (text === undefined) continue;
    const quote = kind === 'text' || kind === 'quoted' ? formula.charAt(start) : undefined;
    return { kind, text: quote ? text.replaceAll(quote + quote, quote) : text, start, end: pattern.lastIndex };
  }
  const character = String.fromCodePoint(formula.codePointAt(start) ?? 0);
  throw new FormulaError('syntax', strayMessage(character), { start, end: start + character.length });
}

function strayMessage(character: string): string {
  if (`'"`.includes(character)) return 'This quote is never closed.';
  if ('‘’“”„'.includes(character)) return `${character} is a curly quote. Write text in straight ones: 'text'.`;
  if (character === '&') return 'Write AND between conditions, and || to join text.';
  if (character === '|') return 'Write OR between conditions, and || to join text.';
  if (character === '{') return 'Name a field bare, without { }, and join it to text with ||.';
  return `"${character}" means nothing in a formula.`;
}
