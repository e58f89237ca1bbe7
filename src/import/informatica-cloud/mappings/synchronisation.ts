import { z } from 'zod';
import { own } from '#model/names.ts';
import type { Converted, ImportContext, Written } from '../../asset.ts';
import { convertMapping } from '../../dataflow/definitions.ts';
import type { CloudObject } from './entry.ts';
import { noteSurroundings, taskFormat } from './mapping-task.ts';
import { flowOf } from './synchronisation-flow.ts';

/** What is read back of the steps of its mapping. */
const stepKeys = z.looseObject({
  derive: z.record(z.string(), z.union([z.string(), z.object({ formula: z.string(), type: z.string() })])).optional(),
  write: z.looseObject({ fields: z.union([z.array(z.string()), z.record(z.string(), z.string())]).optional() }),
});

export const synchronisationTasks = taskFormat('dssTask.json', convert);

/** Converts it to the equivalent mapping, and writes that as a DSS task if its steps allow. */
function convert(task: CloudObject, context: ImportContext): Converted {
  const { steps, description, ...settings } = convertMapping(flowOf(task, context), context).keys;
  noteSurroundings(task, context);
  const head = { kind: 'task', name: context.name, description };
  const offers = { signature: { name: context.name, input: {}, output: {} } };
  const short = shortForm(steps);
  if (short) return { definitions: [{ ...head, type: 'DSS', ...settings, ...short }], offers };
  const name = context.reserve('mapping', `m_${context.name}`);
  return {
    definitions: [
      { ...head, type: 'MCT', mapping: name },
      { kind: 'mapping', name, ...settings, steps },
    ],
    offers,
  };
}

/** Undefined if a DSS task cannot express all the steps. */
function shortForm(steps: readonly Written[]): Written | undefined {
  if (!/^read(,filter)?(,derive)?,write$/.test(steps.map((step) => Object.keys(step).at(-1)).join())) return undefined;
  const { read, filter, derive = {}, write } = stepKeys.parse(Object.assign({}, ...steps));
  const { fields = {}, ...target } = write;
  // A table rounds what it is given, and a file does not.
  const rounds = Object.values(derive).some((made) => typeof made === 'object' && !made.type.startsWith('text'));
  if (rounds && 'path' in target) return undefined;
  const formulaOf = (field: string): string => {
    const made = own(derive, field) ?? field;
    if (typeof made === 'string') return made;
    const length = /^text\((\d+)\)$/.exec(made.type)?.[1];
    return length ? `SUBSTR(${made.formula}, 1, ${length})` : made.formula;
  };
  const columns = Array.isArray(fields) ? fields.map((name) => [name, name] as const) : Object.entries(fields);
  const fieldMap = Object.fromEntries(columns.map(([column, field]) => [column, formulaOf(field)]));
  return { source: read, filter, target, fieldMap };
}
