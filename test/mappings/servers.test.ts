import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PASSWORD } from '../support/database-server.ts';
import { mappingOf, taskProject } from '../support/mapping.ts';
import { mariadbMissing, startMariadb } from '../support/mariadb.ts';
import { postgresMissing, startPostgres } from '../support/postgres.ts';

describe.skipIf(postgresMissing || mariadbMissing)('across PostgreSQL, MariaDB and SFTP', () => {
  let servers = [];
  beforeAll(async () => {
    servers = await Promise.all([startPostgres(), startMariadb()]);
  });
  afterAll(() => Promise.all(servers.map(({ stop }) => stop())));

  async function project(definitions) {
    const databases = ['Pg', 'My'].map(
      (name, index) =>
        `kind: connection\nname: ${name}\ntype: database\nurl: ${servers[index].url}\nuser: ${servers[index].user}\npassword: { secret: db }\n---\n`,
    );
    const sftp =
      'kind: connection\nname: Drop\ntype: sftp\nhost: 127.0.0.1\nuser: u\npassword: { secret: db }\nstandIn: true\n---\n';
    const made = await taskProject(
      databases.join('') + sftp + definitions,
      {},
      { platform: { secrets: { read: async () => PASSWORD } } },
    );
    const call = (connection, action, input) =>
      made.host.invoke(connection === 'Drop' ? 'files' : 'database', {
        runId: 'r',
        step: 's',
        connection,
        action,
        with: input,
      });
    return {
      ...made,
      call,
      column: async (connection, sql) =>
        (await call(connection, 'query', { sql })).map((row) => Object.values(row).join(' ')),
    };
  }

  test('a failure in the last target rolls back both databases, and publishes no file', async () => {
    const steps = [
      'read: { connection: Drop, path: "in/*.csv" }',
      'write: { connection: Drop, path: out/a.csv }',
      'write: { connection: Pg, table: words }',
      'write: { connection: My, table: words }',
    ];
    const p = await project(mappingOf(steps));
    await p.call('Pg', 'execute', { sql: 'create table words (word text)' });
    await p.call('My', 'execute', { sql: 'create table words (word varchar(9) unique)' });
    await p.call('Drop', 'write', { path: 'in/a.csv', content: 'word\n\\.\nKöln\nKöln\n' });
    const both = () =>
      Promise.all(['Pg', 'My'].map((name) => p.column(name, 'select word from words order by length(word)')));
    expect(await p.fail()).toContain('Duplicate entry');
    expect([await both(), await p.call('Drop', 'list', { dir: 'out' })]).toEqual([[[], []], []]);

    await p.call('Drop', 'write', { path: 'in/a.csv', content: 'word\n\\.\nKöln\n', ifExists: 'replace' });
    await p.succeed();
    expect(await both()).toEqual([
      ['\\.', 'Köln'],
      ['\\.', 'Köln'],
    ]);
    expect(await p.call('Drop', 'read', { path: 'out/a.csv' })).toEqual({ content: 'word\n\\.\nKöln\n' });
  });

  test('an instant in the repeated hour is copied, joined and looked up across dialects', async () => {
    const copy =
      '{ kind: task, name: drs, type: DRS, source: { connection: Pg }, target: { connection: My }, tables: shifts, incremental: at }';
    const steps = [
      'read: { connection: My, sql: "select id, at from shifts where at > :Since" }',
      'lookup: { connection: Pg, sql: "select at, id as same from shifts", on: [at] }',
      'derive: { mark: "SETMAXVARIABLE($$Since, at)" }',
      'write: { connection: Pg, table: seen, create: true, exclude: [mark] }',
    ];
    const state = 'state: { Since: { type: datetime, default: 2000-01-01T00:00:00 } }';
    const p = await project(
      `{ kind: project, name: p, timezone: Europe/London }\n---\n${copy}\n---\n${mappingOf(steps, state)}`,
    );
    await p.call('Pg', 'execute', { sql: 'create table shifts (id integer primary key, at timestamptz)' });
    for (const [id, time] of ['00:10', '00:50', '01:10', '01:50'].entries()) {
      await p.call('Pg', 'execute', { sql: `insert into shifts values (${id}, '2026-10-25 ${time}Z')` });
      await p.succeed('drs');
      expect((await p.succeed()).SourceRows).toBe(1);
    }
    const pairs = await p.column('Pg', 'select id, same from seen join shifts using (id, at) order by id');
    expect(pairs).toEqual(['0 0', '1 1', '2 2', '3 3']);
  });

  test("MySQL's zero date is NULL, a partly zero one is a reject, and long numbers keep their digits", async () => {
    const steps = ['read: { connection: My, table: odd }', 'write: { connection: Files, path: out.csv }'];
    const p = await project(mappingOf(steps, 'rejects: { connection: Files, path: rejects.csv, max: 1 }'));
    const row = `18446744073709551615, -838:59:59, 0.${'1'.repeat(30)}`;
    await p.call('My', 'execute', {
      sql: `create table odd (day date, at datetime, big bigint unsigned, span time, wide decimal(65, 30));
        insert into odd values ('0000-00-00', 0, '${row.replaceAll(', ', "', '")}'), ('2027-00-00', null, 1, null, 1)`,
    });
    expect((await p.succeed()).ErrorRows).toBe(1);
    expect(p.lines()[1].replace("'", '')).toBe(`,,${row.replaceAll(' ', '')}`);
  });

  test('DRS makes a table in another dialect, and keeps it up to date', async () => {
    const p = await project(
      'kind: task\nname: m\ntype: DRS\nsource: { connection: Pg }\ntarget: { connection: My }\ntables: orders\nincremental: changed\n',
    );
    await p.call('Pg', 'execute', {
      sql: "create table orders (code text primary key, total numeric(20,2), paid boolean, changed timestamp); insert into orders values ('a', 123456789012345678.91, true, '2027-01-01 10:00:00.123456'), ('b', 2, null, '2027-01-02')",
    });
    await p.succeed();
    await p.call('Pg', 'execute', { sql: "update orders set total = 5, changed = '2027-01-03' where code = 'b'" });
    expect((await p.succeed()).SourceRows).toBe(1);
    expect(await p.column('My', 'select code, total, changed from orders order by code')).toEqual([
      'a 123456789012345678.91 2027-01-01T10:00:00.123456',
      'b 5 2027-01-03T00:00:00',
    ]);
  });
});
