import { BOOLEAN } from '#model/column-types.ts';
import { FormulaBatch } from '../../engine/formulas.ts';
import type { RunStep } from '../../task/work.ts';
import type { RoutePlan } from './check.ts';

export const run: RunStep<RoutePlan> = async ({ groups, conditions }, rows, work) => {
  const formulas = new FormulaBatch(work, rows);
  const matches = conditions.map((condition) => formulas.stage(formulas.lower(condition, BOOLEAN)).sql);
  const rest = formulas.stage({ sql: `(${['false', ...matches].join(' OR ')}) IS NOT TRUE`, type: BOOLEAN }).sql;
  const columns = groups.map((name, index) => [name, matches[index] ?? rest]);
  return { ...(await formulas.finish()), groups: Object.fromEntries(columns) };
};
