import { mapValues } from '#model/collections.ts';
import { TEXT } from '#model/column-types.ts';
import { isObject } from '#model/json.ts';
import type { ImportContext, Written } from '../asset.ts';
import { isCredential, WITHHELD, withheldInCode, withheldInNote, withheldSetting } from '../credentials.ts';
import { todo } from '../steps.ts';
import { descriptionOf } from '../written.ts';
import { type ConvertedMapping, convertDataflow } from './convert.ts';
import type { Dataflow, FlowParameter } from './dataflow.ts';

/** Converts a flow with its hard-coded credentials redacted. If it has any, its first step is a `todo`. */
export function convertWithholding(flow: Dataflow, context: ImportContext): ConvertedMapping {
  const { keys, values, notes } = convertDataflow({
    ...flow,
    description: descriptionOf(flow.description),
    parameters: flow.parameters.map(withheldParameter),
    nodes: flow.nodes.map((node) => ({ ...node, description: descriptionOf(node.description) })),
  });
  const steps = keys.steps.map(withheldStep);
  const clean = { ...keys, lookups: withheldIn('', keys.lookups), procedures: withheldIn('', keys.procedures), steps };
  const work = steps.map((step) => Object.entries(step).filter(([key]) => !isProse(key)));
  const fields = Object.values({ ...keys.parameters, ...keys.state }).map((field) => field.default);
  if (JSON.stringify([work, fields, values, clean.lookups, clean.procedures]).includes(WITHHELD))
    steps.unshift(todo(context, 'credential-in-step', `A password or key stood where ${WITHHELD} is now.`));
  return { keys: clean, values, notes };
}

function isProse(key: string): boolean {
  return key === 'description' || key === 'todo';
}

function withheldParameter(parameter: FlowParameter): FlowParameter {
  const { name, type, description } = parameter;
  const [initial, given] = [parameter.initial, parameter.given].map((value) => value && withheldSetting(name, value));
  const isWithheld = initial === WITHHELD || given === WITHHELD;
  return { ...parameter, type: isWithheld ? TEXT : type, description: descriptionOf(description), initial, given };
}

function withheldStep(step: Written): Written {
  const clean = (key: string, value: unknown): unknown =>
    isProse(key) && typeof value === 'string' ? withheldInNote(value) : withheldIn(key, value);
  return mapValues(step, (value, key) => clean(key, value));
}

/** `name` is the field that the value is for. Only a formula that is one string is judged by that name. */
function withheldIn(name: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withheldIn(name, item));
  if (isObject(value)) {
    const members = Object.entries(value).map(([key, each]) => [key, withheldIn(key === 'formula' ? name : key, each)]);
    return Object.fromEntries(members);
  }
  if (typeof value !== 'string') return value;
  const fixed = /^'([^']+)'$/.exec(value)?.[1];
  return fixed && isCredential(name, fixed) ? `'${WITHHELD}'` : withheldInCode(value);
}
