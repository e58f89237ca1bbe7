import { FaultError } from '#model/fault.ts';
import { matchName } from '#model/names.ts';
import { FormulaBatch } from '../../engine/formulas.ts';
import { withVariables } from '../../engine/row-variables.ts';
import { findField, widenDeclaredType, withoutFields } from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import type { DerivePlan } from './check.ts';

export const run: RunStep<DerivePlan> = async ({ variables, fields }, given, work) => {
  const taken = variables.find(({ name }) => findField(given, name));
  if (taken) throw new FaultError('Formula.Failed', `A variable cannot have the name of a field, "${taken.name}".`);
  const formulas = new FormulaBatch(work, await withVariables(work, given, variables));
  for (const { name, formula, type } of fields)
    formulas.set(name, formulas.lower(formula, type && widenDeclaredType(type)));
  const rows = await formulas.finish();
  const passedOn = fields.map(({ name }) => name);
  return withoutFields(
    rows,
    variables.map(({ name }) => name).filter((name) => matchName(name, passedOn) === undefined),
  );
};
