import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';

const past = () => new Date(Date.now() - 5000);
const future = () => new Date(Date.now() + 3_600_000);
const newKey = (sort = 'item') => ({ partition: randomUUID(), sort });

const RACERS = 12;
const race = (write) => Promise.all(Array.from({ length: RACERS }, (_, index) => write(index)));

export function tableContract(open) {
  test.each([[{ a: [1, null, 'é📦\u0000'], b: '' }], [''], ['12'], [0.1], [null], [false]])(
    'gives back %j',
    async (value) => {
      const [table, key] = [open(), newKey('größe #1')];
      expect(await table.get(key)).toBeUndefined();
      await table.put(key, value);
      expect(await table.get(key)).toEqual({ value, version: 1 });
      await table.delete(key);
      expect(await table.get(key)).toBeUndefined();
    },
  );

  test('writes only at the version that is named', async () => {
    const [table, key] = [open(), newKey()];
    expect(await table.put(key, 'a', { ifVersion: 1 })).toBe(false);
    expect(await table.put(key, 'b', { ifVersion: 0 })).toBe(true);
    expect(await table.put(key, 'c', { ifVersion: 0 })).toBe(false);
    expect(await table.put(key, 'd')).toBe(true);
    expect(await table.put(key, 'e', { ifVersion: 1 })).toBe(false);
    expect(await table.put(key, 'f', { ifVersion: 2 })).toBe(true);
    expect(await table.get(key)).toEqual({ value: 'f', version: 3 });
  });

  test('lets one of several writers win', async () => {
    const [table, key] = [open(), newKey()];
    const won = await race((index) => table.put(key, index, { ifVersion: 0 }));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect((await table.get(key)).value).toBe(won.indexOf(true));
  });

  test('gives every adder a count of its own, and counts on from a number that was put', async () => {
    const [table, key] = [open(), newKey()];
    expect(new Set(await race(() => table.add(key, 2))).size).toBe(RACERS);
    expect((await table.get(key)).value).toBe(2 * RACERS);
    await table.put(key, 100);
    expect(await table.add(key, 1)).toBe(101);
  });

  test('takes an expired item for absent', async () => {
    const [table, key] = [open(), newKey()];
    await table.put(key, 5, { expiresAt: past() });
    expect([await table.get(key), await table.query(key.partition)]).toEqual([undefined, []]);
    expect(await table.put(key, 6, { ifVersion: 1 })).toBe(false);
    expect(await table.put(key, 7, { ifVersion: 0, expiresAt: past() })).toBe(true);
    expect(await table.add(key, 1, { expiresAt: future() })).toBe(1);
  });

  test('holds a value of 300 KB, and refuses one that DynamoDB would', async () => {
    const [table, key] = [open(), newKey()];
    await table.put(key, 'x'.repeat(300 * 1024));
    await expect(table.put(key, 'é'.repeat(200 * 1024))).rejects.toMatchObject({ name: 'Data.TooLarge' });
    expect((await table.get(key)).value).toHaveLength(300 * 1024);
  });

  test('queries a partition by prefix, in order, past one page', async () => {
    const [table, { partition }] = [open(), newKey()];
    for (const sort of ['b#4', 'b#2', 'a', 'b#1', 'c', 'b#3'])
      await table.put({ partition, sort }, sort.repeat(100_000));
    expect((await table.query(partition, 'b#')).map(({ sort }) => sort)).toEqual(['b#1', 'b#2', 'b#3', 'b#4']);
    expect(await table.query(partition)).toHaveLength(6);
    await table.put({ partition, sort: 'b#0' }, 0, { expiresAt: past() });
    expect((await table.query(partition, 'b#', 2)).map(({ sort }) => sort)).toEqual(['b#1', 'b#2']);
  });

  test('lists by status and name, highest first, within a range', async () => {
    const [table, id] = [open(), randomUUID()];
    const put = (n, listed) => table.put({ partition: `${id}${n}`, sort: 'run' }, n, { listed });
    for (let n = 1; n <= 9; n++) await put(n, { name: n % 3 ? 'A' : 'B', status: n % 2 ? 'ODD' : 'EVEN' });
    await put(1, { name: 'A', status: 'EVEN' });
    await put(7, undefined);
    const list = (query) => table.list({ statuses: ['ODD', 'EVEN'], from: id, before: `${id}~`, limit: 20, ...query });
    expect(await list({})).toEqual([9, 8, 6, 5, 4, 3, 2, 1]);
    expect(await list({ limit: 3 })).toEqual([9, 8, 6]);
    expect(await list({ statuses: ['ODD'] })).toEqual([9, 5, 3]);
    expect(await list({ name: 'B' })).toEqual([9, 6, 3]);
    expect(await list({ from: `${id}3`, before: `${id}6` })).toEqual([5, 4, 3]);
    expect(await list({ from: `${id}6`, before: `${id}3` })).toEqual([]);
  });

  test('watches an item until it is as wanted, or time is up', async () => {
    const [table, key] = [open(), newKey()];
    const watching = table.watch(key, (value) => value === 'done', 60_000);
    await table.put(key, 'going');
    expect(await table.watch(key, (value) => value === 'done', 30)).toBeUndefined();
    await table.put(key, 'done');
    expect(await watching).toEqual({ value: 'done', version: 2 });
  });
}
