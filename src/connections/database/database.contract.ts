import { Readable } from 'node:stream';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { databaseUnderTest } from '#test/support/database.ts';

/** The contract tests for every database. `current` returns it, and `sql` has the dialect-specific statements. */
export function databaseContract(current, sql) {
  let db: ReturnType<typeof databaseUnderTest>;
  const items = () => db.query('select id, name, qty from items order by id');
  const failure = (promise) =>
    promise.then(
      (value) => ({ succeeded: value }),
      (fault) => fault,
    );

  beforeEach(async () => {
    db = current();
    await db.execute(`drop table if exists items;
      create table items (id integer primary key, name varchar(20), qty integer default 1 not null)`);
  });

  describe('values', () => {
    test('a parameter is one value, and empty text is not NULL', async () => {
      const params = { a: 'nuts, bolts', b: '', c: null, d: "'; drop table items; -- ? \\ :a" };
      expect(await db.query('select :a as a, :b as b, :c as c, :D as d', params)).toEqual([params]);
      expect(await db.query('select :n + 1 as n, :half * 3 as x', { n: 1, half: 0.5 })).toEqual([{ n: 2, x: 1.5 }]);
    });

    test('a colon in a string or a comment is no parameter', async () => {
      expect(await db.query("select ':a' as a /* :b ' */, :c as c -- :d\n;", { c: 'c' })).toEqual([
        { a: ':a', c: 'c' },
      ]);
    });

    test('a parameter can be optional, or a list', async () => {
      await db.call('insert', { table: 'items', rows: [{ id: 1, name: '7' }, { id: 2, name: 'b' }, { id: 3 }] });
      const ids = async (where, params) =>
        (await db.query(`select id from items where ${where} order by id`, params)).map(({ id }) => id);
      expect(await ids(':name is null or name = :name', { name: null })).toEqual([1, 2, 3]);
      expect(await ids(':name is null or name = :name', { name: 7 })).toEqual([1]);
      expect(await ids('name = :name', { name: 0 })).toEqual([]);
      expect(await ids('id in (:ids)', { ids: [1, 3] })).toEqual([1, 3]);
      expect(await ids('id in (:ids)', { ids: [] })).toEqual([]);
    });

    test.each(['America/Denver', 'Pacific/Kiritimati'])('all types arrive as they are where TZ is %s', async (zone) => {
      vi.stubEnv('TZ', zone);
      onTestFinished(() => vi.unstubAllEnvs());
      await db.execute(`drop table if exists kinds; create table kinds (id integer primary key, day date, at ${sql.datetime},
        moment ${sql.moment}, clock time, big bigint, price decimal(12,2), vast decimal(30,10), ratio ${sql.float},
        flag ${sql.boolean}, note text, bytes ${sql.binary})`);
      const full = {
        ...{
          id: 1,
          day: '2027-02-01',
          at: '2027-02-01T00:15:00',
          moment: '2027-07-01T12:00:00.5+02:00',
          clock: '23:59:01',
        },
        ...{ big: '9007199254740993', price: 0.1, vast: '12345678901234567890.0123456789', ratio: 0.1 },
        ...{ flag: true, note: 'Köln 😀 "a", \\N\r\n\\.\n', bytes: '00ff' },
      };
      const empty = Object.fromEntries(Object.keys(full).map((name) => [name, null]));
      // Denver's clocks skip this hour.
      const rows = [full, { ...empty, id: 2, at: '2027-03-14T02:30:00.123456', flag: false, note: '' }];
      await db.call('insert', { table: 'kinds', rows });
      expect(await db.call('query', { table: 'kinds' })).toEqual(rows);
      expect(await db.query('select * from kinds where day = :day and at = :at and big = :big', full)).toEqual([full]);
    });

    test("a moment is written and read on the project's clock", async () => {
      await db.execute(`drop table if exists times; create table times (at ${sql.datetime}, moment ${sql.moment})`);
      await db.call('insert', {
        table: 'times',
        rows: [{ at: '2027-07-01T10:00:00Z', moment: '2027-07-01T12:00:00' }],
      });
      expect(await db.call('query', { table: 'times' })).toEqual([
        { at: '2027-07-01T12:00:00', moment: '2027-07-01T12:00:00+02:00' },
      ]);
      const read = await db.session(async (session) => drain(await session.read({ table: 'times' })));
      expect(read).toEqual([['2027-07-01T12:00:00', '2027-07-01T12:00:00+02:00']]);
    });
  });

  describe('queries', () => {
    test('names match in any letter case, and are never SQL', async () => {
      const table = 'Odd; Table';
      await db.session(async (session) => {
        await session.execute(`drop table if exists ${session.quote(table)}`);
        await session.createTable(
          table,
          [
            { name: 'Order "No`?', type: 'integer' },
            { name: 'select', type: 'text' },
          ],
          [],
        );
      });
      await db.call('insert', { table: 'odd; table', rows: [{ 'ORDER "NO`?': 1, SELECT: 'a' }, { select: 'b' }] });
      expect(await db.call('query', { table: 'ODD; TABLE', params: { Select: 'a' } })).toEqual([
        { 'Order "No`?': 1, select: 'a' },
      ]);
    });

    test.each([
      ['query', { table: 'items; drop table items' }, 'Database.Failed', /^Db\.query: There is no table/],
      ['query', { sql: 'select nothing from items' }, 'Database.Failed', /^Db\.query: .*nothing/],
      ['query', { sql: 'select 1 as a, 2 as a' }, 'Database.Failed', /two columns called "a"/],
      ['query', { sql: 'select 1; select 2' }, 'Input.Invalid', /one statement/],
      ['query', { sql: 'select :a' }, 'Input.Invalid', /no value for :a/],
      ['insert', { table: 'items', rows: [{ idd: 1 }] }, 'Database.Failed', /no column "idd". It has id, name, qty/],
      ['insert', { table: 'items', rows: 'id,name' }, 'Input.Invalid', /should be an object/],
      ['upsert', { table: 'items', rows: [{ name: 'a' }] }, 'Input.Invalid', /Row 1 has no value for the key "id"/],
      ['procedure', { name: 'absent' }, 'Database.Failed', /no procedure or function "absent"/],
    ])(
      '%s with %j is a fault that names the cause, and the connection goes on',
      async (action, given, code, reason) => {
        expect(await failure(db.call(action, given))).toMatchObject({ code, reason: expect.stringMatching(reason) });
        expect(await items()).toEqual([]);
      },
    );

    test('a result too large for a run is refused without being loaded', async () => {
      expect(await failure(db.query(sql.endless))).toMatchObject({ code: 'Data.TooLarge' });
      expect(await items()).toEqual([]);
    });

    test('a statement that outlasts its step is stopped, and changes nothing', async () => {
      const slow = db.call('execute', { sql: `insert into items (id) values (1); ${sql.sleep}` }, 0.3);
      expect(await failure(slow)).toMatchObject({ code: 'Timeout' });
      // Were it still running, it would hold this key.
      await db.call('insert', { table: 'items', rows: [{ id: 1, name: 'later' }] }, 20);
      expect(await items()).toEqual([{ id: 1, name: 'later', qty: 1 }]);
    });
  });

  describe('writes', () => {
    test.each([
      [{ id: 1 }, 'Database.Constraint', /Db\.insert: /],
      [{ id: 'abc' }, 'Database.Failed', /Row 2501: .*(id.*abc|abc.*id)/],
      [{ id: 0, name: 'far longer than twenty letters' }, 'Database.Failed', /Row 2501: .*name/],
    ])('a batch that ends in %j leaves no row', async (bad, code, reason) => {
      const rows = [...Array.from({ length: 2500 }, (_, index) => ({ id: index + 1 })), bad];
      expect(await failure(db.call('insert', { table: 'items', rows }))).toMatchObject({
        code,
        reason: expect.stringMatching(reason),
      });
      expect(await items()).toEqual([]);
    });

    test('several statements take effect together or not at all', async () => {
      const twice = 'insert into items (id) values (:a); insert into items (id) values (:b)';
      expect(await failure(db.execute(twice, { a: 1, b: 1 }))).toMatchObject({ code: 'Database.Constraint' });
      expect(await db.execute(twice, { a: 1, b: 2 })).toEqual({ count: 2 });
    });

    test("an upsert changes only the fields that a row has, and a key's last row wins", async () => {
      await db.call('insert', { table: 'items', rows: [{ id: 1, name: 'old', qty: 5 }] });
      const rows = [
        { id: 1, name: 'new' },
        { id: 2, name: 'first' },
        { id: 2, name: 'last' },
        { ID: 3, qty: 9 },
      ];
      expect(await db.call('upsert', { table: 'items', rows })).toEqual({ count: 4 });
      await db.call('upsert', { table: 'items', keys: ['NAME'], rows: [{ name: 'last', id: 4 }] });
      expect(await items()).toEqual([
        { id: 1, name: 'new', qty: 5 },
        { id: 3, name: null, qty: 9 },
        { id: 4, name: 'last', qty: 1 },
      ]);
    });

    test('no rows is no fault', async () => {
      expect(await db.call('insert', { table: 'items', rows: [] })).toEqual({ count: 0 });
    });

    test('transactions at the same time keep to themselves', async () => {
      const batches = Array.from({ length: 12 }, (_, n) => [
        { id: n, name: `n${n}` },
        { id: n % 2 ? n : n + 100, qty: 2 },
      ]);
      const echoes = batches.map((_, n) => db.query('select :n as n', { n }));
      await Promise.allSettled(batches.map((rows) => db.call('insert', { table: 'items', rows })));
      expect((await Promise.all(echoes)).map(([{ n }]) => n)).toEqual(batches.map((_, n) => n));
      expect((await items()).map(({ id }) => id)).toEqual([0, 2, 4, 6, 8, 10, 100, 102, 104, 106, 108, 110]);
    });

    test('a transaction that a statement leaves open reaches no other step', async () => {
      await db.execute('begin');
      await db.execute('insert into items (id) values (1)');
      await failure(db.query('select nothing'));
      expect(await items()).toHaveLength(1);
    });
  });

  describe('procedures', () => {
    beforeEach(async () => {
      for (const statement of sql.routines) await db.execute(statement);
    });

    test('a function gives its value', async () => {
      expect(await db.call('procedure', { name: 'GREET', args: { WHO: "O'Neil" } })).toEqual({
        Return_Value: "Hello O'Neil",
      });
      expect(await db.call('procedure', { name: 'greet', args: ['Ada'] })).toEqual({ Return_Value: 'Hello Ada' });
    });

    test('a procedure gives its OUT arguments, with their types', async () => {
      const result = await db.call('procedure', { name: 'restock', args: { total: 1.5, item: 7 } });
      expect(result).toEqual({ Return_Value: null, due: '2027-02-01T00:15:00', total: 3 });
      expect(await items()).toMatchObject([{ id: 7 }]);
      const columns = await db.session((session) => session.describeProcedure('restock', ['item']));
      expect(columns.map(({ name, type }) => `${name} ${type}`)).toEqual([
        'Return_Value text',
        'due datetime',
        'total decimal',
      ]);
    });

    test('wrong arguments are told what it takes', async () => {
      const fault = await failure(db.call('procedure', { name: 'greet', args: { whom: 'Ada' } }));
      expect(fault).toMatchObject({
        code: 'Input.Invalid',
        reason: expect.stringMatching(/greet takes \(who \w+.*given \(whom\)/),
      });
    });
  });

  describe('sessions', () => {
    const load = (session, mode, columns, csv) => session.load({ table: 'ITEMS', mode, columns }, Readable.from([csv]));

    test('each mode of a load writes its rows, all in one transaction', async () => {
      const counts = await db.session(async (session) => {
        await session.begin();
        const done = [
          await load(session, 'insert', ['id'], '9\n'),
          await session.execute(session.emptying(await session.describe('items'))),
          await load(session, 'insert', ['id', 'name'], '1,\n2,""\n3,"a,b"\n'),
          await load(session, 'upsert', ['id', 'qty'], '3,30\n4,40\n'),
          await load(session, 'update', ['qty', 'id'], '20,2\n50,5\n'),
          await load(session, 'delete', ['id', 'qty'], '4,\n6,\n'),
        ];
        await session.commit();
        await session.begin();
        await session.execute(session.emptying(await session.describe('items')));
        return done;
      });
      expect(counts.map((count) => count.changed ?? count)).toEqual([1, 1, 3, 2, 1, 1]);
      expect(await items()).toEqual([
        { id: 1, name: null, qty: 1 },
        { id: 2, name: '', qty: 20 },
        { id: 3, name: 'a,b', qty: 30 },
      ]);
    });

    test('a load whose source breaks leaves nothing', async () => {
      async function* broken() {
        yield '1\n2\n';
        throw new Error('The disk is gone');
      }
      const fault = await failure(
        db.session(async (session) => {
          await session.begin();
          await session.load({ table: 'items', mode: 'insert', columns: ['id'] }, Readable.from(broken()));
        }),
      );
      expect(fault.reason).toContain('The disk is gone');
      expect(await items()).toEqual([]);
    });

    test('a read comes in batches, and can be left inside a transaction', async () => {
      await db.session(async (session) => {
        await session.begin();
        await load(session, 'insert', ['id'], Array.from({ length: 5000 }, (_, id) => `${id}\n`).join(''));
        for await (const batch of (await session.read({ sql: sql.endless })).batches) {
          expect(batch.length).toBeLessThan(50_000);
          break;
        }
        expect(await drain(await session.read({ table: 'items' }))).toHaveLength(5000);
        await session.commit();
      });
      expect(await db.query('select count(*) as n from items')).toEqual([{ n: 5000 }]);
    });

    test('columns are known without rows, and a table can be made from them', async () => {
      await db.execute('drop table if exists copied');
      await db.session(async (session) => {
        const rows = await session.read({ sql: 'select id, name, cast(qty as decimal(9,2)) as price from items' });
        expect(await drain(rows)).toEqual([]);
        await session.createTable('copied', rows.columns, ['NAME', 'id']);
        expect(await session.tables()).toContain('copied');
        expect(await session.describe('absent')).toBeUndefined();
        expect(await session.describe('Copied')).toMatchObject({
          name: 'copied',
          keys: ['name', 'id'],
          columns: [
            { name: 'id', type: 'integer', precision: 10, nullable: false },
            { name: 'name', type: 'text' },
            { name: 'price', type: 'decimal', precision: 9, scale: 2, nullable: true },
          ],
        });
      });
    });
  });
}

async function drain({ batches }) {
  const rows = [];
  for await (const batch of batches) rows.push(...batch);
  return rows;
}

export const POSTGRES_SQL = {
  ...{ datetime: 'timestamp', moment: 'timestamptz', float: 'real', boolean: 'boolean', binary: 'bytea' },
  endless: 'select generate_series(1, 2000000000) as n',
  sleep: 'select pg_sleep(100)',
  routines: [
    "create or replace function greet(who text) returns text language sql as $$ select 'Hello ' || who; $$",
    `create or replace procedure restock(item integer, out due timestamp, inout total numeric) language plpgsql as $$
      begin insert into items (id) values (item); due := '2027-02-01 00:15'; total := total * 2; end $$`,
  ],
};

export const MYSQL_SQL = {
  ...{ datetime: 'datetime(6)', moment: 'timestamp(6) null', float: 'float', boolean: 'bit(1)', binary: 'blob' },
  // A hash join would give its first row only at its end.
  endless: `with d as (select 0 as n union select 1 union select 2 union select 3 union select 4 union select 5)
    select /*+ NO_BNL() */ a.n from ${[...'abcdefghijkl'].map((name) => `d ${name}`)}`,
  sleep: 'select sleep(100)',
  routines: [
    'drop function if exists greet; drop procedure if exists restock',
    "create function greet(who text) returns text return concat('Hello ', who)",
    `create procedure restock(item integer, out due datetime, inout total decimal(9,2))
      begin insert into items (id) values (item); select 'noise'; set due = '2027-02-01 00:15', total = total * 2; end`,
  ],
};
