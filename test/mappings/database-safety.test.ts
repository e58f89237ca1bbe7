import { beforeAll, describe, expect, test } from 'vitest';
import { preview } from '#mappings/task/preview.ts';
import { PASSWORD } from '../support/database-server.ts';
import { mappingOf, taskProject, WRITE } from '../support/mapping.ts';
import { mariadbMissing, startMariadb } from '../support/mariadb.ts';
import { postgresMissing, startPostgres } from '../support/postgres.ts';
import { upstream } from '../support/service.ts';

const reading = (sql, more = '') => `read: { connection: Db, sql: ${JSON.stringify(sql)}, ${more} }`;
const FAIL = `derive: { bad: "ABORT('no')" }`;

async function previewOf(project) {
  const plan = project.platform.plans.m;
  const after = { step: plan.mapping.steps.length - 1 };
  return preview(project.platform, { plan, after, given: {}, limit: 5, sample: 1000 });
}

/** Gives the function that makes a project on the server, where the table `q` has the ids 1 and 2. */
function onServer(start, setup) {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  let prepared: Promise<unknown>;
  beforeAll(async () => {
    server = await start();
    return server.stop;
  });
  return async (steps, settings = '') => {
    const database = `{ kind: connection, name: Db, type: database, url: "${server.url}", user: tester, password: { secret: db } }`;
    const platform = { secrets: { read: async () => PASSWORD } };
    const definitions = `{ kind: project, name: p, timezone: Europe/Berlin }\n---\n${database}\n---\n${mappingOf(steps, settings)}`;
    const project = await taskProject(definitions, {}, { platform });
    const call = (action, sql) =>
      project.host.invoke('database', { runId: 'r', step: 's', connection: 'Db', action, with: { sql } });
    const execute = (sql) => call('execute', sql);
    const query = (sql) => call('query', sql);
    prepared ??= execute(`create table q (id integer); ${setup}`);
    await prepared;
    await execute('delete from q; insert into q values (1), (2)');
    return {
      ...project,
      execute,
      query,
      ids: async () => (await query('select id from q order by id')).map(({ id }) => id),
    };
  };
}

function onAnyServer(project, writers) {
  test.each([...writers, 'drop table q'])('a preview of "%s" changes nothing, and says why', async (sql) => {
    const p = await project([reading(sql), WRITE]);
    await expect(previewOf(p)).rejects.toThrow(/cannot be previewed, since its SQL would change the database/);
    expect(await p.ids()).toEqual([1, 2]);
  });

  test('a preview says that an incremental read skips rows, and does not move its watermark', async () => {
    const p = await project(['read: { connection: Db, table: q, incremental: id }', WRITE]);
    const expected = { count: 2, skipped: [expect.stringContaining('it is incremental')] };
    expect([await previewOf(p), await previewOf(p)]).toMatchObject([expected, expected]);
  });

  test("a preview runs neither a lookup's SQL that writes, nor any before and after", async () => {
    const lookup = (keys) => `lookup: { connection: Db, ${keys}, on: [id] }`;
    const writing = await project([reading('select id from q'), lookup(`sql: "${writers[0]}"`), WRITE]);
    await expect(previewOf(writing)).rejects.toThrow(/cannot be previewed/);
    const p = await project([
      reading('select id from q', 'after: delete from q'),
      lookup('table: q, before: truncate table q'),
      'write: { connection: Db, table: made, create: true }',
    ]);
    expect(await previewOf(p)).toMatchObject({
      count: 2,
      skipped: [expect.stringContaining('"after" was not run'), expect.stringContaining('"before" was not run')],
    });
    expect(await p.ids()).toEqual([1, 2]);
    await expect(p.query('select * from made')).rejects.toThrow();
  });

  test.each(writers.slice(0, 2))('"%s" takes effect only with its task', async (sql) => {
    const failing = await project([reading(sql), FAIL, WRITE]);
    expect(await failing.fail()).toContain('no');
    expect(await failing.ids()).toEqual([1, 2]);
    const p = await project([reading(sql), WRITE]);
    await p.succeed();
    expect(await p.ids()).toEqual([]);
  });

  test('the parts of a task do not each take the rows and keep only their share', async () => {
    const p = await project([reading(writers[0]), WRITE], 'partition: { by: id, concurrency: 2 }');
    expect((await p.run('m')).fault.reason).toContain('cannot be partitioned');
    expect(await p.ids()).toEqual([1, 2]);
  });

  test('a TRUNCATE is undone with its task', async () => {
    const write = 'write: { connection: Db, table: q, before: truncate table q }';
    const p = await project(['read: { rows: 1 }', 'derive: { id: 7 }', write, FAIL, WRITE]);
    await p.fail();
    expect(await p.ids()).toEqual([1, 2]);
  });

  test('{$$Name} is a table or a column, and never a piece of SQL', async () => {
    const sql =
      'select t.{$$Column}, (select max({$$Column}) + 1 from q{$$None}) as next from {$$Table} t where id > :Least';
    const parameters = 'parameters: { Table: text, Column: text, None: text, Least: { type: integer, default: 1 } }';
    const p = await project([reading(sql), WRITE], parameters);
    await p.succeed('m', { Table: 'Q', Column: 'ID' });
    expect(p.lines()).toEqual(['id,next', '2,3']);
    for (const given of [
      { Table: '(select 5 as id)' },
      { Table: 'q; delete from q; --' },
      { Column: '1+1' },
      { Column: 'id,t.id' },
    ])
      expect(await p.fail('m', { Table: 'q', Column: 'id', ...given })).toContain('is neither a table');
  });
}

describe.skipIf(postgresMissing)('PostgreSQL', () => {
  const project = onServer(
    startPostgres,
    "create sequence s; create function take() returns int language sql as 'delete from q; select 1'",
  );
  onAnyServer(project, ['delete from q returning id', 'select take() as id', "select nextval('s')"]);

  test('a query that begins to write only after many rows gives each row once', async () => {
    const p = await project([
      reading('select case when n = 1200 then take() end from generate_series(1, 1200) n'),
      WRITE,
    ]);
    expect((await p.succeed()).SourceRows).toBe(1200);
    expect(await p.ids()).toEqual([]);
  });

  test.each([
    "'infinity'::timestamptz",
    "'-infinity'::timestamp",
    "'infinity'::date",
    "'0044-03-15 BC'::date",
    "'0044-03-15 12:00 BC'::timestamp",
    "'NaN'::numeric",
    "'Infinity'::numeric",
    `0.${'3'.repeat(40)}`,
  ])('%s fails its row, and is copied if it is declared as text', async (value) => {
    const sql = `select ${value} as v`;
    expect(await (await project([reading(sql), WRITE])).fail()).toMatch(/row 1: v: "/);
    const p = await project([reading(sql, 'fields: { v: text }'), 'write: { connection: Files, path: out.jsonl }']);
    await p.succeed();
    const [{ v }] = await p.query(sql);
    expect(JSON.parse(p.text('out.jsonl'))).toEqual({ v });
    expect(await p.query(`select ${value} = '${v}' as same`)).toEqual([{ same: true }]);
  });

  test.each(['NaN', 'Infinity', '-Infinity'])('the double %s is copied', async (v) => {
    const p = await project([reading(`select '${v}'::float8 as v`), 'write: { connection: Files, path: out.jsonl }']);
    await p.succeed();
    expect(JSON.parse(p.text('out.jsonl'))).toEqual({ v });
  });

  test.each([
    ["'24:00:00'::time"],
    ["'12:00+05'::timetz"],
    ["'-1234.56'::money"],
    [`array['a,b', null, '"']`],
    ["'-1 year +2 days -00:00:03.5'::interval"],
    ["B'0101'"],
    ['1.00000000000000000000000001'],
    ['123456789012345678901234567890.5'],
    [`0.${'3'.repeat(40)}`, 'fields: { v: text }'],
    ["'9999-12-31 23:59:59.999999Z'::timestamptz"],
    ["'0001-01-01 00:00Z'::timestamptz"],
    ["'1850-01-01 00:00Z'::timestamptz"],
    ["'2027-03-28 02:30'::timestamp"],
  ])('%s is copied exactly', async (value, keys = '') => {
    const p = await project([reading(`select ${value} as v`, keys), 'write: { connection: Db, table: copy }']);
    await p.execute(`drop table if exists copy; create table copy as select ${value} as v where false`);
    await p.succeed();
    expect(await p.query(`select v = ${value} as same from copy`)).toEqual([{ same: true }]);
  });
});

describe.skipIf(mariadbMissing)('MariaDB', () => {
  const project = onServer(
    startMariadb,
    'create sequence s; create function take() returns int begin delete from q; return 1; end',
  );
  onAnyServer(project, ['delete from q returning id', 'select take() as id', 'select nextval(s)', 'truncate q']);

  test('DDL does not commit the rows of a task, nor end its transaction', async () => {
    const writing = (keys) => [
      'read: { rows: 1 }',
      'derive: { id: 7 }',
      `write: { connection: Db, table: q, ${keys} }`,
    ];
    const late = await project(writing('after: create table later (id integer)'));
    expect(await late.fail()).toContain('would commit what the task has changed');
    expect(await late.ids()).toEqual([1, 2]);
    const early = await project([...writing('before: create table earlier (id integer)'), FAIL, WRITE]);
    await early.fail();
    expect(await early.ids()).toEqual([1, 2]);
  });
});

test('a preview calls no action that may change something', async () => {
  const service = await upstream(() => ({ json: { id: 1 } }));
  const project = (steps) =>
    taskProject(`kind: connector
name: Queue
actions: { Take: { request: { method: DELETE, path: /next }, output: { id: = $response.body.id } } }
---
{ kind: connection, name: Api, type: service, connector: Queue, baseUrl: "${service.url}" }
---
${mappingOf([...steps, WRITE])}`);
  await expect(previewOf(await project(['read: { call: Api.Take }']))).rejects.toThrow(/Api.Take may change/);
  const { skipped } = await previewOf(await project(['read: { rows: 1 }', 'lookup: { call: Api.Take }']));
  expect(skipped).toEqual([expect.stringContaining('was not called')]);
  expect(service.requests).toEqual([]);
});
