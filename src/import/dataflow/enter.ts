import { typeName, UNKNOWN } from '#model/column-types.ts';
import type { FlowNode, Input, InputPort, Written } from './dataflow.ts';
import { numberRows } from './nodes/sequence.ts';
import { gap } from './notes.ts';
import { isGenerator, outletsOf } from './order.ts';
import { call } from './port-types.ts';
import { FieldNames, type FlowField, mapFields, reference } from './rows.ts';
import { derived, type NodeConversion } from './visit.ts';

/** Gives each input port that is used its field. Only a port that changes its value needs a new one. */
export function enter(visit: NodeConversion, input: Input, nodes: ReadonlyMap<string, FlowNode>): void {
  const ports = input.ports.filter(({ name }) => visit.isUsed(name));
  for (const generator of outletsOf(input)
    .map(({ node }) => nodes.get(node))
    .filter(isGenerator)) {
    const wanted = ports.flatMap(({ from }) => (from?.node === generator.name ? [from.port] : []));
    if (wanted.length > 0) numberRows(generator, visit, wanted);
  }
  rename(visit, ports);

  const fields: Written = {};
  for (const port of ports) {
    const given = arriving(visit, port);
    const ifNull = port.ifNull && visit.compute(port.ifNull, port).formula;
    if (!given) {
      if (visit.node.kind === 'target') continue;
      const type = port.type.kind === 'unknown' ? 'text' : typeName(port.type);
      fields[visit.define(port).name] = { formula: ifNull || 'NULL', type };
      continue;
    }
    const plain = reference(given.name);
    // A target converts what it writes by itself.
    const fitted = visit.fit(plain, given, visit.node.kind === 'target' ? given : port);
    if (!ifNull && !fitted.cast && fitted.formula === plain) visit.ports.set(port.name.toLowerCase(), given);
    else {
      const formula = ifNull ? call('IIF', call('ISNULL', plain), ifNull, fitted.formula) : fitted.formula;
      fields[visit.define(ifNull ? port : { ...fitted, name: port.name }).name] = derived({ ...fitted, formula });
    }
  }
  visit.derive(fields, 'in');
}

function arriving({ rows, node, script }: NodeConversion, { name, from }: InputPort): FlowField | undefined {
  if (!from) return undefined;
  const field = rows.ports.get(from.node)?.get(from.port.toLowerCase());
  if (field || rows.open) return field ?? { name: from.port, type: UNKNOWN };
  script.note(
    gap('invalid-mapping', `${node.name}.${name} is linked to ${from.node}.${from.port}, which its rows do not have.`),
  );
  return undefined;
}

/** Applies the field rules that rename, so that formulas can stay as written. */
function rename(visit: NodeConversion, ports: readonly InputPort[]): void {
  const names = new Map<string, string>();
  const taken = new Set(visit.names.taken);
  for (const port of ports.filter(({ renamed }) => renamed)) {
    const field = arriving(visit, port);
    if (!field || names.has(field.name) || taken.has(port.name.toLowerCase()) || visit.rows.strategy) continue;
    names.set(field.name, port.name);
    taken.add(port.name.toLowerCase());
  }
  if (names.size === 0 || visit.rows.open || visit.node.kind === 'target') return;
  for (const old of names.keys()) taken.delete(old.toLowerCase());
  visit.step({ rename: Object.fromEntries([...names].map(([old, name]) => [name, old])) }, 'fields');
  visit.rows = mapFields(visit.rows, (field) => ({ ...field, name: names.get(field.name) ?? field.name }));
  visit.names = new FieldNames(taken, visit.node.name);
}
