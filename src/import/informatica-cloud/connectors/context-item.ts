import { parseScript } from '#xquery/check/parse.ts';
import { parseFormula } from '#xquery/syntax/parse.ts';
import { FOCUSING, type Syntax } from '#xquery/syntax/syntax.ts';
import { FormulaSyntaxError } from '#xquery/syntax/xqueryx.ts';

/** Whether a formula has a path that starts at `/`, `.` or a bare name. In an output, those read the reply. */
export function readsContext(code: string): boolean {
  try {
    return isFree(parseFormula(code, parseScript));
  } catch (error) {
    // The compiler reports it, with its reason.
    if (error instanceof FormulaSyntaxError) return false;
    throw error;
  }
}

function isFree(syntax: Syntax | string): boolean {
  if (typeof syntax === 'string') return false;
  switch (syntax.kind) {
    case 'context':
    case 'child':
      return true;
    case 'path':
    case 'filter':
      return isFree(syntax.of);
    case 'call':
      return syntax.args.some(isFree);
    case 'if':
      return [syntax.test, syntax.yes, syntax.no].some(isFree);
    case 'sequence':
      return syntax.items.some(isFree);
    case 'flwor':
      return (
        isFree(syntax.result) ||
        syntax.clauses.some((clause) =>
          (clause.kind === 'order' ? clause.keys : [clause]).some(({ value }) => isFree(value)),
        )
      );
    case 'try':
      return [syntax, ...syntax.catches].some(({ body }) => isFree(body));
    case 'verbatim':
      if (syntax.tag === 'rootExpr' || syntax.tag === 'xpathAxis') return true;
      return syntax.children.slice(0, FOCUSING.has(syntax.tag) ? 1 : undefined).some(isFree);
    default:
      return false;
  }
}
