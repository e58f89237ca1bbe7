import { FormulaError } from '#model/formula-error.ts';
import type { ExpressionToken } from '../tokens.ts';
import { AGGREGATE_FUNCTIONS } from './aggregate.ts';
import { CHOICE_FUNCTIONS } from './choice.ts';
import { CONVERSION_FUNCTIONS } from './conversion.ts';
import { DATE_FUNCTIONS } from './date.ts';
import { type FunctionDefinition, type KnownFunction, readSignature } from './definition.ts';
import { ENCODING_FUNCTIONS } from './encoding.ts';
import { NUMBER_FUNCTIONS } from './number.ts';
import { PATTERN_FUNCTIONS } from './pattern.ts';
import { RUNNING_FUNCTIONS } from './running.ts';
import { SCIENTIFIC_FUNCTIONS } from './scientific.ts';
import { TEXT_FUNCTIONS } from './text.ts';

/** Every function, under the heading that the reference gives it. */
export const FUNCTION_GROUPS: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Choices: CHOICE_FUNCTIONS,
  'Conversions and tests': CONVERSION_FUNCTIONS,
  Text: TEXT_FUNCTIONS,
  'Searching and replacing': PATTERN_FUNCTIONS,
  Numbers: NUMBER_FUNCTIONS,
  'Science and finance': SCIENTIFIC_FUNCTIONS,
  Dates: DATE_FUNCTIONS,
  Encodings: ENCODING_FUNCTIONS,
  Aggregates: AGGREGATE_FUNCTIONS,
  'From row to row': RUNNING_FUNCTIONS,
};

const FUNCTIONS: ReadonlyMap<string, KnownFunction> = new Map(
  Object.values(FUNCTION_GROUPS)
    .flat()
    .map(readSignature)
    .map((known) => [known.name, known]),
);

/** SQL functions that users often try, and their equivalents here. */
const INSTEAD: Readonly<Record<string, string>> = {
  NVL: 'IIF(ISNULL(x), other, x)',
  COALESCE: 'IIF(ISNULL(x), other, x)',
  IFNULL: 'IIF(ISNULL(x), other, x)',
  TRIM: 'LTRIM(RTRIM(x))',
  SUBSTRING: 'SUBSTR',
  LEFT: 'SUBSTR(x, 1, n)',
  RIGHT: 'SUBSTR(x, -n)',
  REPLACE: 'REPLACESTR(1, x, old, new)',
  TO_NUMBER: 'TO_DECIMAL',
  NOW: 'SYSDATE',
  SYSDATE: 'SYSDATE without brackets',
};

/** The function that a call names, if it takes that many arguments. Throws a `FormulaError`. */
export function findFunction(written: ExpressionToken, count: number): KnownFunction {
  const name = written.text.toUpperCase();
  const known = FUNCTIONS.get(name);
  if (!known) {
    const missing = `There is no function ${written.text}.`;
    if (INSTEAD[name]) throw new FormulaError('function', `${missing} Write ${INSTEAD[name]}.`, written);
    throw new FormulaError('function', missing, written, { wrong: written.text, known: [...FUNCTIONS.keys()] });
  }
  const least = known.parameters.filter(({ optional }) => !optional).length;
  const most = known.parameters.some(({ repeated }) => repeated) ? Infinity : known.parameters.length;
  if (count >= least && count <= most) return known;
  throw new FormulaError('arguments', `Too ${count < least ? 'few' : 'many'} arguments for ${known.signature}.`);
}
