import { hint } from './hint.ts';
import { detailedError, error, warning } from './problem.ts';

export const FORMULA_PROBLEMS = {
  'formula-syntax': detailedError('A formula is not valid XQuery.'),
  'formula-unsupported': error(
    'A formula uses a part of XQuery that Stepgate does not have.',
    (facts: { what: string }) => `Formulas do not have ${facts.what}.`,
  ),
  'missing-equals': error(
    'Text begins with a field, which would not be filled in.',
    (facts: { written: string; name: string }) =>
      `This is plain text as written. For a formula, write "= ${facts.written}". To fill the field into text, write {$${facts.name}}.`,
  ),
  'unfilled-field': warning(
    'Text names a field in a way that does not fill it in.',
    (facts: { written: string; name: string }) =>
      `${facts.written} stays in the text as it is. To fill the field in, write {$${facts.name}}.`,
  ),
  'missing-lookup-key': warning(
    'A formula reads a key that its lookup does not have in this environment.',
    (facts: { lookup: string; key: string; known: Iterable<string> }) =>
      `The lookup ${facts.lookup} has no key "${facts.key}", so a run that reads it fails.${hint(facts.key, facts.known)}`,
  ),
  'unknown-field': error(
    'A formula or an assignment names a field that is not there.',
    (facts: { what: string; name: string; known: Iterable<string>; advice?: string }) =>
      `There is no ${facts.what} "${facts.name}".${facts.advice ? ` ${facts.advice}` : hint(facts.name, facts.known)}`,
  ),
  'unknown-function': error(
    'A formula calls a function that is not there.',
    (facts: { name: string; advice: string }) => `There is no function "${facts.name}".${facts.advice}`,
  ),
  'wrong-arguments': error(
    'A function is called with too few or too many arguments.',
    (facts: { name: string; least: number; most: number; given: number }) =>
      `${facts.name} takes ${argumentCount(facts.least, facts.most)}, not ${facts.given}.`,
  ),
  'wrong-type': detailedError('A value cannot be of the type that its field has.'),
};

function argumentCount(least: number, most: number): string {
  const noun = (most === Infinity ? least : most) === 1 ? 'argument' : 'arguments';
  if (most === Infinity) return `at least ${least} ${noun}`;
  return least === most ? `${least || 'no'} ${noun}` : `${least} ${most > least + 1 ? 'to' : 'or'} ${most} ${noun}`;
}
