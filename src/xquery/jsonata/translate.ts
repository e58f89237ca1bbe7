import { own } from '#model/names.ts';
import type { MachineScope } from '../check/scope.ts';
import { NOTHING } from '../check/types.ts';
import { parameterAt, SIGNATURES } from '../syntax/functions.ts';
import { type CallSyntax, type Flwor, isPosition, type Syntax, splitName } from '../syntax/syntax.ts';
import { CALLS } from './calls.ts';
import { asItems, asText, asTruth, joinTexts } from './coerce.ts';
import { commonType, concatenate, itemAt, member } from './lists.ts';
import { arithmetic, compare } from './operators.ts';
import { constant, derive, local, type Term, termOf } from './term.ts';

/** Translates a checked formula to JSONata. Undefined if the translation would not be exactly equivalent. */
export function translate(syntax: Syntax, scope: MachineScope): Term | undefined {
  try {
    return new Translator(scope, new Map(), 0).term(syntax);
  } catch (error) {
    if (error instanceof BeyondMachine) return undefined;
    throw error;
  }
}

class BeyondMachine {}

function need<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new BeyondMachine();
  return value;
}

/** One level of a formula takes up to three in JSONata. AWS allows about 100, and the step and the data need some. */
const MAX_DEPTH = 20;

const VALUE_COMPARISONS: Readonly<Record<string, string>> = { eq: '=', ne: '!=', lt: '<', le: '<=', gt: '>', ge: '>=' };

class Translator {
  constructor(
    private readonly scope: MachineScope,
    private readonly locals: ReadonlyMap<string, Term>,
    private depth: number,
  ) {}

  term(syntax: Syntax, isTest = false): Term {
    if (++this.depth > MAX_DEPTH) throw new BeyondMachine();
    const term = need(this.attempt(syntax, isTest));
    this.depth--;
    return term;
  }

  private truth(syntax: Syntax): Term {
    return asTruth(this.term(syntax, true));
  }

  private attempt(syntax: Syntax, isTest: boolean): Term | undefined {
    switch (syntax.kind) {
      case 'literal':
        return constant(syntax.value, syntax.type);
      case 'variable':
        return this.variable(syntax.name);
      case 'call':
        return this.call(syntax, isTest);
      case 'if':
        return choose(this.truth(syntax.test), this.term(syntax.yes), this.term(syntax.no));
      case 'sequence':
        return syntax.items.length === 0 ? constant(null) : concatenate(syntax.items.map((item) => this.term(item)));
      case 'path':
        return this.step(this.term(syntax.of), syntax.step);
      case 'filter':
        return this.pick(this.term(syntax.of), syntax.test);
      case 'flwor':
        return this.lets(syntax);
      default:
        return undefined;
    }
  }

  private variable(name: string): Term {
    const { root, members } = need(splitName(name, [...this.locals.keys(), ...this.scope.fields.keys()]));
    const start = this.locals.get(root) ?? this.field(root);
    return members.reduce((owner, each) => need(member(owner, each)), start);
  }

  /** No run starts without its required input. Any other field may be unset, whatever it is declared as. */
  private field(name: string): Term {
    const term = termOf(this.scope.read(name));
    const given = /^(input|run)\./.test(name) && term.type.required === true && term.type.type === 'text';
    return given && !term.constant ? { ...term, sure: true } : term;
  }

  private step(of: Term, step: Syntax): Term | undefined {
    if (step.kind === 'child') return step.name.startsWith('@') ? undefined : member(of, step.name);
    // Over a list, `a/b[1]` is the first b of each a.
    return step.kind === 'filter' && of.type.type === 'object'
      ? this.pick(need(this.step(of, step.of)), step.test)
      : undefined;
  }

  private pick(of: Term, test: Syntax): Term | undefined {
    if (test.kind === 'call' && test.name === 'last') return itemAt(of, 'last');
    const position = isPosition(test) || test.kind === 'variable' ? this.term(test) : undefined;
    return position?.type.type === 'integer' ? itemAt(of, position) : undefined;
  }

  private lets({ clauses, result }: Flwor): Term {
    const locals = new Map(this.locals);
    const inner = new Translator(this.scope, locals, this.depth);
    const values: Term[] = [];
    const bindings = clauses.flatMap((clause, index) => {
      if (clause.kind !== 'let') throw new BeyondMachine();
      const value = inner.term(clause.value);
      const name = `$_${clause.name.replace(/\W/g, '')}_${this.depth}${index}`;
      locals.set(clause.name, value.constant ? value : { ...local(name, value.type), sure: value.sure });
      values.push(value);
      return value.constant ? [] : `${name} := ${value.code}; `;
    });
    const body = inner.term(result);
    if (bindings.length === 0) return body;
    return derive([...values, body], `(${bindings.join('')}${body.code})`, body.type, { sure: body.sure });
  }

  private call(syntax: CallSyntax, isTest: boolean): Term | undefined {
    const { name } = syntax;
    if (name === '||') return joinTexts(chained(syntax).map((part) => asText(this.term(part))));
    const signature = need(own(SIGNATURES, name));
    const args = syntax.args.map((argument, index) => {
      const parameter = parameterAt(signature, index);
      if (parameter === 'truth') return this.truth(argument);
      return parameter === 'text' ? asText(this.term(argument)) : this.term(argument);
    });
    const translation = own(CALLS, name);
    if (translation) return translation(args as [Term, Term], this.scope);
    const [first, second] = args;
    if (!first || !second) return undefined;
    if (/^([-+*]|div|idiv|mod)$/.test(name)) return arithmetic(name, first, second);
    if (/^[!=<>]+$/.test(name)) return compare(name, first, second);
    // `eq` differs from `=` only in returning the empty sequence, rather than false, for an unset operand.
    const general = own(VALUE_COMPARISONS, name);
    return general && (isTest || (first.sure && second.sure)) ? compare(general, first, second) : undefined;
  }
}

function chained(syntax: Syntax): Syntax[] {
  return syntax.kind === 'call' && syntax.name === '||' ? syntax.args.flatMap(chained) : [syntax];
}

function choose(test: Term, yes: Term, no: Term): Term | undefined {
  const type = commonType([yes.type, no.type]);
  if (!type) return undefined;
  const [a, b] = [yes, no].map((each) => (type.type === 'list' && each.type === NOTHING ? asItems(each) : each).code);
  return derive([test, yes, no], `(${test.code} ? ${a} : ${b})`, type, { sure: yes.sure && no.sure });
}
