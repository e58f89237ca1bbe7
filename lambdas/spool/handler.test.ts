import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { filesPlatform, invoke } from '#test/support/files.ts';
import { createHandler } from './handler.ts';

const QTY = [{ name: 'qty', column: 'qty', type: { kind: 'integer' } }];

function setUp(files, yaml = 'kind: connection\nname: Files\ntype: files') {
  const inConnection = Object.entries(files).map(([name, content]) => [`files/Files/${name}`, content]);
  const { platform, data, read } = filesPlatform(yaml, { files: Object.fromEntries(inConnection) });
  const handler = createHandler(platform);
  async function spool(source, batch?) {
    const result = await invoke(handler, { source: { connection: 'Files', ...source }, batch });
    const items = read(result.key)
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line).item);
    expect(result).toMatchObject({ items: items.length, key: expect.stringMatching(/^stage\/r1\//) });
    return items;
  }
  return { spool, data };
}

test('each row is an item, with its declared fields converted', async () => {
  const { spool } = setUp({ 'a.csv': 'Bin;Qty\r\n0042;007\r\nx\r\n' });
  expect(await spool({ path: 'a.csv', fields: QTY })).toEqual([
    { Bin: '0042', qty: 7 },
    { Bin: 'x', qty: null },
  ]);
});

test('a run that release 0.2 started still has its fields converted', async () => {
  const { spool } = setUp({ 'a.csv': 'qty,price\n007,1.255\n' });
  const fields = { qty: { type: 'integer' }, price: { type: 'decimal', precision: 6, scale: 2 } };
  expect(await spool({ path: 'a.csv', fields })).toEqual([{ qty: 7, price: 1.26 }]);
});

test('batches run through all the files of a wildcard, and the last may be short', async () => {
  const { spool } = setUp({ 'in/b.jsonl': '4\n5\n', 'in/a.json': '[1, 2, 3]' });
  expect(await spool({ path: 'in/*' }, 2)).toEqual([[1, 2], [3, 4], [5]]);
  expect(await spool({ path: 'in/b.jsonl' }, 1)).toEqual([[4], [5]]);
});

test('a file with no rows gives no items, and no file is a fault', async () => {
  const { spool } = setUp({ 'a.csv': 'id\n' });
  expect(await spool({ path: 'a.csv' }, 10)).toEqual([]);
  for (const missing of ['b.csv', 'b*.csv'])
    await expect(spool({ path: missing })).rejects.toMatchObject({ code: 'File.NotFound' });
});

test('a batch that a state cannot hold is a fault that names batch', async () => {
  const { spool } = setUp({ 'a.csv': `note\n${`${'é'.repeat(1000)}\n`.repeat(300)}` });
  await expect(spool({ path: 'a.csv' }, 200)).rejects.toMatchObject({
    code: 'Data.TooLarge',
    reason: expect.stringMatching(/Rows 1 to 128 .*"batch"/),
  });
  expect(await spool({ path: 'a.csv' }, 100)).toHaveLength(3);
});

test('a bad last row fails the whole, and leaves nothing in the stage', async () => {
  const { spool, data } = setUp({ 'a.csv': `qty\n${'1\n'.repeat(20_000)}many` });
  await expect(spool({ path: 'a.csv', fields: QTY })).rejects.toMatchObject({
    code: 'Data.Invalid',
    step: 'Step',
    reason: expect.stringContaining('Files: "a.csv", line 20002'),
  });
  expect(fs.readdirSync(path.join(data, 'stage/r1'))).toEqual([]);
});

test('the rows of a query are items too, and a fault leaves the database free', async () => {
  const { spool } = setUp({}, 'kind: connection\nname: Db\ntype: database\nembedded: true');
  const sql = "select n, repeat('x', :length::int) as note from generate_series(1, 3) n";
  await expect(spool({ connection: 'Db', sql, params: { length: 300_000 } })).rejects.toMatchObject({
    code: 'Data.TooLarge',
  });
  await expect(spool({ connection: 'Db', table: 'nothing' })).rejects.toMatchObject({
    reason: expect.stringMatching(/^Db: .*nothing/),
  });
  expect(await spool({ connection: 'Db', sql, params: { length: 1 } }, 2)).toEqual([
    [
      { n: 1, note: 'x' },
      { n: 2, note: 'x' },
    ],
    [{ n: 3, note: 'x' }],
  ]);
});
