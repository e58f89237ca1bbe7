import type { ComputedPort, FlowNode, Kinds } from '../../dataflow/dataflow.ts';
import { gap, remark } from '../../dataflow/notes.ts';
import { fallbackOf } from '../../dataflow/settings.ts';
import { children, portOf, text } from './elements.ts';
import { fieldsOf, hasRole, type Instance, inputPorts } from './instance.ts';

/** A node, but for its name and description. */
export type MappingBody = { [Kind in keyof Kinds]: Omit<FlowNode<Kind>, 'name' | 'description'> }[keyof Kinds];

const SIDE_EFFECTS = /\b(ABORT|ERROR|SET\w*VARIABLE)\s*\(|:SP\./i;

export function unsupported(
  instance: Instance,
  why = `${instance.name} is of the type ${instance.type}, which is not converted.`,
): MappingBody {
  const outputs = fieldsOf(instance, 'OUTPUT').filter((field) => !instance.inputs.has(text(field, 'NAME')));
  const ports = inputPorts(instance).filter(({ from }) => from);
  return {
    kind: 'unsupported',
    inputs: [{ ports }],
    outputs: outputs.map(portOf),
    notes: [gap('unsupported-transformation', why)],
  };
}

export function plain(instance: Instance): Pick<FlowNode, 'inputs' | 'notes'> {
  return { inputs: [{ ports: inputPorts(instance) }], notes: [] };
}

export function computed(instance: Instance): Pick<FlowNode<'expression'>, 'fields' | 'notes'> {
  const all = children(instance.definition, 'TRANSFORMFIELD')
    .filter((field) => !hasRole(field, 'INPUT'))
    .map((field): ComputedPort => {
      const variable = hasRole(field, 'LOCAL VARIABLE');
      const ifError = variable ? undefined : fallbackOf(text(field, 'DEFAULTVALUE'));
      return { ...portOf(field), formula: text(field, 'EXPRESSION').trim() || 'NULL', variable, ifError };
    });
  const idle = all.filter(
    ({ name, variable, formula }) => !variable && !instance.outputs.has(name) && !SIDE_EFFECTS.test(formula),
  );
  const left = `${instance.name}: nothing is linked to ${idle.map(({ name }) => name).join(', ')}, which never ran and was left out.`;
  return {
    fields: all.filter((field) => !idle.includes(field)),
    notes: idle.length > 0 ? [remark('unused-ports', left)] : [],
  };
}
