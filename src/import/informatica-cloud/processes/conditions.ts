import type { Element } from 'slimdom';
import { own } from '#model/names.ts';
import { attribute, first } from '../../elements.ts';
import { operand, quoted } from '../../formulas.ts';
import { contentAsFormula } from './content.ts';
import { switchOf } from './deployment.ts';
import { parsePath, typeAt } from './references.ts';
import type { ProcessScope } from './scope.ts';
import { amountOf, argumentOf, formulaOf } from './values.ts';

const COMPARISONS: Readonly<Record<string, string>> = {
  equals: '=',
  'not-equals': '!=',
  'greater-than': '>',
  'greater-or-equals': '>=',
  'less-than': '<',
  'less-or-equals': '<=',
  before: '<',
  after: '>',
};

/** The test on the way into a decision's branch. */
export function conditionOf(condition: Element, scope: ProcessScope): string {
  const test = first(condition, 'function');
  const name = attribute(test, 'name') ?? '';
  const subject = argumentOf(test, 'left') || argumentOf(test, 'field');
  // Informatica calls the fault of an HTTP status HTTP_404.
  const other = argumentOf(test, 'right').replace(/\bHTTP_(?=\d|$)/g, (code) =>
    /fault.*code/i.test(subject) ? 'Http.' : code,
  );
  const [left, right] = [operand(contentAsFormula(subject, scope)), operand(contentAsFormula(other, scope))];
  const comparison = own(COMPARISONS, name.replace('than-or', 'or').replace(/equal$/, 'equals'));
  if (comparison) {
    const [one, another] = [amountOf(subject, scope), amountOf(other, scope)];
    return comparison === '!=' ? `not(${one} = ${another})` : `${one} ${comparison} ${another}`;
  }
  switch (name) {
    case 'string-equals':
      return `string(${left}) = ${right}`;
    case 'string-not-equals':
      return `string(${left}) != ${right}`;
    case 'contains':
    case 'starts-with':
    case 'ends-with':
      return `${name}(${left}, ${right})`;
    case 'starts-with-any-of':
      return other.includes('{')
        ? `some $start in tokenize(${right}, '\\s*,\\s*') satisfies starts-with(${left}, $start)`
        : startsWithAny(left, other);
    case 'true':
      return `${left} = true()`;
    case 'false':
      return `not(${left} = true())`;
    case 'set':
    case 'not-empty':
      return presence(subject, left, true, scope);
    case 'unset':
    case 'empty':
      return presence(subject, left, false, scope);
    default:
      return formulaOf(condition, scope);
  }
}

function startsWithAny(formula: string, list: string): string {
  const starts = list.split(',').flatMap((start) => start.trim() || []);
  return starts.map((start) => `starts-with(${formula}, ${quoted(start)})`).join(' or ') || 'false()';
}

/** Empty text counts as no value, unless the process says otherwise. */
function presence(subject: string, formula: string, isThere: boolean, scope: ProcessScope): string {
  const path = parsePath(subject.trim().replace(/^\{|\}$/g, ''), scope);
  const type = path ? typeAt(path, scope).type : 'any';
  const keepsEmpty = switchOf(scope.process, 'treatEmptyStringAs', 'Null') === false;
  if (keepsEmpty || !['text', 'any'].includes(type)) return `${isThere ? 'exists' : 'empty'}(${formula})`;
  return `${type === 'text' ? 'string' : 'string-join'}(${formula}) ${isThere ? '!=' : '='} ''`;
}
