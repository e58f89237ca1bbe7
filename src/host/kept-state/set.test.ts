import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '#test/support/cli.ts';
import { hostProject } from '#test/support/host.ts';
import { findRunnable } from '../runs/target.ts';
import { readKeptState } from './read.ts';
import { setKeptState } from './set.ts';

const YAML = `{ kind: connection, name: Files, type: files }
---
kind: mapping
name: Delta
state: { Since: { type: integer, default: 0 } }
steps:
  - read: { connection: Files, path: in.csv, fields: { id: integer } }
  - filter: id > $$Since
  - derive: { last: "SETMAXVARIABLE($$Since, id)" }
  - sequence: key
  - write: { connection: Files, path: out.csv, ifExists: replace, fields: [id, key] }
---
kind: mapping
name: Changes
steps:
  - read: { connection: Files, path: in.csv, fields: { id: integer }, incremental: id }
  - write: { connection: Files, path: out.csv, ifExists: replace }
---
kind: taskflow
name: Count
state: { n: { type: integer, default: 0 }, day: { type: date, default: 2027-01-01 } }
steps: [{ assign: { state.n: = $state.n + 1 } }]`;

async function project() {
  const target = await hostProject(YAML);
  writeFiles(target.data, { 'files/Files/in.csv': 'id\n1\n2\n3\n' });
  const owner = (name) => findRunnable(target.build.manifest, name);
  return {
    run: target.run,
    set: (name, values, rewind = false) => setKeptState(target, owner(name), values, rewind),
    kept: (name) => readKeptState(target, owner(name)),
    written: () => fs.readFileSync(path.join(target.data, 'files/Files/out.csv'), 'utf8'),
  };
}

test('the next run continues from a watermark and a sequence that were set', async () => {
  const { run, set, written } = await project();
  await set('Delta', { since: '2', sequence: '5000' });
  await run('Delta');
  expect(written()).toBe('id,key\n3,5001\n');
  await expect(set('Delta', { sequence: '10' })).rejects.toThrow('has reached 5001');
  await set('Delta', { $$Since: '1', sequence: '10' }, true);
  await run('Delta');
  expect(written()).toBe('id,key\n2,11\n3,12\n');
});

test('the watermark of an incremental read can be set before its first run, and set back after it', async () => {
  const { run, set, written } = await project();
  await set('Changes', { id: '2' });
  await run('Changes');
  expect(written()).toBe('id\n3\n');
  await expect(set('Changes', { id: '2027-01-31' })).rejects.toThrow('files.id');
  await set('Changes', { 'files.id': '1' });
  await run('Changes');
  expect(written()).toBe('id\n2\n3\n');
});

test('a field of a process is set by its type, and the others stay', async () => {
  const { run, set, kept } = await project();
  await run('Count');
  await set('Count', { day: '2027-02-28' });
  await run('Count');
  expect(await kept('Count')).toEqual({ n: 2, day: '2027-02-28' });
});

test.each([
  [{ n: '7', day: '2027-02-30' }, 'day'],
  [{ n: '7', dai: '2027-02-28' }, 'keeps no "dai"'],
  [{ n: '' }, 'Give n a value'],
])('nothing is set by %j', async (values, message) => {
  const { set, kept } = await project();
  await expect(set('Count', values)).rejects.toThrow(message);
  expect(await kept('Count')).toEqual({ n: 0, day: '2027-01-01' });
});
