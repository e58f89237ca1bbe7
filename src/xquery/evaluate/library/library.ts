import type { Library } from '../evaluation.ts';
import { COMPARISONS } from './comparisons.ts';
import { DATES } from './dates.ts';
import { DOCUMENTS } from './documents.ts';
import { INFORMATICA_DATES } from './informatica-dates.ts';
import { NUMBERS } from './numbers.ts';
import { PATTERNS } from './patterns.ts';
import { PROJECT } from './project.ts';
import { SEQUENCES } from './sequences.ts';
import { SORTING } from './sorting.ts';
import { TEXTS } from './texts.ts';

/**
 * The functions that fontoxpath lacks, or that must match their JSONata versions. fontoxpath has the rest of
 * `SIGNATURES`.
 */
export const LIBRARY: Library = {
  ...SEQUENCES,
  ...COMPARISONS,
  ...SORTING,
  ...NUMBERS,
  ...TEXTS,
  ...PATTERNS,
  ...DATES,
  ...INFORMATICA_DATES,
  ...DOCUMENTS,
  ...PROJECT,
};
