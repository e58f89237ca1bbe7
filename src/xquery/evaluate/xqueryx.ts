import { Document, type Element } from 'slimdom';
import { type Syntax, type Verbatim, verbatim } from '../syntax/syntax.ts';

/** The namespaces of our JavaScript functions and of our XQuery functions. */
export const LIBRARY_NAMESPACE = 'urn:stepgate:library';
export const PRELUDE_NAMESPACE = 'urn:stepgate:prelude';

const XQUERYX = 'http://www.w3.org/2005/XQueryX';

const named = (tag: string, name: string, attributes: Record<string, string> = { prefix: '' }): Verbatim => ({
  ...verbatim(tag, name),
  attributes,
});

function invoke(name: Verbatim, args: readonly Verbatim[]): Verbatim {
  return verbatim('functionCallExpr', name, verbatim('arguments', ...args));
}

/** A function of fontoxpath's, or one that the formula declares. */
export function native(written: string, ...args: readonly Verbatim[]): Verbatim {
  const [name = '', prefix = 'fn'] = written.split(':').reverse();
  return invoke(named('functionName', name, { prefix }), args);
}

export const prelude = (name: string, ...args: readonly Verbatim[]): Verbatim =>
  invoke(named('functionName', name, { URI: PRELUDE_NAMESPACE }), args);

/** A function of the library, whose result is still frozen. */
export function library(name: string, ...args: readonly Verbatim[]): Verbatim {
  return invoke(named('functionName', 'call', { URI: LIBRARY_NAMESPACE }), [literal(name), ...args.map(freeze)]);
}

export const thaw = (frozen: Verbatim): Verbatim => prelude('thaw', frozen);

/** Encodes a sequence so that it can pass to JavaScript and back. */
export function freeze(expression: Verbatim): Verbatim {
  const [name, args] = expression.children as readonly Verbatim[];
  const namespace = expression.tag === 'functionCallExpr' ? name?.attributes.URI : undefined;
  if (namespace === PRELUDE_NAMESPACE && name?.children[0] === 'thaw') return args?.children[0] as Verbatim;
  const frozen = namespace === LIBRARY_NAMESPACE || /ConstantExpr$|^(and|or)Op$/.test(expression.tag);
  return frozen ? expression : prelude('freeze', expression);
}

export function literal(value: string | number | boolean): Verbatim {
  if (typeof value === 'boolean') return native(String(value));
  const kind = typeof value === 'string' ? 'string' : Number.isSafeInteger(value) ? 'integer' : 'double';
  return verbatim(`${kind}ConstantExpr`, verbatim('value', String(value)));
}

const variableName = (name: string): string => name.replace(':', '·');

export const variable = (name: string): Verbatim => verbatim('varRef', named('name', variableName(name)));
export const sequence = (...items: readonly Verbatim[]): Verbatim => verbatim('sequenceExpr', ...items);
export const array = (items: Verbatim): Verbatim =>
  verbatim('arrayConstructor', verbatim('curlyArray', verbatim('arrayElem', items)));
/** An array with each of these as one member, however many items it has. */
export const tuple = (...members: readonly Verbatim[]): Verbatim =>
  verbatim('arrayConstructor', verbatim('squareArray', ...members.map((member) => verbatim('arrayElem', member))));
export const CONTEXT = verbatim('contextItemExpr');

export const binary = (tag: string, left: Verbatim, right: Verbatim): Verbatim =>
  verbatim(tag, verbatim('firstOperand', left), verbatim('secondOperand', right));

export const choice = (test: Verbatim, yes: Verbatim, no: Verbatim): Verbatim =>
  verbatim('ifThenElseExpr', verbatim('ifClause', test), verbatim('thenClause', yes), verbatim('elseClause', no));

const step = (of: Verbatim, ...rest: readonly Verbatim[]): Verbatim =>
  verbatim('stepExpr', verbatim('filterExpr', sequence(of)), ...rest);

export const filter = (of: Verbatim, test: Verbatim): Verbatim =>
  verbatim('pathExpr', step(of, verbatim('predicates', test)));
export const path = (of: Verbatim, next: Verbatim): Verbatim => verbatim('pathExpr', step(of), step(next));
export const each = (of: Verbatim, next: Verbatim): Verbatim =>
  verbatim('simpleMapExpr', verbatim('pathExpr', step(of)), verbatim('pathExpr', step(next)));

export function binding(kind: 'let' | 'for', name: string, value: Verbatim): Verbatim {
  const declared = verbatim('typedVariableBinding', named('varName', variableName(name)));
  return verbatim(`${kind}Clause`, verbatim(`${kind}ClauseItem`, declared, verbatim(`${kind}Expr`, value)));
}

/**
 * fontoxpath never closes a clause's scope, and so refuses `let $a := (let $a := …)` as one name bound twice. A last
 * `where` leaves it an empty scope.
 */
export const flwor = (clauses: readonly Verbatim[], result: Verbatim): Verbatim =>
  verbatim('flworExpr', ...clauses, verbatim('whereClause', literal(true)), verbatim('returnClause', result));

/** The module that fontoxpath evaluates. */
export function toModule(body: Verbatim, prolog?: Verbatim): Element {
  const document = new Document();
  const build = (syntax: Syntax): Element => {
    const { tag, attributes, children } = syntax as Verbatim;
    const element = document.createElementNS(XQUERYX, `xqx:${tag}`);
    for (const [name, value] of Object.entries(attributes)) element.setAttributeNS(XQUERYX, `xqx:${name}`, value);
    for (const child of children) element.append(typeof child === 'string' ? child : build(child));
    return element;
  };
  return build(verbatim('module', verbatim('mainModule', ...(prolog ? [prolog] : []), verbatim('queryBody', body))));
}
