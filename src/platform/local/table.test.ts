import path from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '#test/support/cli.ts';
import { tableContract } from '../table.contract.ts';
import { LocalTable } from './table.ts';

function open(file = ':memory:') {
  const table = new LocalTable(file);
  onTestFinished(() => table.close());
  return table;
}

const key = { partition: 'p', sort: 's' };

tableContract(open);

test('a watcher is woken by a write, with no timer', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const table = open();
  const watching = table.watch(key, Boolean, 60_000);
  await table.put(key, true);
  expect((await watching).value).toBe(true);
});

test('two holders of one file see and exclude each other', async () => {
  const file = path.join(scratchFolder(), 'table.db');
  const [one, two] = [open(file), open(file)];
  const watching = two.watch(key, Boolean, 60_000);
  expect(await one.put(key, 'one', { ifVersion: 0 })).toBe(true);
  expect((await watching).value).toBe('one');
  expect(await two.put(key, 'two', { ifVersion: 0 })).toBe(false);
});

test('a write is committed before it resolves, however many come at once, and keeps its place', async () => {
  const file = path.join(scratchFolder(), 'table.db');
  const [own, other] = [open(file), open(file)];
  const seen = Array.from({ length: 2000 }, async (_, n) => {
    await own.put({ partition: 'many', sort: `${n}` }, n, { unsynced: true });
    return (await other.get({ partition: 'many', sort: `${n}` }))?.value;
  });
  expect(await Promise.all(seen)).toEqual(seen.map((_, n) => n));
  await Promise.all([own.put(key, 1), own.delete(key), own.put(key, 2)]);
  expect((await other.get(key)).value).toBe(2);
});

test('a write that the database refuses fails its writer', async () => {
  const file = path.join(scratchFolder(), 'table.db');
  const table = open(file);
  const db = new Database(file);
  db.exec("CREATE TRIGGER refuse BEFORE INSERT ON items BEGIN SELECT RAISE(ABORT, 'no room'); END");
  db.close();
  await expect(table.put(key, 1, { unsynced: true })).rejects.toThrow('no room');
});

test('a commit is synced to the disk unless all its writes say otherwise', async () => {
  const file = path.join(scratchFolder(), 'table.db');
  const table = open(file);
  const db = new Database(file);
  db.exec(`CREATE TRIGGER note AFTER INSERT ON items BEGIN
    UPDATE items SET value = (SELECT synchronous FROM pragma_synchronous) WHERE rowid = new.rowid; END`);
  db.close();
  const [NORMAL, FULL] = [1, 2];
  const put = (sort, options) => table.put({ partition: 'p', sort }, 0, options);
  await put('a');
  await put('b', { unsynced: true });
  await Promise.all([put('c', { unsynced: true }), put('d', { ifVersion: 0 })]);
  expect((await table.query('p')).map(({ value }) => value)).toEqual([FULL, NORMAL, FULL, FULL]);
});

test('a sweep deletes all that has expired, and nothing else', async () => {
  const file = path.join(scratchFolder(), 'table.db');
  const table = open(file);
  const expiresAt = new Date(0);
  await Promise.all(
    Array.from({ length: 2500 }, (_, n) => table.put({ partition: `${n}`, sort: 's' }, n, { expiresAt })),
  );
  await table.put(key, 'stays');
  await table.sweep();
  const db = new Database(file);
  expect(db.prepare('SELECT partition FROM items').all()).toEqual([{ partition: 'p' }]);
  db.close();
});
