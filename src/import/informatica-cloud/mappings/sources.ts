import { INTEGER, TEXT } from '#model/column-types.ts';
import type { FlowNode } from '../../dataflow/dataflow.ts';
import { gapIf } from '../../dataflow/notes.ts';
import { lookupGaps, multipleMatches, readMatches } from '../../dataflow/settings.ts';
import { matchCondition } from './filters.ts';
import type { Reading, Transformation } from './reading.ts';
import { storedOf } from './stored.ts';

export function source({ entry, binding, notes, name }: Transformation): Reading {
  const { filter, ...stored } = storedOf(entry, binding, notes);
  const fileName = entry.flag('generateFilenamePort')
    ? stored.columns.find((each) => /^CurrentlyProcessedFileName$/i.test(each.name))
    : undefined;
  const body = {
    kind: 'source',
    ...stored,
    columns: stored.columns.filter((each) => each !== fileName),
    fileNameAs: fileName?.name,
    inputs: [],
  } as const;
  if (!filter) return { body, fields: stored.columns };
  const read: FlowNode = { ...body, name: `${name}_file`, notes: [] };
  const ports = stored.columns.map((column) => ({ ...column, from: { node: read.name, port: column.name } }));
  return {
    body: { kind: 'filter', condition: filter, inputs: [{ ports, links: [{ node: read.name }] }] },
    fields: stored.columns,
    before: [read],
  };
}

export function lookup({ entry, binding, notes, name, input }: Transformation): Reading {
  const { data, columns } = storedOf(entry, binding, notes);
  const condition =
    matchCondition(entry.list('lookupConditions')) || binding.filled(entry.text('lookupCondition'), name, notes);
  const on = readMatches(
    condition,
    columns.map((column) => column.name),
  );
  const isDynamic = binding.property(entry, 'Dynamic Lookup Cache') === 'true';
  notes.push(
    ...lookupGaps(name, isDynamic, binding.property(entry, 'Lookup caching enabled') === 'false'),
    ...gapIf(!on, 'invalid-mapping', `The condition of ${name} cannot be read: ${condition}`),
  );
  if (isDynamic) {
    const outputs = [...columns, { name: 'NewLookupRow', type: INTEGER, datatype: 'integer' }];
    return { body: { kind: 'unsupported', inputs: [input], outputs }, fields: [...input.ports, ...outputs] };
  }
  const declared = [...entry.texts('inputPortNames'), ...entry.list('inputPortNames').map((each) => each.name)].filter(
    Boolean,
  );
  const called = (declared.length > 0 ? declared : (on ?? []).map(({ ours }) => ours)).map((port) => ({
    name: port,
    type: TEXT,
  }));
  const body = {
    kind: 'lookup',
    data,
    columns,
    inputs: [entry.flag('unconnected') ? { ports: called } : input],
    on: on ?? [],
    onMultiple: multipleMatches(entry.text('multipleMatchPolicy')),
    ignoresCase: data.kind === 'file' && binding.property(entry, 'Case Sensitive String Comparison') === 'false',
    returns: entry.text('returnPortName'),
  } as const;
  return { body, fields: [...input.ports, ...columns] };
}
