import { TEXT, typeName } from '#model/column-types.ts';
import type { MappingBuilder } from '../builder.ts';
import type { FlowNode, Written } from '../dataflow.ts';
import { gap } from '../notes.ts';
import { mapFields, reference } from '../rows.ts';
import type { NodeConversion } from '../visit.ts';

export const RETURN_VALUE = 'Return_Value';

export function procedure(
  { inputs, connection, procedure: name, outputs }: FlowNode<'procedure'>,
  visit: NodeConversion,
): void {
  const args = inputs[0]?.ports.map((port) => [port.name, `= ${reference(visit.field(port.name).name)}`]) ?? [];
  keepAside(visit, [RETURN_VALUE, ...outputs.map(({ argument }) => argument)]);
  visit.step({ procedure: { connection, name, args: Object.fromEntries(args) } });
  const results = outputs
    .filter((port) => visit.isUsed(port.name))
    .map((port) => [visit.define(port).name, { formula: reference(port.argument), type: typeName(port.type) }]);
  visit.derive(Object.fromEntries(results), 'results');
}

/** Declares an unconnected procedure, which formulas call. */
export function declareProcedure(node: FlowNode<'procedure'>, script: MappingBuilder): void {
  const { name, connection, outputs } = node;
  const args = node.inputs[0]?.ports.map((port) => port.name) ?? [];
  const { type = TEXT } = outputs[0] ?? {};
  if (outputs.some(({ argument }) => argument !== RETURN_VALUE)) {
    script.note(
      gap('unsupported-transformation', `${name} gives a formula its OUT arguments. Call it in a "procedure" step.`),
    );
  }
  script.note(...node.notes);
  script.procedures[name] = {
    written: { connection, name: node.procedure, args, returns: typeName(type) },
    arity: args.length,
    type,
  };
}

/** A snippet knows its fields by the ports' names. */
export function java({ snippets, outputs }: FlowNode<'java'>, visit: NodeConversion): void {
  const portNames = visit.node.inputs[0]?.ports.map(({ name }) => name) ?? [];
  const misnamed = portNames.filter((port) => visit.field(port).name !== port);
  keepAside(visit, [...misnamed, ...outputs.map(({ name }) => name)]);
  visit.derive(Object.fromEntries(misnamed.map((port) => [port, reference(visit.field(port).name)])), 'ports');
  for (const port of outputs) visit.ports.set(port.name.toLowerCase(), port);
  visit.step({
    java: { output: Object.fromEntries(outputs.map(({ name, type }) => [name, typeName(type)])), ...snippets },
  });
}

/** Adds the fields that it would have output, so that the later steps can be converted. */
export function unsupported({ outputs, notes }: FlowNode<'unsupported'>, visit: NodeConversion): void {
  for (const port of outputs) visit.define(port);
  visit.step({ todo: notes.find((note) => note.gap)?.text });
  visit.rows = { ...visit.rows, open: true };
}

/** Copies the fields that the next step will overwrite. */
function keepAside(visit: NodeConversion, overwritten: readonly string[]): void {
  const copies: Written = {};
  const moved = new Map<string, string>();
  for (const name of new Set(overwritten)) {
    if (!visit.names.taken.has(name.toLowerCase())) visit.names.taken.add(name.toLowerCase());
    else {
      const copy = visit.names.take(`${name}_before`);
      copies[copy] = reference(name);
      moved.set(name.toLowerCase(), copy);
    }
  }
  visit.derive(copies, 'kept');
  const renamed = <Each extends { name: string }>(field: Each): Each => ({
    ...field,
    name: moved.get(field.name.toLowerCase()) ?? field.name,
  });
  visit.rows = mapFields(visit.rows, renamed);
  for (const [port, field] of visit.ports) visit.ports.set(port, renamed(field));
}
