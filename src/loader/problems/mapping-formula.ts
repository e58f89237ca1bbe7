import { error, warning } from './problem.ts';

/** The language words its own mistakes, since a task reports the same ones when fields are known only as it runs. */
const worded = (facts: { message: string }): string => facts.message;

export const MAPPING_FORMULA_PROBLEMS = {
  'mapping-formula-syntax': error('A mapping formula cannot be parsed.', worded),
  'mapping-formula-field': error('A mapping formula names a field that its rows do not have.', worded),
  'mapping-formula-parameter': error('A mapping formula names a parameter that the mapping does not declare.', worded),
  'mapping-formula-function': error('A mapping formula calls a function that does not exist.', worded),
  'mapping-formula-call': error('A `:LKP` or `:SP` call names nothing that the mapping declares.', worded),
  'mapping-formula-arguments': error('A function of a mapping formula is given the wrong arguments.', worded),
  'mapping-formula-type': error('A mapping formula mixes types that cannot be converted.', worded),
  'mapping-formula-place': error(
    'An aggregate, a lookup or the like is used in a step that cannot compute it.',
    worded,
  ),
  'mapping-formula-not': warning(
    'NOT stands before a comparison, and applies only to its left side.',
    (facts: { comparison: string }) =>
      `As in Informatica, NOT binds more tightly than a comparison. If you mean all of it, write NOT (${facts.comparison}).`,
  ),
};
