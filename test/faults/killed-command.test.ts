import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cliProject, writeFiles } from '../support/cli.ts';

/** Preloaded into the command. Once `armed` names a file, it sends itself SIGKILL just before it creates that file. */
const KILLER = `
const fs = require('node:fs');
const { link } = fs.promises;
fs.promises.link = (from, to) => {
  if (fs.existsSync('armed') && to.endsWith(fs.readFileSync('armed', 'utf8'))) {
    fs.rmSync('armed');
    process.kill(process.pid, 'SIGKILL');
  }
  return link(from, to);
};`;

const DEFINITIONS = `
{ kind: project, name: demo }
---
{ kind: connection, name: Files, type: files }
---
kind: mapping
name: Load
parameters: { Region: text }
steps:
  - read: { connection: Files, path: in.csv }
  - write: { connection: Files, path: log.csv, ifExists: append }
---
kind: mapping
name: Delta
steps:
  - read: { connection: Files, path: in.csv, fields: { id: integer }, incremental: id }
  - write: { connection: Files, path: log.csv, ifExists: append }
  - write: { connection: Files, path: "delta.csv", ifExists: fail }
---
{ kind: taskflow, name: Flow, steps: [{ runTask: Load }] }
`;

async function killedAt(file, ...args) {
  const project = cliProject(DEFINITIONS, { NODE_OPTIONS: '--require ./killer.cjs' });
  const folder = path.join(project.data, 'files/Files');
  writeFiles(project.root, { 'killer.cjs': KILLER, armed: file });
  writeFiles(folder, { 'in.csv': 'id\n1\n2\n' });
  expect(await project.start('run', ...args).closed).toEqual([null, 'SIGKILL']);
  return {
    ...project,
    read: (name) => fs.readFileSync(path.join(folder, name), 'utf8'),
    files: () => fs.readdirSync(folder).sort(),
    statuses: async () => (await project.json('runs')).map(({ status }) => status),
  };
}

test('a task that is run again replaces its killed run, which leaves no file and nothing for serve', async () => {
  const project = await killedAt('.part', 'Load', 'Region=EU');
  expect((await project.cli('run', 'Load', 'Region=EU')).stderr).toContain('this run replaces it');
  expect(await project.statuses()).toEqual(['SUCCESS', 'STOPPED']);
  expect([project.read('log.csv'), project.files()]).toEqual(['id\n1\n2\n', ['in.csv', 'log.csv']]);
});

test('a killed run with other parameters is left to continue', async () => {
  const project = await killedAt('.part', 'Load', 'Region=EU');
  await project.cli('run', 'Load', 'Region=US');
  expect(await project.statuses()).toEqual(['SUCCESS', 'RUNNING']);
});

test('the next run finishes a commit that was killed before its watermark was saved', async () => {
  const project = await killedAt('delta.csv', 'Delta');
  expect((await project.json('run', 'Delta')).status).toBe('SUCCESS');
  expect([project.read('log.csv'), project.read('delta.csv')]).toEqual(['id\n1\n2\n', 'id\n1\n2\n']);
  expect(project.files()).toEqual(['delta.csv', 'in.csv', 'log.csv']);
});

test('a killed run of a process is named by the next, and resume continues it', async () => {
  const project = await killedAt('.part', 'Flow');
  const [{ runId }] = await project.json('runs');
  expect((await project.cli('run', 'Flow')).stderr).toContain(`stepgate stop ${runId}`);
  expect(await project.json('resume', runId)).toMatchObject({ runId, status: 'SUCCESS' });
  expect(project.read('log.csv')).toBe('id\n1\n2\n1\n2\n');
});
