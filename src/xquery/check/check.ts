import { memberType } from '#model/field-values.ts';
import { ANY, type Field, INTEGER, listOf, TEXT } from '#model/fields.ts';
import {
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
import { parseSource } from './parse.ts';
import { FormulaProblems } from './problems.ts';
import type { FormulaScope } from './scope.ts';
import { secrecyOf } from './secrecy.ts';
import { either, itemOf, NOTHING, pickedFrom } from './types.ts';
import type { Source } from './written.ts';

/** A formula whose every name is known. */
export interface CheckedFormula {
  readonly text: string;
  readonly syntax: Syntax;
  readonly type: Field;
  /** The fields that it reads. */
  readonly fields: ReadonlyMap<string, Field>;
  readonly calls: ReadonlySet<string>;
  /** It computes with a secret, and does not just pass it on. */
  readonly opensSecret: boolean;
}

/** Nothing, after reporting what is wrong. */
export function checkFormula(source: Source, scope: FormulaScope): CheckedFormula | undefined {
  const syntax = parseSource(source, scope.syntaxes);
  if (!syntax) return undefined;
  const checker = new Checker(scope, new FormulaProblems(source));
  const type = checker.typeOf(syntax, { locals: new Map() });
  const { fields, calls, opensSecret, mistakes } = checker;
  return mistakes.found ? undefined : { text: source.text.trim(), syntax, type, fields, calls, opensSecret };
}

interface Place {
  readonly locals: ReadonlyMap<string, Field>;
  /** The type of `.`, where there is one. */
  readonly context?: Field;
}

const binding = (place: Place, names: readonly string[], type: Field): Place => ({
  ...place,
  locals: new Map([...place.locals, ...names.map((name) => [name, type] as const)]),
});

/** Walks a formula in the order that it is written, which is how `FormulaProblems` finds the place of each name. */
class Checker {
  readonly fields = new Map<string, Field>();
  readonly calls = new Set<string>();
  opensSecret = false;
  private readonly declared = new Set<string>();
  /** The types of the operands of the node that is being checked. */
  private operands: Field[] = [];

  constructor(
    private readonly scope: FormulaScope,
    readonly mistakes: FormulaProblems,
  ) {}

  typeOf(syntax: Syntax, place: Place): Field {
    const siblings = this.operands;
    this.operands = [];
    const { type, opens } = secrecyOf(syntax, this.plainTypeOf(syntax, place), this.operands);
    this.opensSecret ||= opens;
    this.operands = siblings;
    siblings.push(type);
    return type;
  }

  private plainTypeOf(syntax: Syntax, place: Place): Field {
    const typeOf = (each: Syntax): Field => this.typeOf(each, place);
    switch (syntax.kind) {
      case 'literal':
        return syntax.type;
      case 'variable':
        return this.variable(syntax.name, place);
      case 'context':
        return place.context ?? this.mistakes.bareName('.', this.scope);
      case 'child':
        return this.child(syntax.name, place.context);
      case 'call':
        this.calls.add(syntax.name);
        if (!this.declared.has(syntax.name)) checkCall(syntax, this.scope, this.mistakes);
        return resultOf(syntax, syntax.args.map(typeOf), this.scope);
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

  private variable(name: string, { locals }: Place): Field {
    const span = this.mistakes.locate(`$${name}`);
    const names = [...locals.keys(), ...this.scope.fields.keys()];
    const { root, members = [] } = splitName(name, names) ?? {};
    if (root === undefined) return this.mistakes.unknownVariable(name, names, span);
    const type = locals.get(root) ?? this.scope.fields.get(root) ?? ANY;
    if (!locals.has(root)) this.fields.set(root, type);
    let start = span.start + root.length + 1;
    return members.reduce((owner, member) => {
      const at = { start: start + 1, end: start + 1 + member.length };
      start = at.end;
      return memberType(owner, member) ?? this.mistakes.unknownMember(member, owner, at);
    }, type);
  }

  private child(name: string, context: Field | undefined): Field {
    if (!context) return this.mistakes.bareName(name, this.scope);
    const span = this.mistakes.locate(name);
    if (name.startsWith('@')) return ANY;
    return memberType(context, name) ?? this.mistakes.unknownMember(name, context, span);
  }

  private path(of: Field, step: Syntax, place: Place): Field {
    const type = this.typeOf(step, { ...place, context: itemOf(of) });
    if (step.kind === 'verbatim') return ANY;
    if (of.type === 'list') return listOf(itemOf(type));
    return of.type === 'any' ? ANY : type;
  }

  /** A position gives one item, and a condition a list. Within XML, how many there are decides. */
  private filter({ of, test }: Syntax & { kind: 'filter' }, place: Place): Field {
    const all = this.typeOf(of, place);
    const { type } = this.typeOf(test, { ...place, context: itemOf(all) });
    const counted = isPosition(test) || (test.kind === 'variable' && (type === 'integer' || type === 'number'));
    if (counted) return pickedFrom(all);
    if (test.kind === 'variable' && type !== 'boolean') return ANY;
    return all.type === 'list' || (all.type === 'any' && isData(of, place)) ? listOf(itemOf(all)) : all;
  }

  private flwor({ clauses, result }: Flwor, outer: Place): Field {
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

  private sortKey(value: Syntax, modifier: Syntax | undefined, place: Place): void {
    this.typeOf(value, place);
    const parts = modifier?.kind === 'verbatim' ? modifier.children : [];
    if (parts.some((part) => typeof part !== 'string' && part.kind === 'verbatim' && part.tag === 'collation')) {
      this.mistakes.collation('collation');
    }
  }

  private verbatim(syntax: Verbatim, outer: Place): Field {
    const { tag, children } = syntax;
    if (tag === 'prolog') for (const name of functionsIn(syntax)) this.declared.add(name);
    if (!outer.context && (tag === 'rootExpr' || tag === 'xpathAxis')) this.mistakes.bareName('/', this.scope);
    const place = binding(FOCUSING.has(tag) ? { ...outer, context: ANY } : outer, declaredIn(syntax), ANY);
    const types = children.map((child) => (typeof child === 'string' ? ANY : this.typeOf(child, place)));
    if (tag === 'simpleMapExpr' && types[0]?.type === 'list') return listOf(ANY);
    return tag === 'mainModule' || tag === 'queryBody' ? (types.at(-1) ?? ANY) : ANY;
  }
}

/** Whether it is a field or a part of one, and so not XML. */
function isData(syntax: Syntax, place: Place): boolean {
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
