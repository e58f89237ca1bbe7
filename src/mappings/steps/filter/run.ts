import { BOOLEAN } from '#model/column-types.ts';
import { FormulaBatch } from '../../engine/formulas.ts';
import { filtered } from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import type { FilterPlan } from './check.ts';

export const run: RunStep<FilterPlan> = async ({ condition }, rows, work) => {
  const formulas = new FormulaBatch(work, rows);
  const keep = formulas.stage(formulas.lower(condition, BOOLEAN));
  return filtered(work, await formulas.finish(), keep.sql, 'condition');
};
