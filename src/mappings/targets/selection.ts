import type { Value } from '#expressions/value.ts';
import { FaultError } from '#model/fault.ts';
import type { Selection } from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';
import type { Formulas } from '../engine/formulas.ts';
import { fieldValue, type Rows } from '../engine/rows.ts';

export interface Selected {
  readonly name: string;
  readonly value: Value;
  readonly width?: number | undefined;
}

/** What a target gets of each row. A misspelt `exclude` is a fault, or the field that it meant would be written. */
export function select({ fields, exclude }: Selection, rows: Rows, formulas: Formulas): Selected[] {
  if (fields)
    return fields.map(({ name, formula, width }) => ({
      name,
      width,
      value: { ...formulas.stage(formulas.lower(formula)), label: name },
    }));
  for (const name of exclude) formulas.field(name);
  const kept = rows.fields.filter(({ name }) => matchName(name, exclude) === undefined);
  if (kept.length === 0 && !rows.open) throw new FaultError('Data.Invalid', 'The rows have no fields to write.');
  return kept.map((field) => ({ name: field.name, value: fieldValue(field) }));
}
