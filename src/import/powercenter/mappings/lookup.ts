import type { FlowColumn, FlowEndpoint } from '../../dataflow/dataflow.ts';
import { type FlowNote, gapIf } from '../../dataflow/notes.ts';
import { lookupGaps, multipleMatches, namesColumns, readMatches } from '../../dataflow/settings.ts';
import type { MappingBody } from './body.ts';
import { children, folderAround, isYes, named, text } from './elements.ts';
import { readLayout } from './flat-file.ts';
import { databaseOf, fieldsOf, type Instance, inputPort, inputPorts } from './instance.ts';
import { filesOf, sourcePath } from './stores.ts';

export function lookup(instance: Instance): MappingBody {
  const { setting, name } = instance;
  const condition = setting('Lookup condition');
  const { notes, ...stored } = /flat/i.test(setting('Source Type')) ? inFile(instance) : inTable(instance);
  const on = readMatches(
    condition,
    stored.columns.map((column) => column.name),
  );
  return {
    kind: 'lookup',
    ...stored,
    inputs: [{ ports: inputPorts(instance) }],
    on: on ?? [],
    onMultiple: multipleMatches(setting('Lookup policy on multiple match')),
    ignoresCase: stored.data.kind === 'file' && setting('Case Sensitive String Comparison') === 'NO',
    returns: text(fieldsOf(instance, 'RETURN')[0] ?? fieldsOf(instance, 'OUTPUT')[0], 'NAME'),
    notes: [
      ...notes,
      ...lookupGaps(name, isYes(setting('Dynamic Lookup Cache')), setting('Lookup caching enabled') === 'NO'),
      ...gapIf(!on, 'invalid-mapping', `The condition of ${name} cannot be read: ${condition}`),
      ...gapIf(
        /qualifier/i.test(setting('Source Type')),
        'unsupported-transformation',
        `${name} looks up the rows of a Source Qualifier.`,
      ),
    ],
  };
}

function inFile(instance: Instance): FlowEndpoint & { notes: FlowNote[] } {
  const fields = fieldsOf(instance, 'LOOKUP');
  const { layout, columns: laid, notes } = readLayout(instance, fields);
  const columns = fields.map((field, at) => ({ ...inputPort(instance, field), ...laid[at] }));
  const { path, list, gaps } = sourcePath(instance, 'Lookup source');
  return {
    data: { kind: 'file', connection: filesOf(instance), path, layout: { list, ...layout } },
    columns,
    notes: [...notes, ...gaps],
  };
}

function inTable(instance: Instance): FlowEndpoint & { notes: FlowNote[] } {
  const { setting, session, name, definition, outputs } = instance;
  const table = setting('Lookup table name');
  // The folder may have the table as a source or a target, which says what cannot be NULL.
  const tables = children(folderAround(definition), 'SOURCE', 'TARGET');
  const declared = children(named(tables, table), 'SOURCEFIELD', 'TARGETFIELD');
  const columns = fieldsOf(instance, 'LOOKUP')
    .map((field): FlowColumn => inputPort(instance, field))
    .map((column) => ({ ...column, required: text(named(declared, column.name), 'NULLABLE') === 'NOTNULL' }));
  const sql = setting('Lookup Sql Override').trim() || undefined;
  const needed = columns.filter((column) => outputs.has(column.name));
  return {
    data: {
      kind: 'table',
      connection: databaseOf(instance, session.connectionOf(name) || setting('Connection Information'), 'Target'),
      table: session.filled(table),
      sql,
      byName: namesColumns(sql, needed.length > 0 ? needed : columns),
      where: [setting('Lookup Source Filter')],
    },
    columns,
    notes: [],
  };
}
