import { lowerArguments } from '../../engine/arguments.ts';
import { FormulaBatch } from '../../engine/formulas.ts';
import { callProcedure } from '../../engine/procedures.ts';
import { withFields } from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import type { ProcedurePlan } from './check.ts';

export const run: RunStep<ProcedurePlan> = async (plan, given, work) => {
  const formulas = new FormulaBatch(work, given);
  const json = formulas.stage(lowerArguments(plan.args, (formula) => formulas.lower(formula)));
  const { rows, results } = await callProcedure(
    work,
    await formulas.finish(),
    { ...plan, args: Object.keys(plan.args) },
    json.sql,
  );
  return withFields(rows, results);
};
