import type { Site } from '#loader/site.ts';

/** XQuery, and where it begins in the text at `site`. */
export interface FormulaSource {
  readonly text: string;
  readonly offset: number;
  readonly site: Site;
}

/** The formula in a text that begins with `=`. A lone `=`, or a heading such as `=== Report ===`, is plain text. */
export function formulaIn(written: string, site: Site): FormulaSource | undefined {
  return /^=(?!=|$)/.test(written) ? { text: written.slice(1), offset: 1, site } : undefined;
}

/** For a key whose value is always a formula. */
export function alwaysFormula(written: string, site: Site): FormulaSource {
  const offset = /^\s*=/.exec(written)?.[0].length ?? 0;
  return { text: written.slice(offset), offset, site };
}

/** Splits a template into literal text and the formulas in `{$…}`. `{$$` is the escape for `{$`. */
export function templateParts(written: string, site: Site): (string | FormulaSource)[] | undefined {
  const parts: (string | FormulaSource)[] = [];
  let plain = '';
  let at = 0;
  for (let open = written.indexOf('{$'); open >= 0; open = written.indexOf('{$', at)) {
    plain += written.slice(at, open);
    if (written[open + 2] === '$') {
      plain += '{$';
      at = open + 3;
      continue;
    }
    const close = closingBrace(written, open);
    if (close === undefined) {
      const detail = 'This "{$" has no closing "}". For the text "{$" itself, write "{$$".';
      return site.report('formula-syntax', { detail }, { start: open, end: open + 2 });
    }
    parts.push(plain, { text: written.slice(open + 1, close), offset: open + 1, site });
    [plain, at] = ['', close + 1];
  }
  return [...parts, plain + written.slice(at)].filter((part) => part !== '');
}

/** Where the `{` at `open` is closed. Braces within strings do not count. */
export function closingBrace(written: string, open: number): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of written.slice(open).matchAll(/'[^']*'|"[^"]*"|[{}]/g)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return open + index;
  }
  return undefined;
}
