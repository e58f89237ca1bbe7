import { own } from '#model/names.ts';
import { parameterAt, SIGNATURES } from '../syntax/functions.ts';
import {
  type CallSyntax,
  type Clause,
  declaredIn,
  type Flwor,
  FOCUSING,
  isPosition,
  type Syntax,
  splitName,
  type Verbatim,
  verbatim,
} from '../syntax/syntax.ts';
import { numbered, ordered } from './clauses.ts';
import { LIBRARY } from './library/library.ts';
import {
  hasAxis,
  isAnyDepth,
  isFixed,
  isWhole,
  type RewriteScope,
  shapeOf,
  type Tail,
  type ValueShape,
} from './shapes.ts';
import { rewriteTry, type TryBlock } from './try-catch.ts';
import * as x from './xqueryx.ts';

type Binding = Extract<Clause, { name: string }>;

/** The XQueryX elements whose content is converted to a boolean or to typed values. */
const TAKEN: Readonly<Record<string, string>> = {
  predicateExpr: '#truth',
  mapKeyExpr: '#values',
};

/**
 * Rewrites a formula into equivalent XQuery over boxes: paths look up keys, operators and functions take typed values,
 * and functions that fontoxpath lacks call our library.
 */
export class Rewriter {
  readonly attempts: TryBlock[] = [];

  constructor(private readonly place: RewriteScope) {}

  /** The expression as a sequence. */
  items(syntax: Syntax, place = this.place, typed = true): Verbatim {
    const shape = shapeOf(syntax, place.variables);
    const held = this.held(syntax, place);
    if (shape === 'value' && typed) return x.thaw(x.library('#open', held));
    return isWhole(shape) ? x.prelude('spread', held) : held;
  }

  /** The expression as one value: a box stays whole, and a list is an array. `listed`: a list is wanted. */
  whole(syntax: Syntax, place = this.place, listed = false): Verbatim {
    const whole: Tail = (each, within) => this.whole(each, within, listed);
    const shape = shapeOf(syntax, place.variables);
    if (shape === 'list' || (listed && syntax.kind === 'filter' && shape === 'sequence'))
      return x.array(this.held(syntax, place));
    return this.held(syntax, place, whole);
  }

  /** The expression in its own `ValueShape`. */
  private held(syntax: Syntax, place: RewriteScope, tail: Tail = (each, within) => this.items(each, within)): Verbatim {
    switch (syntax.kind) {
      case 'literal':
        return x.literal(syntax.value);
      case 'context':
        return x.CONTEXT;
      case 'child':
        return named(x.CONTEXT, syntax.name);
      case 'variable': {
        const { root = syntax.name, members = [] } = splitName(syntax.name, place.variables.keys()) ?? {};
        place.read.add(root);
        return members.reduce(named, x.variable(root));
      }
      case 'call':
        return this.call(syntax, place);
      case 'if':
        return x.choice(this.truth(syntax.test, place), tail(syntax.yes, place), tail(syntax.no, place));
      case 'sequence':
        return x.sequence(...syntax.items.map((item) => this.items(item, place)));
      case 'path':
        return this.path(syntax.of, syntax.step, place);
      case 'filter':
        return this.filter(syntax.of, syntax.test, place);
      case 'flwor':
        return this.flwor(syntax, place, tail);
      case 'try':
        return rewriteTry(syntax, place, tail, this.attempts);
      case 'verbatim':
        return this.verbatim(syntax, place);
    }
  }

  /** Here and wherever the library takes a typed value, a box means the same as the sequence in it. */
  truth(syntax: Syntax, place = this.place): Verbatim {
    return isBoolean(syntax) ? this.held(syntax, place) : x.library('#truth', this.held(syntax, place));
  }

  /** Fast paths for `$list[$i]` and `$list[id = $wanted]`, which are common in loops and slow in fontoxpath. */
  private filter(of: Syntax, test: Syntax, place: RewriteScope): Verbatim {
    const shape = shapeOf(of, place.variables);
    const quick = (syntax: Syntax): boolean => isWhole(shape) && isFixed(syntax) && isFixed(of);
    if (quick(test) && (isPosition(test) || test.kind === 'variable')) {
      return x.thaw(
        x.library(shape === 'value' ? '#value-at' : '#element-at', this.held(of, place), this.items(test, place)),
      );
    }
    const [member, wanted] = test.kind === 'call' && /^([!=<>]+|eq|ne|[lg][te])$/.test(test.name) ? test.args : [];
    if (test.kind === 'call' && member?.kind === 'child' && !member.name.startsWith('@') && wanted && quick(wanted)) {
      return x.library(
        '#where',
        this.held(of, place),
        x.literal(member.name),
        x.literal(test.name),
        this.held(wanted, place),
      );
    }
    return x.filter(this.items(of, place), this.predicate(test, { ...place, focused: true }));
  }

  private predicate(test: Syntax, place: RewriteScope): Verbatim {
    return isPosition(test) || isBoolean(test)
      ? this.held(test, place)
      : x.library('#predicate', this.items(test, place));
  }

  private path(of: Syntax, step: Syntax, place: RewriteScope): Verbatim {
    const attribute = step.kind === 'child' && step.name.startsWith('@');
    if (step.kind === 'child' && !hasAxis(of))
      return named(attribute ? this.items(of, place, false) : this.held(of, place), step.name);
    if (step.kind === 'child' && !attribute && of.kind === 'path' && isAnyDepth(of.step)) {
      return x.library('#descendants', this.items(of.of, place), x.literal(step.name));
    }
    const sorted = step.kind === 'verbatim' || hasAxis(of);
    return (sorted ? x.path : x.each)(this.items(of, place, false), this.items(step, { ...place, focused: true }));
  }

  private call({ name, args }: CallSyntax, place: RewriteScope): Verbatim {
    const signature = own(SIGNATURES, name);
    if (!signature) return x.native(name, ...args.map((each) => this.items(each, place)));
    if (name === 'concat')
      return x.library('string-join', x.sequence(...args.map((each) => x.library('#text', this.held(each, place)))));
    const ours = own(LIBRARY, name) !== undefined && !(name === 'sort' && args.length > 2);
    const given = args.map((each, index) => {
      const parameter = parameterAt(signature, index);
      if (parameter === 'items') return this.items(each, place);
      if (parameter === 'whole') return this.whole(each, place);
      if (parameter === 'truth') return this.truth(each, place);
      return ours ? this.held(each, place) : x.thaw(x.library(`#${parameter}`, this.held(each, place)));
    });
    const [first = x.sequence(), second = x.sequence(), third = x.sequence()] = given;
    if (name === 'and' || name === 'or') return x.binary(`${name}Op`, first, second);
    if (name === 'sort' && !ours) return x.prelude('sort', first, third);
    if (!ours) return name.startsWith('list:') ? listCall(name, given) : x.native(name, ...given);
    const { type } = signature.result.of ?? signature.result;
    const called = x.library(name, ...given);
    return /^(text|integer|number|boolean)$/.test(type) ? called : x.thaw(called);
  }

  private flwor({ clauses, result }: Flwor, outer: RewriteScope, tail: Tail): Verbatim {
    const variables = new Map(outer.variables);
    const place = { ...outer, variables };
    const bound = new Set<string>();
    let written: Verbatim[] = [];
    for (const clause of clauses) {
      if (clause.kind === 'where') written.push(verbatim('whereClause', this.truth(clause.value, place)));
      else if (clause.kind === 'order') {
        const keys = clause.keys.map(({ value, modifier }) => ({ value: this.held(value, place), modifier }));
        written = ordered(written, [...bound], keys);
      } else {
        written.push(...this.binding(clause, place, variables));
        bound.add(clause.name);
        if (clause.at) bound.add(clause.at);
      }
    }
    const loop = clauses.find(
      (clause) => clause.kind === 'for' && result.kind === 'variable' && clause.name === result.name,
    );
    // An item that is given as it is stays one item, even if it is null or a list.
    return x.flwor(written, loop ? this.held(result, place) : tail(result, place));
  }

  private binding(
    { kind, name, value, at }: Binding,
    place: RewriteScope,
    variables: Map<string, ValueShape>,
  ): Verbatim[] {
    const given = kind === 'for' ? this.items(value, place) : this.held(value, place);
    variables.set(name, kind === 'for' ? 'element' : shapeOf(value, variables));
    if (!at) return [x.binding(kind, name, given)];
    variables.set(at, 'sequence');
    return numbered(name, at, given);
  }

  verbatim(syntax: Verbatim, outer = this.place): Verbatim {
    const { tag } = syntax;
    const taken = own(TAKEN, tag);
    const declared = declaredIn(syntax).map((name) => [name, 'sequence'] as const);
    const variables = declared.length > 0 ? new Map([...outer.variables, ...declared]) : outer.variables;
    const place = { ...outer, variables, focused: FOCUSING.has(tag) || (outer.focused && tag !== 'functionBody') };
    const children = syntax.children.map((child) => {
      if (typeof child === 'string') return child;
      if (tag === 'predicates') return this.predicate(child, place);
      return taken ? x.thaw(x.library(taken, this.held(child, place))) : this.items(child, place);
    });
    const rewritten = { ...syntax, children };
    return tag === 'pathExpr' && isAnyAttribute(syntax)
      ? x.prelude('unmarked', rewritten, x.library('#mark'))
      : rewritten;
  }
}

const isBoolean = (syntax: Syntax): boolean =>
  syntax.kind === 'call' && own(SIGNATURES, syntax.name)?.result.type === 'boolean';

/** An attribute cannot pass to JavaScript and back, so the prelude finds it. */
function named(of: Verbatim, name: string): Verbatim {
  return name.startsWith('@')
    ? x.prelude('attribute', of, x.literal(name.slice(1)))
    : x.library('#member', of, x.literal(name));
}

function listCall(name: string, args: readonly Verbatim[]): Verbatim {
  return name === 'list:append' || name === 'list:list'
    ? x.sequence(...args)
    : x.native(name.slice('list:'.length), ...args);
}

function isAnyAttribute({ children: [step] }: Verbatim): boolean {
  const [axis] = (step as Verbatim).children as readonly Verbatim[];
  return axis?.tag === 'xpathAxis' && axis.children[0] === 'attribute';
}
