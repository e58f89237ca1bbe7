import { call, type Syntax, type Verbatim } from './syntax.ts';

/** The types to which fontoxpath would cast a long number by rounding it. */
const ROUNDING = new Set(['decimal', 'double', 'float', 'numeric']);

type Child = Verbatim['children'][number];

const isTagged = <Tag extends string>(child: Child, tag: Tag): child is Verbatim & { tag: Tag } =>
  typeof child === 'object' && child.kind === 'verbatim' && child.tag === tag;

const partOf = (parent: Verbatim | undefined, tag: string): Verbatim | undefined =>
  parent?.children.find((child) => isTagged(child, tag));

const textOf = (element: Verbatim | undefined): string => String(element?.children[0] ?? '');

/** Whether a parameter, or a function's result, is declared as one of those. */
const rounds = (declared: Verbatim): boolean =>
  ROUNDING.has(textOf(partOf(partOf(declared, 'typeDeclaration'), 'atomicType')));

function untyped(declared: Verbatim): Verbatim {
  const children = declared.children.filter((child) => !isTagged(child, 'typeDeclaration'));
  return rounds(declared) ? { ...declared, children } : declared;
}

function cast(value: Syntax, declared: Verbatim): Syntax {
  const isMany = /[*+]/.test(textOf(partOf(partOf(declared, 'typeDeclaration'), 'occurrenceIndicator')));
  if (!isMany) return call('xs:decimal', value);
  const result = call('xs:decimal', { kind: 'variable', name: 'each' });
  return { kind: 'flwor', clauses: [{ kind: 'for', name: 'each', value }], result };
}

/** A function that a formula declares, with our own cast in place of each such type. That keeps a long number's digits. */
export function withOwnCasts(declared: Verbatim): Verbatim {
  const parameters = partOf(declared, 'paramList')?.children.filter((child) => isTagged(child, 'param')) ?? [];
  const clauses = parameters.filter(rounds).map((parameter) => {
    const name = textOf(partOf(parameter, 'varName'));
    return { kind: 'let' as const, name, value: cast({ kind: 'variable', name }, parameter) };
  });
  const casting = (body: Child): Child => {
    if (typeof body === 'string') return body;
    const result = rounds(declared) ? cast(body, declared) : body;
    return clauses.length > 0 ? { kind: 'flwor', clauses, result } : result;
  };
  const children = untyped(declared).children.map((child) => {
    if (isTagged(child, 'paramList')) return { ...child, children: parameters.map(untyped) };
    return isTagged(child, 'functionBody') ? { ...child, children: child.children.map(casting) } : child;
  });
  return { ...declared, children };
}
