import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { filesPlatform, invoke } from '#test/support/files.ts';
import { createHandler } from './handler.ts';

const CONNECTIONS = `
kind: connection
name: Files
type: files
---
kind: connection
name: Partner
type: sftp
standIn: true
`;

function setUp(files = {}) {
  const { platform, data, read } = filesPlatform(CONNECTIONS, { files });
  const handler = createHandler(platform);
  const call = (name, input, rest = {}) => {
    const [connection, action] = name.split('.');
    return invoke(handler, { connection, action, with: input, ...rest });
  };
  return { call, read, data };
}

const fault = (code, reason) => ({ code, reason: expect.stringMatching(reason), step: 'Step' });

test('text is written as it is, and read back without a byte-order mark', async () => {
  const { call, read } = setUp({ 'files/Files/bom.txt': '\uFEFFcréée' });
  expect(await call('Files.write', { path: '/a/b.csv', content: 'x,"y\r\n', ifExists: null })).toEqual({
    path: 'a/b.csv',
  });
  await call('Files.write', { path: 'empty', content: '' });
  expect([read('files/Files/a/b.csv'), read('files/Files/empty')]).toEqual(['x,"y\r\n', '']);
  expect(await call('Files.read', { path: 'bom.txt' })).toEqual({ content: 'créée' });
});

test('a read takes an encoding, and names it for bytes that are not UTF-8', async () => {
  const { call } = setUp({ 'files/Files/a': Buffer.from('\x80 K\xf6ln', 'latin1') });
  expect(await call('Files.read', { path: 'a', encoding: 'windows-1252' })).toEqual({ content: '€ Köln' });
  await expect(call('Files.read', { path: 'a' })).rejects.toMatchObject(
    fault('Data.Invalid', /^Files\.read: .*"encoding"/),
  );
});

test('a file that a run cannot hold is refused with the way out', async () => {
  const { call, data } = setUp({ 'files/Files/big': '' });
  fs.truncateSync(path.join(data, 'files/Files/big'), 3 * 1024 ** 3);
  await expect(call('Files.read', { path: 'big' })).rejects.toMatchObject(fault('Data.TooLarge', /"big".*forEach/));
});

const ROWS = [
  { id: '007', note: 'a, "b"' },
  { id: 2, note: '', tags: ['x'] },
];

test.each([
  ['a.csv', 'id,note,tags\n007,"a, ""b""",\n2,,"[""x""]"\n'],
  ['a.TSV', 'id\tnote\ttags\n007\t"a, ""b"""\t\n2\t\t"[""x""]"\n'],
  ['a.jsonl', '{"id":"007","note":"a, \\"b\\""}\n{"id":2,"note":"","tags":["x"]}\n'],
  ['a.json', `${JSON.stringify(ROWS, null, 2)}\n`],
])('rows are written to %s in its format', async (name, expected) => {
  const { call, read } = setUp();
  await call('Files.write', { path: name, content: ROWS });
  expect(read(`files/Files/${name}`)).toBe(expected);
});

test('rows appended to a file of blank lines get a header', async () => {
  const { call, read } = setUp({ 'files/Files/a.csv': '\n' });
  await call('Files.write', { path: 'a.csv', content: { id: 1 }, ifExists: 'append' });
  expect(read('files/Files/a.csv')).toBe('\nid\n1\n');
});

test("appended rows follow the file's own columns, delimiter and line ends", async () => {
  const { call, read } = setUp({ 'files/Files/a.csv': 'ID;Note;Qty\r\n1;x;5' });
  await call('Files.write', { path: 'a.csv', content: { qty: 6, id: 'a;b' }, ifExists: 'append' });
  const other = call('Files.write', { path: 'a.csv', content: [{ colour: 'red' }], ifExists: 'append' });
  await expect(other).rejects.toMatchObject(fault('Data.Invalid', /no column "colour"/));
  expect(read('files/Files/a.csv')).toBe('ID;Note;Qty\r\n1;x;5\r\n"a;b";;6\r\n');
});

test.each([{}, { 'files/Files/a.csv': '' }])('rounds that append at once to %j write one header', async (files) => {
  const { call, read } = setUp(files);
  await Promise.all([1, 2, 3].map((id) => call('Files.write', { path: 'a.csv', content: { id }, ifExists: 'append' })));
  expect(read('files/Files/a.csv').trim().split('\n').sort()).toEqual(['1', '2', '3', 'id']);
});

test.each([{}, { 'files/Files/a.csv': '' }])(
  'rounds whose fields differ in order follow one header in %j',
  async (files) => {
    const { call, read } = setUp(files);
    const rows = [
      { a: 'a', b: 'b' },
      { b: 'b', a: 'a' },
    ];
    await Promise.all(rows.map((content) => call('Files.write', { path: 'a.csv', content, ifExists: 'append' })));
    expect(read('files/Files/a.csv')).toMatch(/^(a,b\n){3}$|^(b,a\n){3}$/);
  },
);

test.each([
  [{ path: 'a.csv', content: ['one', 'two'] }, /rows with named fields, but item 1 is "one"/],
  [{ path: 'a.txt', content: [{ a: 1 }] }, /End the path in \.csv/],
  [{ path: 'a.json', content: [], ifExists: 'append' }, /\.jsonl/],
  [{ path: 'a.txt', content: null }, /content is required/],
  [{ path: 'a.txt', content: 'x', ifExists: 'skip' }, /ifExists should be one of/],
])('the write %j is a fault that names the step, and writes nothing', async (input, reason) => {
  const { call } = setUp();
  await expect(call('Files.write', input)).rejects.toMatchObject(fault('Input.Invalid', reason));
  expect(await call('Files.list', {})).toEqual([]);
});

test('a listing is in order, and a wildcard goes from its folder', async () => {
  const { call } = setUp(
    Object.fromEntries(['b.csv', 'a.CSV', 'c.txt', 'old/d.csv'].map((name) => [`files/Partner/in/${name}`, 'xy'])),
  );
  const paths = async (input) => (await call('Partner.list', input)).map((file) => file.path);
  expect(await paths({ dir: '/in', match: '*.csv' })).toEqual(['in/a.CSV', 'in/b.csv']);
  expect(await paths({ match: 'in/**/*.csv' })).toEqual(['in/a.CSV', 'in/b.csv', 'in/old/d.csv']);
  expect(await call('Partner.list', { dir: 'in/old' })).toEqual([
    { name: 'd.csv', path: 'in/old/d.csv', size: 2, modified: expect.stringMatching(/^\d{4}-.*Z$/) },
  ]);
});

test('a file is copied between connections, moved into a folder and deleted', async () => {
  const { call, read } = setUp({ 'files/Partner/in/a.csv': 'x' });
  expect(await call('Partner.copy', { path: 'in/a.csv', toConnection: 'Files', toPath: 'got/' })).toEqual({
    path: 'got/a.csv',
  });
  expect(await call('Partner.move', { from: 'in/a.csv', to: 'done/' })).toEqual({ path: 'done/a.csv' });
  await call('Partner.delete', { path: 'done/a.csv' });
  expect(read('files/Files/got/a.csv')).toBe('x');
  expect(await call('Partner.list', { match: '**' })).toEqual([]);
});

test('downloads of one path from two connections stay apart, and private to their run', async () => {
  const { call } = setUp({ 'files/Partner/a': 'theirs', 'files/Files/a': 'ours' });
  const staged = [await call('Partner.download', { path: 'a' }), await call('Files.download', { path: 'a' })];
  expect(await Promise.all(staged.map((file) => call('Stage.read', file)))).toEqual([
    { content: 'theirs' },
    { content: 'ours' },
  ]);
  await expect(call('Stage.read', staged[0], { runId: 'r2' })).rejects.toMatchObject({ code: 'File.NotFound' });
});

test('a copy that runs out of time leaves nothing', async () => {
  const { call, data } = setUp({ 'files/Partner/big': '' });
  fs.truncateSync(path.join(data, 'files/Partner/big'), 50 * 1024 ** 3);
  await call('Partner.$check', {});
  const copy = call('Partner.copy', { path: 'big', toConnection: 'Files' }, { timeoutSeconds: 0.2 });
  await expect(copy).rejects.toMatchObject({ code: 'Timeout' });
  expect(fs.readdirSync(path.join(data, 'files/Files'))).toEqual([]);
});
