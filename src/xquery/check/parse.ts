import { createRequire } from 'node:module';
import { parseFormula } from '../syntax/parse.ts';
import type { Syntax } from '../syntax/syntax.ts';
import { FormulaSyntaxError, type ParseScript } from '../syntax/xqueryx.ts';
import type { FormulaSource } from './formula-source.ts';
import { reportSyntax } from './syntax-hints.ts';

const PLAIN_FIELD = /^\s*\$([A-Za-z_][\w.-]*)\s*$/;

/** Longer than any handwritten formula, and short enough to parse quickly. */
const MAX_LENGTH = 100_000;

/** The parser is loaded lazily: it is slow to load, and many projects use only plain field references. */
const load = createRequire(import.meta.url);
export const parseScript: ParseScript = (...args) =>
  (load('fontoxpath') as { parseScript: ParseScript }).parseScript(...args);

/** Parses a formula, or reports its syntax error and returns undefined. `parsed` is the cache. */
export function parseSource(source: FormulaSource, parsed: Map<string, Syntax>): Syntax | undefined {
  const { text, site } = source;
  const name = PLAIN_FIELD.exec(text)?.[1];
  if (name) return { kind: 'variable', name };
  if (text.length > MAX_LENGTH) {
    return site.report('formula-unsupported', { what: `more than ${MAX_LENGTH.toLocaleString('en')} characters` });
  }
  try {
    const syntax = parsed.get(text) ?? parseFormula(text, parseScript);
    parsed.set(text, syntax);
    return syntax;
  } catch (error) {
    if (!(error instanceof FormulaSyntaxError)) throw error;
    if (error.kind === 'syntax') return reportSyntax(source, error);
    return site.report('formula-unsupported', { what: error.message });
  }
}
