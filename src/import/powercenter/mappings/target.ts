import type { FlowTable, Kinds } from '../../dataflow/dataflow.ts';
import { gap, gapIf } from '../../dataflow/notes.ts';
import type { MappingBody } from './body.ts';
import { children, isYes, named, portOf, text } from './elements.ts';
import { writeLayout } from './flat-file.ts';
import { databaseOf, type Instance } from './instance.ts';
import { filesOf, isFile, tableOf, unreachable } from './stores.ts';

export function target(instance: Instance, loadOrder: number): MappingBody {
  const { definition, setting, session, name, inputs } = instance;
  const fields = children(definition, 'TARGETFIELD');
  const ports = fields.map((field) => ({ ...portOf(field), from: inputs.get(text(field, 'NAME')) }));
  const common = { kind: 'target', inputs: [{ ports }], loadOrder } as const;
  if (isFile(instance)) {
    const { layout, columns, notes } = writeLayout(instance, fields);
    const file = setting('Output filename') || `${name.toLowerCase()}.out`;
    const path = session.path(setting('Output file directory') || '$PMTargetFileDir', file);
    const commands = [
      ...(/command/i.test(setting('Output Type')) ? ['Command'] : []),
      ...(/command/i.test(setting('Header Options')) ? ['Header Command'] : []),
      ...(setting('Footer Command') ? ['Footer Command'] : []),
    ];
    const gaps = [
      ...commands.map((each) => gap('session-command', `${name} has a shell command as its "${each}".`)),
      ...gapIf(
        named(fields, 'FileName') && inputs.has('FileName'),
        'file-layout',
        `${name} names its file row by row, in the port FileName.`,
      ),
      ...unreachable(instance),
    ];
    return {
      ...common,
      data: { kind: 'file', connection: filesOf(instance), path, layout },
      columns,
      mode: 'insert',
      dataDriven: loading(instance).dataDriven,
      notes: [...notes, ...gaps],
    };
  }
  const data: FlowTable = {
    kind: 'table',
    connection: databaseOf(instance, session.connectionOf(name), 'Target'),
    table: tableOf(instance, 'Target Table Name', 'Table Name Prefix'),
    before: setting('Pre SQL'),
    after: setting('Post SQL'),
  };
  const keys = fields.filter((field) => /primary/i.test(text(field, 'KEYTYPE'))).map((field) => text(field, 'NAME'));
  const override = setting('Update Override').trim();
  const notes = [
    ...unreachable(instance),
    ...gapIf(override, 'unsupported-transformation', `${name} updates its rows with its own SQL: ${override}`),
  ];
  return {
    ...common,
    data,
    columns: ports,
    ...loading(instance),
    keys,
    truncate: isYes(setting('Truncate target table option')),
    notes,
  };
}

function loading({ session, setting }: Instance): Pick<Kinds['target'], 'mode' | 'dataDriven' | 'refuses'> {
  const rows = session.setting('Treat source rows as').toLowerCase() || 'data driven';
  const update = isYes(setting('Update else Insert'))
    ? 'upsert'
    : isYes(setting('Update as Insert'))
      ? 'insert'
      : 'update';
  const isOff = {
    insert: setting('Insert'),
    update: update === 'update' ? setting('Update as Update') : '',
    delete: setting('Delete'),
  };
  const refuses = Object.entries(isOff).flatMap(([mode, value]) => (value === 'NO' ? [mode] : []));
  if (rows === 'insert' || rows === 'delete') return { mode: rows, refuses };
  return { mode: update, dataDriven: rows !== 'update', refuses };
}
