import { Readable } from 'node:stream';
import { beforeEach, describe, expect, test } from 'vitest';

const [WINTER, SUMMER] = ['2027-01-05T00:30:00+01:00', '2027-07-05T00:30:00+02:00'];
const [FIRST_PASS, SECOND_PASS] = ['2027-10-31T02:30:00+02:00', '2027-10-31T02:30:00+01:00'];
const MOMENTS = [WINTER, SUMMER, FIRST_PASS, SECOND_PASS];
const wall = (moment) => moment.slice(0, 19);
const seconds = (moment) => Date.parse(moment) / 1000;

/** The rows that mysql_tzinfo_to_sql writes for Berlin, from 1996 to 2037. */
function zoneTables() {
  const lastSunday = (year, month) => Date.UTC(year, month, 31 - new Date(Date.UTC(year, month, 31)).getUTCDay(), 1);
  const years = Array.from({ length: 42 }, (_, index) => 1996 + index);
  const changes = years.map((year) => `(1, ${lastSunday(year, 2) / 1000}, 1), (1, ${lastSunday(year, 9) / 1000}, 0)`);
  return `insert into mysql.time_zone values (1, 'N'); insert into mysql.time_zone_name values ('Europe/Berlin', 1);
    insert into mysql.time_zone_transition_type values (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST');
    insert into mysql.time_zone_transition values ${changes}`;
}

/** What is particular to MySQL and MariaDB. `another` makes a new connection to the server, on Berlin's time. */
export function mysqlContract(current, another) {
  let db: ReturnType<typeof another>;
  const stored = async () =>
    (await db.query('select unix_timestamp(at) as at from changes order by id')).map(({ at }) => at);
  const fill = () => db.call('insert', { table: 'changes', rows: MOMENTS.map((at, id) => ({ id, at })) });

  function connected(prepare = async () => {}) {
    beforeEach(async () => {
      await prepare();
      db = another();
      await db.execute(`drop table if exists changes, visits; drop view if exists days;
        drop procedure if exists note; drop procedure if exists stamp;
        create table changes (id integer primary key, at timestamp null, due datetime, day date, note text,
          made datetime default current_timestamp);
        create table visits (id integer, at datetime);
        create procedure note(n integer, moment timestamp, out back timestamp)
          begin insert into changes (id, at) values (n, moment); set back = moment; end`);
      await db.execute('create procedure stamp(t datetime) insert into changes (id, at) values (0, t)');
    });
  }

  function onAnyServer() {
    test.each([
      'insert into changes (id, `AT`) values (:id, :at)',
      'insert into shop.changes values (:id, :at, null, null, null, now())',
      'insert changes set id = :id, at = :at',
      'insert into changes (id) values (:id); update changes c set c.at = :at where id = :id',
      'insert into changes (id, at) values (:id, now()), (:id, :at) on duplicate key update at = :at',
    ])('"%s" stores the moment that it is given, however that is written', async (sql) => {
      const given = [...MOMENTS, wall(WINTER), wall(SUMMER), '2027-07-04T22:30:00Z', '2027-07-05'];
      for (const [id, at] of given.entries()) await db.execute(sql, { id, at });
      const meant = [...MOMENTS, WINTER, SUMMER, SUMMER, '2027-07-05T00:00:00+02:00'];
      expect(await stored()).toEqual(meant.map(seconds));
    });

    test('one statement has both seasons and the present right, and leaves other columns as they are given', async () => {
      const sql = `insert into changes (id, at, due, day, note)
        values (1, :winter, :summer, :day, :text), (2, :summer, :winter, :day, :text), (3, now(), now(), null, null)`;
      await db.execute(sql, { winter: wall(WINTER), summer: wall(SUMMER), day: '2027-07-05', text: SUMMER });
      const [first, second, third] = await db.query('select at, due, day, note, made from changes order by id');
      expect([first, second]).toMatchObject([
        { at: WINTER, due: wall(SUMMER), day: '2027-07-05', note: SUMMER },
        { at: SUMMER, due: wall(WINTER), day: '2027-07-05', note: SUMMER },
      ]);
      expect([third.due, third.made]).toEqual([wall(third.at), wall(third.at)]);
      expect(Math.abs(Date.parse(third.at) - Date.now())).toBeLessThan(600_000);
    });

    test('a TIMESTAMP is loaded, read and found exactly, also in the hour that comes twice', async () => {
      await fill();
      expect(await stored()).toEqual(MOMENTS.map(seconds));
      for (const [id, at] of MOMENTS.entries()) {
        await db.call('upsert', { table: 'changes', keys: ['at'], rows: [{ at, id, note: 'seen' }] });
        expect(await db.call('query', { table: 'changes', params: { at } })).toMatchObject([{ id, at, note: 'seen' }]);
        const sql = 'select * from changes where at >= :at and (at <= :at or at is null)';
        expect(await db.query(sql, { at })).toMatchObject([{ id, at }]);
      }
      const wrapped = 'select * from (select id, at as changed from changes) q where changed >= :at or changed is null';
      expect(await db.query(wrapped, { at: SECOND_PASS })).toEqual([{ id: 3, changed: SECOND_PASS }]);
      const range = { from: wall(WINTER), to: wall(SUMMER) };
      const latest = 'select max(at) as latest, count(at) as n from changes where at between :from and :to';
      expect(await db.query(latest, range)).toEqual([{ latest: SUMMER, n: 2 }]);
    });

    test("a mapping's rows go in and out on the project's clock", async () => {
      const rows = await db.session(async (session) => {
        await session.begin();
        const csv = Readable.from([`1,${wall(WINTER)}\n2,${wall(SUMMER)}\n`]);
        await session.load({ table: 'changes', mode: 'upsert', columns: ['id', 'at'] }, csv);
        await session.commit();
        return Readable.from((await session.read({ sql: 'select at from changes order by id' })).batches).toArray();
      });
      expect(rows.flat(2)).toEqual([WINTER, SUMMER]);
      expect(await stored()).toEqual([WINTER, SUMMER].map(seconds));
    });

    test('a zone that the SQL sets itself holds for its step alone', async () => {
      await db.execute("set time_zone = '+00:00'; insert into changes (id, at) values (1, :at)", { at: wall(SUMMER) });
      await db.execute('insert into changes (id, at) values (2, :at)', { at: wall(SUMMER) });
      expect(await stored()).toEqual([seconds(`${wall(SUMMER)}Z`), seconds(SUMMER)]);
    });
  }

  /** Each needs the calendar of another season. */
  const STORING = [
    (at) => db.execute('insert into changes (id, at) values (0, cast(:at as datetime))', { at }),
    (at) =>
      db.execute('insert into changes (id, at) values (0, :at)', { at: at.replaceAll('-', '/').replace('T', ' ') }),
    (at) =>
      db.execute('insert into visits values (0, :at); insert into changes (id, at) select id, at from visits', { at }),
    (at) => db.execute('call stamp(:at)', { at }),
    (at) => db.execute('call note(0, :at, @back)', { at }),
    (at) => db.call('procedure', { name: 'stamp', args: [at] }),
  ];
  const READING = [
    ["select replace(hour(at), '0', 'x') = 'x' as n from changes where id < 2 union all select 1", [1, 1, 1]],
    ['select day(coalesce(due, at, now())) as n from changes where id < 2', [5, 5]],
    ['select day(x) as n from (select at as x from changes where id < 2) q', [5, 5]],
    ['select day(x) as n from (select id, max(at) x from changes where id < 2 group by id) q', [5, 5]],
    [
      'select at as n from changes where id < 2 union all select now() from changes where false',
      [WINTER, SUMMER].map(wall),
    ],
    ['select id as n from changes where id < 2 and at = case when id < 9 then at end', [0, 1]],
    [
      `select hour(from_unixtime(${seconds(WINTER)})) as n union all select hour(from_unixtime(${seconds(SUMMER)}))`,
      [0, 0],
    ],
  ];
  const read = (sql) => db.query(sql, { winter: wall(WINTER), summer: wall(SUMMER) });

  describe('without time zone tables', () => {
    connected();
    onAnyServer();

    test('what could be an hour off is a fault that names the way out', async () => {
      const fault = {
        code: 'Database.Failed',
        reason: expect.stringMatching(/Europe\/Berlin.*mysql_tzinfo_to_sql.*UTC/),
      };
      for (const store of STORING) await expect(store(wall(SUMMER)), String(store)).rejects.toMatchObject(fault);
      for (const [sql] of READING) await expect(read(sql), sql).rejects.toMatchObject(fault);
      expect(await stored()).toEqual([]);
      await db.execute('create view days as select id, hour(at) as n from changes');
      await db.execute(
        'create trigger copying before insert on visits for each row set new.at = (select max(at) from changes)',
      );
      await expect(db.call('query', { table: 'days' })).rejects.toMatchObject(fault);
      await expect(db.call('insert', { table: 'visits', rows: [{ id: 1 }] })).rejects.toMatchObject(fault);
      await expect(db.execute('insert into visits (id) values (1)')).rejects.toMatchObject(fault);
    });

    test('views, triggers and functions that calculate with no TIMESTAMP need no tables', async () => {
      await db.execute('create view days as select id, hour(at) as n from visits');
      await db.execute('create trigger copying before insert on visits for each row set new.id = month(new.at)');
      await db.call('insert', { table: 'visits', rows: [{ at: wall(SUMMER) }] });
      expect(await db.query('select * from days where n < hour(now()) + 1')).toEqual([{ id: 7, n: 0 }]);
      await db.execute('create or replace view days as select id, at from changes');
      await fill();
      expect(await db.query('select at from days order by id')).toEqual(MOMENTS.map((at) => ({ at })));
    });
  });

  describe('with time zone tables', () => {
    let loaded: Promise<unknown>;
    connected(() => (loaded ??= current().execute(zoneTables())));
    onAnyServer();

    test('a time that is written in the SQL is on the same clock', async () => {
      await db.execute(
        `insert into changes (id, at, note) values (0, '${wall(WINTER)}', '${wall(WINTER)}'), (1, "${wall(SUMMER)}", '')`,
      );
      const sql = `select at, note from changes where at in ('${wall(SUMMER)}', '${wall(WINTER)}') and at > ifnull(:since, '2026-07-01')`;
      expect(await db.query(sql, { since: null })).toEqual([
        { at: WINTER, note: wall(WINTER) },
        { at: SUMMER, note: '' },
      ]);
    });

    test('a procedure takes and gives a TIMESTAMP', async () => {
      for (const [n, moment] of [WINTER, SUMMER].entries()) {
        expect(await db.call('procedure', { name: 'note', args: { n, moment } })).toMatchObject({ back: moment });
      }
      expect(await stored()).toEqual([WINTER, SUMMER].map(seconds));
    });

    test.each([WINTER, SUMMER])('DATE and DATETIME take %s beside a TIMESTAMP, even one of their name', async (at) => {
      const params = { at: wall(at), day: at.slice(0, 10) };
      await db.execute('insert into visits values (1, :at); insert into changes (id) values (1)', params);
      await db.execute('update changes set at = now(), due = :at, day = :day', params);
      const sql = `select v.at, month(c.due) as month from changes c left join visits v on v.id = c.id
        where v.at = :at and date(due) = :day and day = :day and c.at > now() - interval 1 day order by c.at desc`;
      expect(await db.query(sql, params)).toEqual([{ at: wall(at), month: Number(at.slice(5, 7)) }]);
    });

    test.each([
      ['select hour(at) as n from changes where id < 2', [0, 0]],
      ["select id as n from changes where date(at) in ('2027-01-05', '2027-07-05')", [0, 1]],
      ['select id n from changes c where c.at >= :day and c.at < date_add(:day, interval 1 day)', [1]],
      ["select id n from changes where at >= curdate() - interval 100 year and at like '2027-07-05%'", [1]],
      ['select day(at) n from changes where id < 2 group by day(at)', [5]],
      ['select id as n from changes where (id, at) in ((0, :winter), (1, :summer))', [0, 1]],
      ['select id as n from changes where (id, at) in (select id, max(at) from changes group by id)', [0, 1, 2, 3]],
      ['select id as n from changes where at = coalesce(due, :summer) and at < :summer + interval 1 hour', [1]],
      ['select coalesce(due, at) as n from changes order by id', MOMENTS.map(wall)],
      ['select day(case when id = 1 then at end) n from changes where id < 2', [null, 5]],
      ['select count(at) as n from changes union all select 1', [4, 1]],
    ])('"%s" goes by the calendar of the project', async (sql, expected) => {
      await fill();
      const rows = await db.query(sql, { winter: wall(WINTER), summer: wall(SUMMER), day: '2027-07-05' });
      expect(rows).toEqual(expected.map((n) => ({ n })));
    });

    test('rows are changed and deleted by the calendar, and a column keeps the name that the SQL gives it', async () => {
      await fill();
      await db.execute('update changes set day = date(at); delete from changes where hour(at) = 2');
      expect(await db.query('select day, hour(at), at from changes order by id')).toEqual([
        { day: '2027-01-05', 'hour(at)': 0, at: WINTER },
        { day: '2027-07-05', 'hour(at)': 0, at: SUMMER },
      ]);
    });

    test.each([WINTER, SUMMER])('any way of storing %s is right', async (at) => {
      for (const store of STORING) {
        await store(wall(at));
        expect(await stored(), String(store)).toEqual([seconds(at)]);
        await db.execute('delete from changes; delete from visits');
      }
    });

    test("calendar functions, views and triggers are on the project's clock", async () => {
      await db.execute('create trigger copying before insert on changes for each row set new.due = new.at');
      await db.execute('create view days as select at, hour(at) as n from changes where id < 2');
      for (const [id, at] of MOMENTS.entries()) await db.call('insert', { table: 'changes', rows: [{ id, at }] });
      for (const [sql, expected] of [...READING, ['select n from days', [0, 0]]]) {
        expect(await read(sql), sql).toEqual(expected.map((n) => ({ n })));
      }
      expect(await db.query('select due from changes where id < 2')).toEqual([
        { due: wall(WINTER) },
        { due: wall(SUMMER) },
      ]);
    });

    test('an upsert keeps both occurrences of the repeated hour', async () => {
      await db.call('insert', { table: 'changes', rows: [{ id: 3 }] });
      await db.call('upsert', { table: 'changes', rows: MOMENTS.map((at, id) => ({ id, at })) });
      expect(await stored()).toEqual(MOMENTS.map(seconds));
    });

    test('a trigger is given both occurrences of the repeated hour', async () => {
      await db.execute('create trigger copying before insert on changes for each row set new.due = new.at');
      await fill();
      expect(await stored()).toEqual(MOMENTS.map(seconds));
      expect(await db.query('select due from changes order by id')).toEqual(MOMENTS.map((at) => ({ due: wall(at) })));
    });

    test('SQL that needs the calendar does not guess which occurrence of the repeated hour is meant', async () => {
      await fill();
      const fault = { reason: expect.stringContaining('hour that occurs twice') };
      await expect(db.query('select at from changes where year(at) = 2027')).rejects.toMatchObject(fault);
      const sql = 'select id from changes where at > :at - interval 1 minute';
      await expect(db.query(sql, { at: SECOND_PASS })).rejects.toMatchObject(fault);
    });
  });

  test('a zero date is NULL, and the other odd values are read and written as they are', async () => {
    const db = current();
    const types =
      'day date, at datetime(6), stamp timestamp null, span time(1), bits bit(12), small float, n integer, word varchar(3)';
    await db.execute(`drop table if exists odd; create table odd (${types});
      insert into odd values ('0000-00-00', '0000-00-00', '0000-00-00', '-838:59:58.5', 2049, 1234567, 1, 'a'),
        ('2027-00-00', '2027-01-00 10:00:00', null, '100:00:00', 0, 0.1, 2, 'b')`);
    const rows = [
      { day: null, at: null, stamp: null, span: '-838:59:58.5', bits: '0801', small: 1234567, n: 1, word: 'a' },
      {
        day: '2027-00-00',
        at: '2027-01-00T10:00:00',
        stamp: null,
        span: '100:00:00',
        bits: '0000',
        small: 0.1,
        n: 2,
        word: 'b',
      },
    ];
    expect(await db.query('select * from odd')).toEqual(rows);
    await db.execute('delete from odd');
    await db.call('insert', { table: 'odd', rows });
    expect(await db.call('query', { table: 'odd' })).toEqual(rows);
    for (const row of [{ n: 2.5 }, { bits: 10 }, { word: 'four' }, { n: '12 kg' }, { day: '2027-02-30' }])
      await expect(db.call('insert', { table: 'odd', rows: [row] }), JSON.stringify(row)).rejects.toBeDefined();
  });

  test('JSON, unsigned numbers and a LIMIT are bound as they are', async () => {
    const db = current();
    await db.execute(
      'drop table if exists docs; create table docs (id integer primary key, doc json, big bigint unsigned)',
    );
    const row = { id: 1, doc: { name: 'Köln 😀', tags: [1, null] }, big: '18446744073709551615' };
    await db.call('insert', { table: 'docs', rows: [{ id: 1, doc: [] }] });
    await db.call('upsert', { table: 'docs', rows: [row] });
    await db.execute('insert into docs values (2, :doc, :big)', row);
    const rows = await db.call('query', { table: 'docs' });
    // MariaDB's JSON is a name for text.
    const parsed = rows.map(({ doc, ...rest }) => ({ ...rest, doc: typeof doc === 'string' ? JSON.parse(doc) : doc }));
    expect(parsed).toEqual([row, { ...row, id: 2 }]);
    expect(await db.query('select id from docs order by id limit :n offset :skip', { n: 1, skip: 1 })).toEqual([
      { id: 2 },
    ]);
  });
}
