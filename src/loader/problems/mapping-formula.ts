import { error, warning } from './problem.ts';

/**
 * The formula checker writes these messages, since a task reports the same errors when fields are known only at run
 * time.
 */
const givenMessage = (facts: { message: string }): string => facts.message;

export const MAPPING_FORMULA_PROBLEMS = {
  'mapping-formula-syntax': error('A mapping formula cannot be parsed.', givenMessage),
  'mapping-formula-field': error('A mapping formula names a field that its rows do not have.', givenMessage),
  'mapping-formula-parameter': error(
    'A mapping formula names a parameter that the mapping does not declare.',
    givenMessage,
  ),
  'mapping-formula-function': error('A mapping formula calls a function that does not exist.', givenMessage),
  'mapping-formula-call': error('A `:LKP` or `:SP` call names nothing that the mapping declares.', givenMessage),
  'mapping-formula-arguments': error('A function of a mapping formula is given the wrong arguments.', givenMessage),
  'mapping-formula-type': error('A mapping formula mixes types that cannot be converted.', givenMessage),
  'mapping-formula-place': error(
    'An aggregate, a lookup or the like is used in a step that cannot compute it.',
    givenMessage,
  ),
  'mapping-formula-not': warning(
    'NOT comes before a comparison, and applies only to its left side.',
    (facts: { comparison: string }) =>
      `As in Informatica, NOT binds more tightly than a comparison. If you mean all of it, write NOT (${facts.comparison}).`,
  ),
};
