import { isDeepStrictEqual } from 'node:util';
import { nearest } from '#loader/problems/hint.ts';
import { ANY, type Field, INTEGER, listOf } from '#model/fields.ts';
import { lookupNamed } from '#model/formula.ts';
import { matchName, own } from '#model/names.ts';
import { SIGNATURES } from '../syntax/functions.ts';
import { type CallSyntax, EMPTY, type Syntax } from '../syntax/syntax.ts';
import { textOf } from '../values.ts';
import type { FormulaProblems } from './problems.ts';
import type { FormulaScope } from './scope.ts';
import { either, isDateType, isNumeric, itemOf, NUMBER, typeOfValue } from './types.ts';

const READS_OUTSIDE =
  /^(doc|json-doc|collection|unparsed-text|util:getCatalogResource|(file|http):|environment-variable)/;
export const OPERATOR = /^([^a-z]+|div|idiv|mod|and|or|to|eq|ne|lt|le|gt|ge)$/i;

export function checkCall({ name, args }: CallSyntax, scope: FormulaScope, problems: FormulaProblems): void {
  const signature = own(SIGNATURES, name);
  if (signature && OPERATOR.test(name) && args.length === 2) return;
  const span = problems.locate(name);
  if (!signature) problems.report('unknown-function', { name, advice: adviceFor(name) }, span);
  else if (args.length < signature.least || args.length > signature.most) {
    problems.report('wrong-arguments', { name, ...signature, given: args.length }, span);
  } else if (name === 'lookup') checkLookup(args, scope, problems);
  else if (name.endsWith('lookupValue')) checkColumns(args, scope, problems);
  else if (name === 'sort' && args[1] && !isDeepStrictEqual(args[1], EMPTY)) problems.collation('sort');
}

function adviceFor(name: string): string {
  if (READS_OUTSIDE.test(name)) return ' Nothing in a formula can read a file or a URL: use a call step.';
  const names = Object.keys(SIGNATURES).filter((each) => !OPERATOR.test(each));
  const unprefixed = (each: string): string => each.replace(/.*:/, '').toLowerCase();
  const near = names.find((each) => unprefixed(each) === unprefixed(name)) ?? nearest(name, names);
  return near ? ` Did you mean "${near}"?` : '';
}

const constantOf = (syntax: Syntax | undefined): string | undefined =>
  syntax?.kind === 'literal' ? textOf(syntax.value) : undefined;

function checkLookup(args: readonly Syntax[], { lookups }: FormulaScope, problems: FormulaProblems): void {
  const [name, key] = args.map(constantOf);
  if (name === undefined) return;
  const values = own(lookups, name);
  const span = problems.locate(name);
  if (!values) problems.report('unknown-name', { what: 'lookup', name, known: Object.keys(lookups) }, span);
  else if (key !== undefined && args.length < 3 && !Object.hasOwn(values, key)) {
    problems.warn('missing-lookup-key', { lookup: name, key, known: Object.keys(values) }, problems.locate(key));
  }
}

function checkColumns(args: readonly Syntax[], { lookups }: FormulaScope, problems: FormulaProblems): void {
  const [path, source, , target] = args.map(constantOf);
  if (path === undefined) return;
  const name = lookupNamed(path);
  const table = own(lookups, name);
  if (!table)
    problems.report('unknown-name', { what: 'lookup', name, known: Object.keys(lookups) }, problems.locate(name));
  const known = Object.keys(table ?? {}).filter((key) => Array.isArray(table?.[key]));
  for (const column of table ? [source, target] : []) {
    if (column === undefined || matchName(column, known)) continue;
    problems.report('unknown-name', { what: `${name} column`, name: column, known }, problems.locate(column));
  }
}

/** The type of a call's value, given those of its arguments. */
export function resultOf({ name, args }: CallSyntax, types: readonly Field[], { lookups }: FormulaScope): Field {
  const [first = ANY, second = ANY] = types;
  switch (name) {
    case '+':
    case '-':
    case '*':
    case 'div':
    case 'mod':
      if (isDateType(first) && args[1]?.kind === 'call' && /Duration$/.test(args[1].name)) return { type: first.type };
      if (!isNumeric(first) || !isNumeric(second)) return ANY;
      return name !== 'div' && first.type === 'integer' && second.type === 'integer' ? INTEGER : NUMBER;
    case 'tail':
    case 'list:tail':
    case 'reverse':
    case 'subsequence':
    case 'remove':
    case 'sort':
    case 'filter':
      return listOf(itemOf(first));
    case 'list:append':
    case 'list:list':
      return listOf(either(types.map(itemOf)));
    case 'lookup': {
      const [table = '', key] = args.map(constantOf);
      const values = own(lookups, table) ?? {};
      const value = key === undefined ? undefined : own(values, key);
      return value === undefined ? ANY : typeOfValue(value);
    }
    default:
      return own(SIGNATURES, name)?.result ?? ANY;
  }
}
