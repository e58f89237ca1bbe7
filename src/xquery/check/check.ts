import { ANY, type Field, INTEGER, listOf, memberType, TEXT } from '#model/fields.ts';
import {
  type CallSyntax,
  declaredIn,
  ERROR_VARIABLES,
  type Flwor,
  FOCUSING,
  isPosition,
  type Syntax,
  splitName,
  type Verbatim,
} from '../syntax/syntax.ts';
import { checkCall, resultOf } from './check-call.ts';
import type { FormulaSource } from './formula-source.ts';
import { parseSource } from './parse.ts';
import { FormulaProblems } from './problems.ts';
import type { FormulaScope } from './scope.ts';
import { secrecyOf } from './secrecy.ts';
import { either, itemOf, NOTHING, pickedFrom } from './types.ts';

/** A formula in which every name has been resolved. */
export interface CheckedFormula {
  readonly text: string;
  readonly syntax: Syntax;
  readonly type: Field;
  /** The fields that it reads. */
  readonly fields: ReadonlyMap<string, Field>;
  readonly calls: ReadonlySet<string>;
  /** It needs a secret's clear value, rather than only passing it on. */
  readonly opensSecret: boolean;
  /** Names the values of no declared type that it compares or sorts, if there are any. */
  readonly undeclared: string | undefined;
}

/** Returns undefined after reporting any errors. */
export function checkFormula(source: FormulaSource, scope: FormulaScope): CheckedFormula | undefined {
  const syntax = parseSource(source, scope.syntaxes);
  if (!syntax) return undefined;
  const checker = new Checker(scope, new FormulaProblems(source));
  const type = checker.typeOf(syntax, { locals: new Map() });
  const { fields, calls, opensSecret, problems } = checker;
  const undeclared = [...checker.undeclared].join(' or ') || undefined;
  return problems.found
    ? undefined
    : { text: source.text.trim(), syntax, type, fields, calls, opensSecret, undeclared };
}

interface LocalScope {
  readonly locals: ReadonlyMap<string, Field>;
  /** The type of `.`, where there is one. */
  readonly context?: Field;
}

const binding = (place: LocalScope, names: readonly string[], type: Field): LocalScope => ({
  ...place,
  locals: new Map([...place.locals, ...names.map((name) => [name, type] as const)]),
});

/** Walks a formula in source order, which `FormulaProblems` relies on to locate each name. */
class Checker {
  readonly fields = new Map<string, Field>();
  readonly calls = new Set<string>();
  readonly undeclared = new Set<string>();
  opensSecret = false;
  private readonly declared = new Set<string>();
  /** The types of the operands of the node that is being checked. */
  private operands: Field[] = [];

  constructor(
    private readonly scope: FormulaScope,
    readonly problems: FormulaProblems,
  ) {}

  typeOf(syntax: Syntax, place: LocalScope): Field {
    const siblings = this.operands;
    this.operands = [];
    const { type, opens } = secrecyOf(syntax, this.plainTypeOf(syntax, place), this.operands);
    this.opensSecret ||= opens;
    this.operands = siblings;
    siblings.push(type);
    return type;
  }

  private plainTypeOf(syntax: Syntax, place: LocalScope): Field {
    const typeOf = (each: Syntax): Field => this.typeOf(each, place);
    switch (syntax.kind) {
      case 'literal':
        return syntax.type;
      case 'variable':
        return this.variable(syntax.name, place);
      case 'context':
        return place.context ?? this.problems.bareName('.', this.scope);
      case 'child':
        return this.child(syntax.name, place.context);
      case 'call': {
        this.calls.add(syntax.name);
        if (!this.declared.has(syntax.name)) checkCall(syntax, this.scope, this.problems);
        const types = syntax.args.map(typeOf);
        this.noteOrdering(orderedOperands(syntax, types));
        return resultOf(syntax, types, this.scope);
      }
      case 'if':
        typeOf(syntax.test);
        return either([typeOf(syntax.yes), typeOf(syntax.no)]);
      case 'sequence':
        return syntax.items.length === 0 ? NOTHING : listOf(either(syntax.items.map(typeOf).map(itemOf)));
      case 'path':
        return this.path(typeOf(syntax.of), syntax.step, place);
      case 'filter':
        return this.filter(syntax, place);
      case 'flwor':
        return this.flwor(syntax, place);
      case 'try': {
        const caught = binding(place, ERROR_VARIABLES, TEXT);
        return either([typeOf(syntax.body), ...syntax.catches.map(({ body }) => this.typeOf(body, caught))]);
      }
      case 'verbatim':
        return this.verbatim(syntax, place);
    }
  }

  private variable(name: string, { locals }: LocalScope): Field {
    const span = this.problems.locate(`$${name}`);
    const names = [...locals.keys(), ...this.scope.fields.keys()];
    const { root, members = [] } = splitName(name, names) ?? {};
    if (root === undefined) return this.problems.unknownVariable(name, names, span);
    const type = locals.get(root) ?? this.scope.fields.get(root) ?? ANY;
    if (!locals.has(root)) this.fields.set(root, type);
    let start = span.start + root.length + 1;
    return members.reduce((owner, member) => {
      const at = { start: start + 1, end: start + 1 + member.length };
      start = at.end;
      return memberType(owner, member) ?? this.problems.unknownMember(member, owner, at);
    }, type);
  }

  private child(name: string, context: Field | undefined): Field {
    if (!context) return this.problems.bareName(name, this.scope);
    const span = this.problems.locate(name);
    if (name.startsWith('@')) return ANY;
    return memberType(context, name) ?? this.problems.unknownMember(name, context, span);
  }

  private path(of: Field, step: Syntax, place: LocalScope): Field {
    const type = this.typeOf(step, { ...place, context: itemOf(of) });
    if (step.kind === 'verbatim') return ANY;
    if (of.type === 'list') return listOf(itemOf(type));
    return of.type === 'any' ? ANY : type;
  }

  /** A positional predicate gives one item, and a condition gives a list. For XML, the number of matches decides. */
  private filter({ of, test }: Syntax & { kind: 'filter' }, place: LocalScope): Field {
    const all = this.typeOf(of, place);
    const { type } = this.typeOf(test, { ...place, context: itemOf(all) });
    const counted = isPosition(test) || (test.kind === 'variable' && (type === 'integer' || type === 'number'));
    if (counted) return pickedFrom(all);
    if (test.kind === 'variable' && type !== 'boolean') return ANY;
    return all.type === 'list' || (all.type === 'any' && isData(of, place)) ? listOf(itemOf(all)) : all;
  }

  private flwor({ clauses, result }: Flwor, outer: LocalScope): Field {
    let place = outer;
    for (const clause of clauses) {
      if (clause.kind === 'order') for (const key of clause.keys) this.sortKey(key.value, key.modifier, place);
      else if (clause.kind === 'where') this.typeOf(clause.value, place);
      else {
        const type = this.typeOf(clause.value, place);
        place = binding(place, [clause.name], clause.kind === 'for' ? itemOf(type) : type);
        if (clause.at) place = binding(place, [clause.at], INTEGER);
      }
    }
    const type = this.typeOf(result, place);
    if (!clauses.some(({ kind }) => kind === 'for')) return type;
    return listOf(itemOf(type).type === 'list' || type.type === 'list' ? ANY : type);
  }

  private sortKey(value: Syntax, modifier: Syntax | undefined, place: LocalScope): void {
    this.noteOrdering([[value, this.typeOf(value, place)]]);
    const parts = modifier?.kind === 'verbatim' ? modifier.children : [];
    if (parts.some((part) => typeof part !== 'string' && part.kind === 'verbatim' && part.tag === 'collation')) {
      this.problems.collation('collation');
    }
  }

  /**
   * Text compared with a number or a date is converted to it. Otherwise a value of no declared type is ordered as text.
   */
  private noteOrdering(operands: readonly Operand[]): void {
    if (operands.some(([, type]) => type === NOTHING || !['text', 'any', 'list'].includes(itemOf(type).type))) return;
    for (const [syntax, type] of operands) if (itemOf(type).type !== 'text') this.undeclared.add(labelOf(syntax));
  }

  private verbatim(syntax: Verbatim, outer: LocalScope): Field {
    const { tag, children } = syntax;
    if (tag === 'prolog') for (const name of functionsIn(syntax)) this.declared.add(name);
    if (!outer.context && (tag === 'rootExpr' || tag === 'xpathAxis')) this.problems.bareName('/', this.scope);
    const place = binding(FOCUSING.has(tag) ? { ...outer, context: ANY } : outer, declaredIn(syntax), ANY);
    const types = children.map((child) => (typeof child === 'string' ? ANY : this.typeOf(child, place)));
    if (tag === 'simpleMapExpr' && types[0]?.type === 'list') return listOf(ANY);
    return ENDS_IN_VALUE.has(tag) ? (types.at(-1) ?? ANY) : ANY;
  }
}

/** The elements of XQueryX that have the type of their last child. A function stands for what it returns. */
const ENDS_IN_VALUE: ReadonlySet<string> = new Set(['mainModule', 'queryBody', 'inlineFunctionExpr', 'functionBody']);

type Operand = readonly [Syntax, Field];

/** The arguments whose values a call puts in order. For `sort` with a key function, that is the function. */
function orderedOperands({ name, args }: CallSyntax, types: readonly Field[]): Operand[] {
  const operands = args.map((each, index): Operand => [each, types[index] ?? ANY]);
  if (name === 'sort') return operands.length > 2 ? operands.slice(2) : operands.slice(0, 1);
  return /^([<>]=?|[lg][te]|min|max)$/.test(name) ? operands : [];
}

function labelOf(syntax: Syntax): string {
  if (syntax.kind === 'variable') return `$${syntax.name}`;
  if (syntax.kind === 'child') return syntax.name;
  if (syntax.kind === 'path') return labelOf(syntax.step);
  return syntax.kind === 'filter' ? labelOf(syntax.of) : 'a value';
}

/** Whether it is a field or a part of one, and so not XML. */
function isData(syntax: Syntax, place: LocalScope): boolean {
  if (syntax.kind === 'variable') return !splitName(syntax.name, place.locals.keys());
  if (syntax.kind === 'path') return syntax.step.kind === 'child' && isData(syntax.of, place);
  return syntax.kind === 'filter' && isData(syntax.of, place);
}

function functionsIn({ tag, attributes, children }: Verbatim): string[] {
  if (tag === 'functionName') return [`${attributes.prefix}:${children[0]}`];
  return children.flatMap((child) =>
    typeof child !== 'string' && child.kind === 'verbatim' ? functionsIn(child) : [],
  );
}
