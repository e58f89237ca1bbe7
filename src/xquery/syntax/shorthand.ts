import { ANY, BOOLEAN, INTEGER, TEXT } from '#model/fields.ts';
import { own } from '#model/names.ts';
import { functionName, SIGNATURES } from './functions.ts';
import { call, EMPTY, type Syntax } from './syntax.ts';

const RUN_FIELDS: Readonly<Record<string, string>> = {
  'util:getProcessId': 'run.id',
  'infa:getProcessId': 'run.id',
  'util:getUserName': 'run.user',
  'util:getAssetName': 'run.name',
  'request:getRequestHTTPVerb': 'run.method',
};

const OF_CONTEXT = /^(string|string-length|normalize-space|number|data|name|local-name|namespace-uri|root)$/;

/** A call, or the simpler thing that it is short for. A call with the wrong number of arguments stays a call. */
export function shorthand(written: string, args: readonly Syntax[]): Syntax {
  const name = functionName(written);
  if (args.length === 0 && OF_CONTEXT.test(name)) return call(name, { kind: 'context' });
  const signature = own(SIGNATURES, name);
  if (!signature || args.length < signature.least || args.length > signature.most) return call(name, ...args);
  const [first = EMPTY, second = EMPTY, third] = args;
  const field = own(RUN_FIELDS, name);
  if (field) return { kind: 'variable', name: field };
  switch (name) {
    case 'true':
    case 'false':
      return { kind: 'literal', value: name === 'true', type: BOOLEAN };
    case 'util:iif':
      return { kind: 'if', test: first, yes: second, no: third ?? blankLike(second) };
    case 'util:in':
      return call('=', first, args.length === 2 ? second : { kind: 'sequence', items: args.slice(1) });
    case 'util:decode':
      return decodeOf(first, args.slice(1));
    case 'head':
    case 'list:head':
      return { kind: 'filter', of: first, test: { kind: 'literal', value: 1, type: INTEGER } };
    case 'sff:getAttachmentProperty':
      return call('util:member', first, second);
    case 'ipd:setProcessTitle':
    case 'util:setProcessTitle':
      return call('string', first);
    default:
      return call(name, ...args);
  }
}

/** What Informatica's `iif` gives where it has no third argument: 0 for a number, empty text for text, else nothing. */
function blankLike(syntax: Syntax): Syntax {
  const called = syntax.kind === 'call' ? own(SIGNATURES, syntax.name)?.result : undefined;
  const { type } = syntax.kind === 'literal' ? syntax.type : (called ?? ANY);
  if (type === 'text') return { kind: 'literal', value: '', type: TEXT };
  const arithmetic = syntax.kind === 'call' && /^([-+*]|div|mod)$/.test(syntax.name);
  return arithmetic || type === 'integer' || type === 'number' ? { kind: 'literal', value: 0, type: INTEGER } : EMPTY;
}

/** It asks the cast itself, so that the two never disagree. */
export function castableOf(value: Syntax, type: string, optional: boolean): Syntax {
  const subject = { kind: 'variable', name: 'cast·' } as const;
  const catches = [{ codes: ['*'], body: shorthand('false', []) }];
  const casts: Syntax = { kind: 'try', body: call('exists', call(type, subject)), catches };
  const result = optional ? call('or', call('empty', subject), casts) : casts;
  return { kind: 'flwor', clauses: [{ kind: 'let', name: subject.name, value }], result };
}

interface Case {
  readonly values: readonly Syntax[];
  readonly result: Syntax;
}

function decodeOf(value: Syntax, rest: readonly Syntax[]): Syntax {
  const cases = rest.flatMap((result, index) => (index % 2 ? [{ values: rest.slice(index - 1, index), result }] : []));
  return switchOf(value, cases, rest[cases.length * 2] ?? EMPTY);
}

export function switchOf(value: Syntax, cases: readonly Case[], otherwise: Syntax): Syntax {
  const subject = { kind: 'variable', name: 'switch·' } as const;
  const matches = (wanted: Syntax): Syntax =>
    wanted.kind === 'sequence' && wanted.items.length === 0 ? call('empty', subject) : call('=', subject, wanted);
  const result = cases.reduceRight(
    (no: Syntax, { values, result: yes }): Syntax => ({
      kind: 'if',
      test: values.map(matches).reduce((left, right) => call('or', left, right)),
      yes,
      no,
    }),
    otherwise,
  );
  return { kind: 'flwor', clauses: [{ kind: 'let', name: subject.name, value }], result };
}
