import { matchName } from '#model/names.ts';
import { fieldOf } from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import type { RenamePlan } from './check.ts';

/** A renamed field keeps its position, and replaces any field that already had the new name. */
export const run: RunStep<RenamePlan> = ({ names }, rows) => {
  const renamed = Object.entries(names).map(([name, old]) => ({ old, field: { ...fieldOf(rows, old), name } }));
  const fields = rows.fields.flatMap((field) => {
    const own = renamed.filter(({ old }) => matchName(old, [field.name]));
    return own.length > 0 || matchName(field.name, Object.keys(names)) ? own.map((each) => each.field) : [field];
  });
  return { ...rows, fields };
};
