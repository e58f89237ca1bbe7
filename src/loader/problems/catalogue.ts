import { CONNECTION_PROBLEMS } from './connection.ts';
import { DATABASE_PROBLEMS } from './database.ts';
import { FILES_PROBLEMS } from './files.ts';
import { FORMULA_PROBLEMS } from './formula.ts';
import { LOAD_PROBLEMS } from './load.ts';
import { MAPPING_PROBLEMS } from './mapping.ts';
import { MAPPING_FORMULA_PROBLEMS } from './mapping-formula.ts';
import { PROCESS_PROBLEMS } from './process.ts';
import { TEST_PROBLEMS } from './test.ts';

/** Every problem that `check` can report, by its stable code. */
export const CATALOGUE = {
  ...LOAD_PROBLEMS,
  ...PROCESS_PROBLEMS,
  ...FORMULA_PROBLEMS,
  ...CONNECTION_PROBLEMS,
  ...FILES_PROBLEMS,
  ...DATABASE_PROBLEMS,
  ...MAPPING_PROBLEMS,
  ...MAPPING_FORMULA_PROBLEMS,
  ...TEST_PROBLEMS,
};

export type ProblemCode = keyof typeof CATALOGUE;
export type FactsOf<Code extends ProblemCode> = Parameters<(typeof CATALOGUE)[Code]['message']>[0];
