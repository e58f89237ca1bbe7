import { fieldsOf } from '#expressions/lower.ts';
import { typeName } from '#model/column-types.ts';
import type { ComputedPort, FlowNode, Written } from '../dataflow.ts';
import type { FormulaContext } from '../formulas.ts';
import { call, type FittedPort } from '../port-types.ts';
import { reference } from '../rows.ts';
import { derived, type NodeConversion } from '../visit.ts';

export function expression({ fields }: FlowNode<'expression'>, visit: NodeConversion): void {
  const variables = keptVariables(fields, visit);
  const outputs = fields.filter(({ variable }) => !variable).map((port) => [port, output(port, visit)] as const);
  const written: Written = Object.keys(variables).length > 0 ? { variables } : {};
  for (const [port, value] of outputs) {
    const same = [...visit.ports].find(([, { name }]) => reference(name) === value.formula && !(name in variables));
    if (same && !value.cast && !isWorthAName(port, same[0])) visit.ports.set(port.name.toLowerCase(), same[1]);
    else written[visit.define({ ...value, name: port.name }).name] = derived(value);
  }
  for (const name of Object.keys(variables)) visit.names.taken.delete(name.toLowerCase());
  visit.derive(written);
}

/** Whether a pass-through port deserves its own field: `o_ID = ID` does not, but `Customer = ID` does. */
function isWorthAName({ name }: ComputedPort, input: string): boolean {
  const bare = (port: string): string => port.toLowerCase().replace(/^(o|out|i|in)_|_(o|out|i|in)$/, '');
  return bare(name) !== bare(input);
}

/** A field that is not grouped by, nor inside an aggregate, is the last row's. */
export function aggregator({ by, fields }: FlowNode<'aggregator'>, visit: NodeConversion): void {
  const inputs = [...visit.ports];
  const variables = keptVariables(fields, visit);
  const shown = Object.keys(variables).map((name) => [name, reference(name)]);
  if (shown.length > 0) visit.derive({ variables, ...Object.fromEntries(shown) }, 'variables');

  const keys = by.map((port) => visit.field(port));
  const groupedBy = [...new Set(keys.map(({ name }) => name))];
  const outputs = fields
    .filter(({ variable }) => !variable)
    .map((port) => [port, output(port, visit, { groupedBy })] as const);
  const passed = inputs.flatMap(([port, field]) =>
    visit.isPassedOn(port) && !groupedBy.includes(field.name) ? [field] : [],
  );
  visit.restart([...keys, ...passed]);
  const written = Object.fromEntries([
    ...passed.map(({ name }) => [name, reference(name)]),
    ...outputs.map(([{ name }, value]) => [visit.define({ ...value, name }).name, derived(value)]),
  ]);
  const isEmpty = Object.keys(written).length === 0;
  visit.step({
    aggregate: { by: groupedBy.length > 0 ? groupedBy : undefined, fields: isEmpty ? undefined : written },
  });
}

function output(port: ComputedPort, visit: NodeConversion, options?: Partial<FormulaContext>): FittedPort {
  const formula = port.ifError ? call('IFERROR', port.formula, port.ifError) : port.formula;
  return visit.compute(formula, port, options);
}

/**
 * A variable that is read before it is set has the previous row's value, so it needs its port's type from the start.
 */
function keptVariables(fields: readonly ComputedPort[], visit: NodeConversion): Written {
  const ports = fields.filter(({ variable }) => variable);
  const defined = ports.map((port) => [port, visit.define(port).name] as const);
  const reads = ports.map(({ formula }) => fieldsOf(formula).map((name) => name.toLowerCase()));
  return Object.fromEntries(
    defined.map(([port, name], at) => {
      const value = visit.compute(port.formula, port);
      const isCarried = reads.slice(0, at + 1).some((read) => read.includes(port.name.toLowerCase()));
      if (isCarried) return [name, derived({ cast: typeName(port.type), ...value })];
      visit.ports.set(port.name.toLowerCase(), { name, type: value.type, length: value.length });
      return [name, derived(value)];
    }),
  );
}
