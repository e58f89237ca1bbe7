import { BOOLEAN, INTEGER, TEXT } from '#model/fields.ts';
import { own } from '#model/names.ts';
import { exactNumber } from '#model/parse-json.ts';
import { decimalOf } from '../values.ts';
import { grouped } from './grouping.ts';
import { castableOf, shorthand, switchOf } from './shorthand.ts';
import { type Clause, call, EMPTY, isPosition, type Syntax, type Try, type Verbatim, verbatim } from './syntax.ts';
import { withOwnCasts } from './typed-functions.ts';
import { CATCH, FormulaSyntaxError, type Parsed, type ParseScript, parseXQueryX, TRY } from './xqueryx.ts';

/** Throws `FormulaSyntaxError`. */
export function parseFormula(source: string, parse: ParseScript): Syntax {
  const module = parseXQueryX(source, parse);
  return part(module, 'prolog') ? copy(module) : inside(module, 'queryBody');
}

// biome-ignore format: a table
const OPERATORS: Readonly<Record<string, string>> = {
  stringConcatenateOp: '||', andOp: 'and', orOp: 'or', rangeSequenceExpr: 'to',
  addOp: '+', subtractOp: '-', multiplyOp: '*', divOp: 'div', idivOp: 'idiv', modOp: 'mod',
  equalOp: '=', notEqualOp: '!=', lessThanOp: '<', lessThanOrEqualOp: '<=', greaterThanOp: '>', greaterThanOrEqualOp: '>=',
  eqOp: 'eq', neOp: 'ne', ltOp: 'lt', leOp: 'le', gtOp: 'gt', geOp: 'ge',
};

const UNSUPPORTED: Readonly<Record<string, string>> = {
  stringConstructor: 'string constructors. Use || instead',
  computedDocumentConstructor: '"document { }". Use the element itself',
  argumentPlaceholder: '"?" for an argument. Write function($x) { … } instead',
  moduleImport: 'imports, since nothing in a formula can read a file',
  schemaImport: 'imports, since nothing in a formula can read a file',
};

const READERS: Readonly<Record<string, (parsed: Parsed) => Syntax>> = {
  stringConstantExpr: (parsed) => ({ kind: 'literal', value: textOf(parsed), type: TEXT }),
  integerConstantExpr: (parsed) => ({ kind: 'literal', value: exactNumber(textOf(parsed)), type: INTEGER }),
  decimalConstantExpr: readFraction,
  doubleConstantExpr: readFraction,
  varRef: (parsed) => ({ kind: 'variable', name: nameOf(part(parsed, 'name')) }),
  contextItemExpr: () => ({ kind: 'context' }),
  sequenceExpr: ({ children }) =>
    children.length === 1 ? read(children[0]) : { kind: 'sequence', items: children.map(read) },
  unaryPlusOp: (parsed) => call('*', inside(parsed, 'operand'), { kind: 'literal', value: 1, type: INTEGER }),
  unaryMinusOp: (parsed) => negate(inside(parsed, 'operand')),
  ifThenElseExpr: (parsed) => ({
    kind: 'if',
    test: inside(parsed, 'ifClause'),
    yes: inside(parsed, 'thenClause'),
    no: inside(parsed, 'elseClause'),
  }),
  switchExpr: (parsed) =>
    switchOf(
      inside(parsed, 'argExpr'),
      parts(parsed, 'switchExprCaseClause').map((clause) => ({
        values: parts(clause, 'switchCaseExpr').map((value) => read(value.children[0])),
        result: inside(clause, 'resultExpr'),
      })),
      inside(part(parsed, 'switchExprDefaultClause'), 'resultExpr'),
    ),
  functionCallExpr: (parsed) => shorthand(nameOf(part(parsed, 'functionName')), argumentsOf(parsed)),
  arrowExpr(parsed) {
    const args = [inside(parsed, 'argExpr'), ...argumentsOf(parsed)];
    const target = parsed.children[1];
    if (target?.tag === 'EQName') return shorthand(nameOf(target), args);
    return verbatim(
      'dynamicFunctionInvocationExpr',
      verbatim('functionItem', read(target)),
      verbatim('arguments', ...args),
    );
  },
  namedFunctionRef({ children: [name, arity] }) {
    const names = Array.from({ length: Math.min(Number(textOf(arity)), 10) }, (_, index) => `argument${index}`);
    const body = shorthand(
      nameOf(name),
      names.map((each) => ({ kind: 'variable', name: each })),
    );
    const parameters = names.map((each) => verbatim('param', verbatim('varName', each)));
    return verbatim('inlineFunctionExpr', verbatim('paramList', ...parameters), verbatim('functionBody', body));
  },
  inlineFunctionExpr: (parsed) => withOwnCasts(copy(parsed)),
  functionDecl: (parsed) => withOwnCasts(copy(parsed)),
  castExpr(parsed) {
    const name = nameOf(part(part(parsed, 'singleType'), 'atomicType'));
    return call(name, inside(parsed, 'argExpr'));
  },
  castableExpr(parsed) {
    const type = part(parsed, 'singleType');
    return castableOf(
      inside(parsed, 'argExpr'),
      nameOf(part(type, 'atomicType')),
      part(type, 'optional') !== undefined,
    );
  },
  flworExpr: (parsed) => ({
    kind: 'flwor',
    clauses: parsed.children.reduce(addClause, []),
    result: inside(parsed, 'returnClause'),
  }),
  pathExpr: ({ children }) => children.map(readStep).reduce(joinSteps),
  unionOp: (parsed) => readTry(parsed) ?? copy(parsed),
};

function read(parsed: Parsed | undefined): Syntax {
  if (!parsed) return EMPTY;
  const operator = own(OPERATORS, parsed.tag);
  if (operator) return call(operator, ...parsed.children.map((operand) => read(operand.children[0])));
  return (own(READERS, parsed.tag) ?? copy)(parsed);
}

function copy({ tag, attributes, children }: Parsed): Verbatim {
  const lacking = own(UNSUPPORTED, tag);
  if (lacking) throw new FormulaSyntaxError('unsupported', lacking);
  if (tag === 'tagName' && children[0]?.data === TRY) throw new FormulaSyntaxError('syntax', '"try" needs a "catch"');
  return { kind: 'verbatim', tag, attributes, children: children.map((child) => child.data ?? read(child)) };
}

function readFraction(parsed: Parsed): Syntax {
  const value = decimalOf(textOf(parsed));
  if (value === null) throw new FormulaSyntaxError('syntax', `${textOf(parsed)} is too large for a number`);
  return { kind: 'literal', value, type: { type: 'number' } };
}

function negate(operand: Syntax): Syntax {
  if (operand.kind !== 'literal' || [TEXT, BOOLEAN].includes(operand.type)) {
    return call('*', operand, { kind: 'literal', value: -1, type: INTEGER });
  }
  const { value } = operand;
  return { ...operand, value: typeof value === 'string' ? `-${value}`.replace('--', '') : 0 - Number(value) };
}

function addClause(before: readonly Clause[], clause: Parsed): Clause[] {
  if (clause.tag !== 'groupByClause') return [...before, ...readClauses(clause)];
  const keys = clause.children.map((spec) => ({
    name: nameOf(part(spec, 'varName')),
    given: part(spec, 'groupVarInitialize'),
  }));
  const bindings = keys.flatMap(({ name, given }): Clause[] =>
    given ? [{ kind: 'let', name, value: call('data', inside(given, 'varValue')) }] : [],
  );
  return grouped(
    [...before, ...bindings],
    keys.map(({ name }) => name),
  );
}

function readClauses(clause: Parsed): Clause[] {
  if (clause.tag === 'returnClause') return [];
  if (clause.tag === 'whereClause') return [{ kind: 'where', value: read(clause.children[0]) }];
  if (clause.tag === 'orderByClause') {
    const keys = parts(clause, 'orderBySpec').map((spec) => {
      const modifier = part(spec, 'orderModifier');
      return { value: inside(spec, 'orderByExpr'), ...(modifier && { modifier: copy(modifier) }) };
    });
    return [{ kind: 'order', keys }];
  }
  if (clause.tag !== 'forClause' && clause.tag !== 'letClause') {
    throw new FormulaSyntaxError('unsupported', clause.tag);
  }
  if (clause.children.some((item) => part(item, 'allowingEmpty'))) {
    throw new FormulaSyntaxError('unsupported', '"allowing empty". Test for the empty list with "if"');
  }
  const kind = clause.tag === 'forClause' ? 'for' : 'let';
  return clause.children.map((item) => ({
    kind,
    name: nameOf(part(part(item, 'typedVariableBinding'), 'varName')),
    at: textOf(part(item, 'positionalVariableBinding')) || undefined,
    value: inside(item, `${kind}Expr`),
  }));
}

function readStep(step: Parsed): Syntax {
  if (step.tag !== 'stepExpr') return verbatim('pathExpr', copy(step));
  const [first, test] = step.children;
  const axis = first?.tag === 'xpathAxis' ? textOf(first) : undefined;
  const named = test?.tag === 'nameTest' && !test.attributes.prefix && !test.attributes.URI;
  if (axis && !(named && (axis === 'child' || axis === 'attribute'))) return verbatim('pathExpr', copy(step));
  const start: Syntax = axis
    ? { kind: 'child', name: `${axis === 'attribute' ? '@' : ''}${textOf(test)}` }
    : read(first?.children[0]);
  return step.children.slice(axis ? 2 : 1).reduce((of: Syntax, postfix): Syntax => {
    if (postfix.tag !== 'lookup') return postfix.children.reduce((all: Syntax, each) => filterOf(all, read(each)), of);
    const [key] = postfix.children;
    // A field is never a map or an array, so `$temp.row?id` can only mean its member.
    if (isField(of) && key?.tag === 'NCName') return { kind: 'path', of, step: { kind: 'child', name: textOf(key) } };
    if (isField(of) && key?.tag === 'integerConstantExpr') return filterOf(of, read(key));
    return verbatim(
      'pathExpr',
      verbatim('stepExpr', verbatim('filterExpr', verbatim('sequenceExpr', of)), copy(postfix)),
    );
  }, start);
}

function isField(syntax: Syntax): boolean {
  if (syntax.kind === 'variable') return syntax.name.includes('.');
  return (syntax.kind === 'filter' || (syntax.kind === 'path' && syntax.step.kind === 'child')) && isField(syntax.of);
}

const filterOf = (of: Syntax, test: Syntax): Syntax => ({ kind: 'filter', of, test });

/** After one item, `$a[1]/b[1]` is the same as `($a[1]/b)[1]`. */
function joinSteps(of: Syntax, step: Syntax): Syntax {
  const single = of.kind === 'filter' && isPosition(of.test);
  return single && step.kind === 'filter' ? filterOf(joinSteps(of, step.of), step.test) : { kind: 'path', of, step };
}

function readTry(parsed: Parsed | undefined): Try | undefined {
  const marked = (element: Parsed | undefined, name: string): boolean =>
    element?.tag === 'computedElementConstructor' && textOf(part(element, 'tagName')) === name;
  if (marked(parsed, TRY)) return { kind: 'try', body: inside(parsed, 'contentExpr'), catches: [] };
  const [before, handler] = parsed?.children.map(({ children }) => children[0]) ?? [];
  if (!marked(handler, CATCH)) return undefined;
  const [rest, names] = before?.children.map(({ children }) => children[0]) ?? [];
  const attempt = readTry(rest);
  const codes = textOf(names)
    .split('|')
    .map((code) => code.replace(/.*:/s, '').trim());
  return attempt && { ...attempt, catches: [...attempt.catches, { codes, body: inside(handler, 'contentExpr') }] };
}

const parts = (parent: Parsed | undefined, tag: string): Parsed[] =>
  parent?.children.filter((child) => child.tag === tag) ?? [];
const part = (parent: Parsed | undefined, tag: string): Parsed | undefined => parts(parent, tag)[0];
const inside = (parent: Parsed | undefined, tag: string): Syntax => read(part(parent, tag)?.children[0]);
const argumentsOf = (parsed: Parsed): Syntax[] => part(parsed, 'arguments')?.children.map(read) ?? [];
const textOf = (parsed: Parsed | undefined): string => parsed?.data ?? parsed?.children.map(textOf).join('') ?? '';

function nameOf(name: Parsed | undefined): string {
  const { prefix, URI } = name?.attributes ?? {};
  return `${URI ? `Q{${URI}}` : ''}${prefix ? `${prefix}:` : ''}${textOf(name)}`;
}
