import { TEXT } from '#model/column-types.ts';
import type { FlowColumn, FlowNode, InputPort, Kinds } from '../../dataflow/dataflow.ts';
import { gap, gapIf } from '../../dataflow/notes.ts';
import { fieldOf } from './field-rules.ts';
import type { Reading, Transformation } from './reading.ts';
import { storedOf } from './stored.ts';

export function target(transformation: Transformation): Reading {
  const { entry, binding, notes, name, input, loadOrder } = transformation;
  const { data, columns: declared } = storedOf(entry, binding, notes);
  const given = binding.settingsOf(entry);
  const options = entry.at('dataAdapter').at('writeOptions');
  const create = entry.flag('createTarget') || given.flag('newObject');
  const isNew = declared.length === 0 && (create || data.kind === 'file');
  const mapped = mappedPorts(transformation, isNew ? input.ports : declared);
  // Of an object that only the task knows, the columns are those that are mapped.
  const columns: readonly FlowColumn[] =
    declared.length > 0 ? declared : mapped.length > 0 ? mapped : transformation.isOpen ? [] : input.ports;
  const ports = declared.length > 0 || mapped.length > 0 ? mapped : input.ports;

  const operation = (given.text('operationType') || options.texts('operations').join(' ')).toLowerCase();
  const keys = [
    given.texts('targetUpdateColumns'),
    entry.texts('updateColumns'),
    entry
      .list('fields')
      .filter((field) => field.at('adapterField').flag('key'))
      .map((field) => field.name),
  ].find((each) => each.length > 0);
  const override = binding.property(entry, 'Update Override').trim();
  notes.push(
    ...gapIf(override, 'unsupported-transformation', `${name} updates its rows with its own SQL: ${override}`),
  );
  const body = {
    kind: 'target',
    data,
    columns,
    keys,
    create,
    loadOrder,
    ...modeOf(operation),
    truncate: given.has('truncateTarget') ? given.flag('truncateTarget') : options.flag('truncate'),
  } as const;
  if (!body.dataDriven) return { body: { ...body, inputs: [{ ...input, ports }] }, fields: [] };

  const formula = binding.filled(
    given.text('updateStrategyExpression') || options.text('updateStrategyExpression'),
    name,
    notes,
  );
  const strategy: FlowNode = {
    kind: 'strategy',
    name: `${name}_strategy`,
    inputs: [input],
    formula,
    forwardsRejected: binding.property(entry, 'Forward Rejected Rows') !== 'false',
    notes: [],
  };
  const through = ports.map((port) => {
    const same = input.ports.find(({ from }) => from === port.from);
    return { ...port, from: same && { node: strategy.name, port: same.name } };
  });
  return {
    body: { ...body, inputs: [{ ports: through, links: [{ node: strategy.name }] }] },
    fields: [],
    before: [strategy],
  };
}

export function modeOf(operation: string): Pick<Kinds['target'], 'mode' | 'dataDriven'> {
  if (/driven/i.test(operation)) return { mode: 'update', dataDriven: true };
  return {
    mode: (['upsert', 'update', 'delete'] as const).find((mode) => operation.toLowerCase().includes(mode)) ?? 'insert',
  };
}

/** Each of `wanted` that an incoming field is mapped to: by hand, by its name, or by the task. */
export function mappedPorts(
  { entry, input, binding, notes, name, isOpen }: Transformation,
  wanted: readonly FlowColumn[],
): InputPort[] {
  const mode = entry.text('fieldMappingMode');
  const pairs = entry
    .at('manualMappings')
    .list('mappingList')
    .map((each) => [each.at('toField').name || each.text('toFieldName'), each.text('fromFieldName')]);
  if (/param/i.test(mode)) {
    const parameter = entry.keys.map((key) => entry.text(key)).find((text) => /^\$\w+\$$/.test(text));
    if (!parameter) notes.push(gap('design-parameter', `${name} leaves its field mapping to the task.`));
    pairs.push(
      ...binding
        .filled(parameter ?? '', name, notes)
        .split(';')
        .map((pair) => pair.split('=').map((side) => side.trim()))
        .filter((pair) => pair.length === 2),
    );
  }
  const isByName = /name|auto/i.test(mode) || (pairs.length === 0 && entry.list('fields').length === 0);
  const named = isByName
    ? wanted.filter((column) => !pairs.some(([to]) => to === column.name)).map((column) => [column.name, column.name])
    : [];
  const typed = [...wanted, ...entry.list('inputFields').map(fieldOf)];
  return [...pairs, ...named].flatMap(([to = '', from = '']) => {
    const given = input.ports.find((port) => port.name.toLowerCase() === from.toLowerCase());
    const origin = given?.from ?? (isOpen && input.links?.[0] ? { ...input.links[0], port: from } : undefined);
    const port = typed.find((column) => column.name === to) ?? { ...(given ?? { type: TEXT }), name: to };
    if (!origin && !isByName)
      notes.push(gap('invalid-mapping', `${name} maps ${from} to ${to}, and no such field comes in.`));
    return origin ? [{ name: port.name, type: port.type, length: port.length, from: origin }] : [];
  });
}
