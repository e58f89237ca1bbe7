import { sortable, sortTerms } from '../../engine/ordering.ts';
import { orderedBy } from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import type { SortPlan } from './check.ts';

export const run: RunStep<SortPlan> = async ({ keys }, given, work) => {
  const rows = await sortable(work, given, keys);
  return orderedBy(rows, [...sortTerms(rows, keys), rows.order]);
};
