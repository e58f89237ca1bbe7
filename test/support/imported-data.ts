import fs from 'node:fs';
import path from 'node:path';
import { parseAllDocuments } from 'yaml';
import { compile } from '#compiler/compile.ts';
import { importFrom } from '#import/import.ts';
import { scratchFolder, writeFiles } from './cli.ts';
import { hostProject } from './host.ts';

/** Imports these files. `definition` gives what was written, and `asset` what the report says. */
export function importFiles(files) {
  const root = path.join(scratchFolder(), 'export');
  writeFiles(root, files);
  return imported(root);
}

export function imported(given) {
  const { assets, files } = importFrom(given, { compile });
  const definitions = Object.values(files).flatMap((text) => parseAllDocuments(text).map((each) => each.toJS()));
  return {
    assets,
    files,
    definitions,
    definition: (name) => definitions.find((each) => each.name === name),
    asset: (name) => assets.find((each) => each.name === name),
    gaps: (name) => assets.find((each) => each.name === name).notes.flatMap(({ gap, text }) => (gap ? [text] : [])),
  };
}

/** The imported project on a host. All its databases are one, which `schema` sets up: each takes seconds to start. */
export async function hosted({ definitions }, schema = '', stored = {}) {
  const isDatabase = ({ kind, type }) => kind === 'connection' && type === 'database';
  const databases = definitions.filter(isDatabase).map(({ name }) => name);
  const toOne = (key, value) => (key === 'connection' && databases.includes(value) ? 'Db' : value);
  const database = { kind: 'connection', name: 'Db', type: 'database', embedded: true, setup: 'schema.sql' };
  const all = [...definitions.filter((each) => !isDatabase(each)), database];
  const main = all.map((each) => JSON.stringify(each, toOne, 1)).join('\n---\n');
  const project = await hostProject({ 'main.yaml': main, 'schema.sql': `select 1; ${schema}` }, { store: 'memory' });
  const root = path.join(project.data, 'files');
  writeFiles(root, stored);
  const call = (action, sql) =>
    project.host.invoke('database', { runId: 'r', step: 's', connection: 'Db', action, with: { sql } });
  return {
    ...project,
    put: (files) => writeFiles(root, files),
    has: (name) => fs.existsSync(path.join(root, name)),
    lines: (name) => fs.readFileSync(path.join(root, name), 'utf8').replace(/\n$/, '').split('\n'),
    mails: () =>
      fs
        .readdirSync(path.join(project.data, 'outbox'))
        .map((name) => fs.readFileSync(path.join(project.data, 'outbox', name), 'utf8')),
    execute: (sql) => call('execute', sql),
    rows: async (sql) => (await call('query', sql)).map((row) => Object.values(row).map(String).join('|')),
    /** The run's output, or else the reason why it failed. */
    result: (name, input) => project.run(name, input).then(({ output, fault }) => fault?.reason ?? output),
  };
}
