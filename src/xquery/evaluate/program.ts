import fontoxpath from 'fontoxpath';
import type { Element } from 'slimdom';
import type { FormulaQuery } from '#model/formula.ts';
import { parseFormula } from '../syntax/parse.ts';
import { declaredIn, type Syntax, type Verbatim } from '../syntax/syntax.ts';
import { Rewriter } from './rewrite.ts';
import type { ValueShape } from './shapes.ts';
import { freeze, toModule } from './xqueryx.ts';

/** A formula as the modules that fontoxpath evaluates. */
export interface Program {
  readonly main: Element;
  readonly attempts: readonly { readonly module: Element; readonly codes: readonly (readonly string[])[] }[];
}

/**
 * This cache is global because fontoxpath caches compiled modules by element and never evicts them. A cache per handler
 * would leak a copy of every formula for each new handler.
 */
const programs = new Map<string, Program>();

export function programOf({ formula, types, as, taken }: FormulaQuery): Program {
  const key = JSON.stringify([formula, Object.keys(types), as.type === 'list', taken]);
  const known = programs.get(key);
  if (known) return known;
  const { body, prolog } = split(parseFormula(formula, fontoxpath.parseScript));
  const variables = new Map<string, ValueShape>(Object.keys(types).map((name) => [name, 'value']));
  for (const name of prolog ? declaredIn(prolog) : []) variables.set(name, 'sequence');
  const rewriter = new Rewriter({ variables, focused: false, read: new Set() });
  const declarations = prolog && rewriter.verbatim(prolog);
  const main = taken === 'truth' ? rewriter.truth(body) : rewriter.whole(body, undefined, as.type === 'list');
  const program = {
    main: toModule(freeze(main), declarations),
    attempts: rewriter.attempts.map(({ body: guarded, codes }) => ({ module: toModule(guarded, declarations), codes })),
  };
  programs.set(key, program);
  return program;
}

function split(syntax: Syntax): { body: Syntax; prolog?: Verbatim } {
  if (syntax.kind !== 'verbatim' || syntax.tag !== 'mainModule') return { body: syntax };
  const [prolog, query] = syntax.children as [Verbatim, Verbatim];
  return { prolog, body: query.children[0] as Syntax };
}
