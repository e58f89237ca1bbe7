import { BOOLEAN } from '#model/column-types.ts';
import { DEFAULT_GROUP } from '#model/mapping-steps.ts';
import { Formulas } from '../../engine/formulas.ts';
import type { RunStep } from '../../task/work.ts';

export const route: RunStep<'route'> = async (keys, rows, work) => {
  const formulas = new Formulas(work, rows);
  const groups = Object.entries(keys.groups).map(([name, condition]) => [
    name,
    formulas.stage(formulas.lower(condition, BOOLEAN)).sql,
  ]);
  const rest = formulas.stage({
    sql: `(${['false', ...groups.map(([, column]) => column)].join(' OR ')}) IS NOT TRUE`,
    type: BOOLEAN,
  });
  return { ...(await formulas.finish()), groups: { ...Object.fromEntries(groups), [DEFAULT_GROUP]: rest.sql } };
};
