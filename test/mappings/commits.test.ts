import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { LocalTable } from '#platform/local/table.ts';
import { digest } from '#runs/idempotency.ts';
import { newRunId } from '#runs/run-id.ts';
import { readVariables } from '#runs/task-variables.ts';
import { scratchFolder } from '../support/cli.ts';
import { crashes, resumed } from '../support/crash.ts';
import { PASSWORD } from '../support/database-server.ts';
import { mappingOf, READ, taskProject, WRITE } from '../support/mapping.ts';
import { mariadbMissing, startMariadb } from '../support/mariadb.ts';
import { postgresMissing, startPostgres } from '../support/postgres.ts';
import { exportOf, extension, link, mapping, session, source, target, workflow } from '../support/powercenter.ts';
import { upstream } from '../support/service.ts';

const append = (name) => `write: { connection: Files, path: ${name}, ifExists: append, fields: [id] }`;
const DELTA = [
  'read: { connection: Files, path: in.csv, fields: { id: integer } }',
  'filter: id > $$Since',
  'derive: { mark: "SETMAXVARIABLE($$Since, id)" }',
];
const STATE = 'state: { Since: { type: integer, default: 0 } }';
const ROWS = { 'in.csv': 'id\n1\n2\n' };

async function crashing(definitions, files = ROWS) {
  const crash = crashes();
  const replace = { invoke: crash.invoke, platform: { secrets: { read: async () => PASSWORD } } };
  return { ...(await taskProject(definitions, files, replace)), arm: crash.arm };
}

describe.skipIf(postgresMissing || mariadbMissing)('a commit to databases', () => {
  const servers = {};
  beforeAll(async () => {
    [servers.Pg, servers.My] = await Promise.all([startPostgres(), startMariadb()]);
  });
  afterAll(() => Promise.all(Object.values(servers).map(({ stop }) => stop())));

  async function project(steps, settings = '') {
    const connections = Object.entries(servers).map(
      ([name, { url, user }]) =>
        `{ kind: connection, name: ${name}, type: database, url: "${url}", user: ${user}, password: { secret: db } }\n---\n`,
    );
    const made = await crashing(connections.join('') + mappingOf(steps, settings));
    const call = (connection, action, sql) =>
      made.host.invoke('database', { runId: 'r', step: 's', connection, action, with: { sql } });
    for (const name of ['Pg', 'My']) await call(name, 'execute', 'drop table if exists t; create table t (id int)');
    const ids = async (name) => (await call(name, 'query', 'select id from t order by id')).map(({ id }) => id);
    return { ...made, ids, execute: (name, sql) => call(name, 'execute', sql) };
  }
  const insert = (name) => `write: { connection: ${name}, table: t, fields: [id] }`;

  test('that is killed before its watermark is saved is finished by the next run', async () => {
    const p = await project([...DELTA, insert('Pg')], STATE);
    p.arm({ at: /commit/, after: true, kill: true });
    expect((await p.run('m')).status).toBe('FAILED');
    p.put({ 'in.csv': 'id\n1\n2\n3\n' });
    expect(await p.succeed()).toMatchObject({ TaskStatus: 'Success', TargetRows: 1 });
    expect(await p.ids('Pg')).toEqual([1, 2, 3]);
  });

  test('whose append hits a full disk is not made again by a resume', async () => {
    const p = await project([READ, insert('Pg'), append('log.csv')]);
    p.arm({ at: /move/ });
    const failed = await p.run('m');
    expect(failed.fault.reason).toContain('The disk is full. Done by then: the commit to "Pg".');
    p.put({ 'in.csv': 'id\n7\n' });
    expect((await resumed(p, failed)).output).toMatchObject({ TargetRows: 4 });
    const written = (await p.reports(failed.runId)).map(({ status, steps }) => [
      status,
      steps.slice(1).map(({ rows }) => rows),
    ]);
    expect(written).toEqual([
      ['Failed', [2, 0]],
      ['Success', [2, 2]],
    ]);
    expect([await p.ids('Pg'), p.lines('log.csv'), p.files()]).toEqual([
      [1, 2],
      ['id', '1', '2'],
      ['in.csv', 'log.csv'],
    ]);
  });

  test('gives the second database the rows that the first got, though the source has changed', async () => {
    const p = await project([
      READ,
      insert('Pg'),
      `write: { connection: My, table: t, after: "insert into t values (0)" }`,
    ]);
    p.arm({ at: /commit/, after: true, kill: true });
    const failed = await p.run('m');
    p.put({ 'in.csv': 'id\n7\n' });
    expect((await resumed(p, failed)).status).toBe('SUCCESS');
    expect([await p.ids('Pg'), await p.ids('My')]).toEqual([
      [1, 2],
      [0, 1, 2],
    ]);
  });

  test.each([
    ['select n as id from (select 1 as n) one', 'SUCCESS', [0]],
    ['select take() as id', 'FAILED', []],
  ])(
    'makes up for a second database on which it has run "%s" only if that changes nothing',
    async (sql, status, ids) => {
      const p = await project([
        READ,
        insert('My'),
        `read: { connection: Pg, before: "insert into t values (0)", sql: "${sql}" }`,
        append('log.csv'),
      ]);
      await p.execute(
        'Pg',
        `create or replace function take() returns int language sql as 'delete from t returning id'`,
      );
      p.arm({ at: /commit/, count: 2, kill: true });
      const run = await resumed(p, await p.run('m'));
      expect([run.status, await p.ids('Pg')]).toEqual([status, ids]);
      if (run.fault) expect(run.fault.reason).toContain('a query among them changes rows');
    },
  );

  test('that it has seen succeed is not asked about when the next action fails', async () => {
    const p = await project([READ, insert('My'), append('log.csv')]);
    p.arm({ at: /put progress unit/, count: 3 });
    const failed = await p.run('m');
    expect(failed.fault.reason).toContain('Done by then: the commit to "My".');
    expect((await resumed(p, failed)).status).toBe('SUCCESS');
    expect([await p.ids('My'), p.lines('log.csv')]).toEqual([
      [1, 2],
      ['id', '1', '2'],
    ]);
  });

  test('does not quote a value that the mapping masks', async () => {
    const write = 'write: { connection: Pg, table: t, after: "select 1" }';
    const p = await project([READ, write, 'mask: { id: key }', WRITE]);
    await p.execute('Pg', 'alter table t add unique (id) deferrable initially deferred; insert into t values (4711)');
    p.put({ 'in.csv': 'id\n4711\n' });
    expect(await p.fail()).toBe(
      'The task m failed: The database refused the commit. The reason is not shown, since it may hold a value that is masked.',
    );
  });

  test('commits none if a deferred constraint of a later one fails', async () => {
    const p = await project([READ, insert('My'), insert('Pg')]);
    await p.execute('Pg', 'alter table t add unique (id) deferrable initially deferred; insert into t values (2)');
    expect(await p.fail()).toContain('duplicate key');
    expect(await p.ids('My')).toEqual([]);
  });

  test.each([
    [true, 'skip'],
    [false, 'repeat'],
  ])('that MariaDB cannot be asked about (made: %s) is left to the user of the next run', async (after, choice) => {
    const p = await project([...DELTA, insert('My')], STATE);
    p.arm({ at: /commit/, after, kill: true });
    const { runId } = await p.run('m');
    const next = await p.run('m');
    expect(next.fault.code).toBe('Outcome.Unknown');
    expect(next.fault.reason).toContain(`Run ${runId} was cut off during the commit to "My"`);
    await expect(resumed(p, next)).rejects.toThrow('--skip');
    expect((await resumed(p, next, choice)).status).toBe('SUCCESS');
    await p.succeed();
    expect(await p.ids('My')).toEqual([1, 2]);
  });

  test('of an upsert is repeated without a question', async () => {
    const p = await project([READ, 'write: { connection: My, table: t, mode: upsert, keys: [id] }']);
    p.arm({ at: /commit/, after: true, kill: true });
    await p.run('m');
    await p.succeed();
    expect(await p.ids('My')).toEqual([1, 2]);
  });
});

describe('a commit of files that has stopped halfway', () => {
  async function stopped(files = {}) {
    const p = await crashing(mappingOf([READ, append('a.csv'), append('b.csv')]), { ...ROWS, ...files });
    p.arm({ at: /move b/, kill: true });
    return { p, failed: await p.run('m') };
  }

  test.each([
    ['skip', ['id', '1', '2']],
    ['repeat', ['id', '1', '2', '1', '2']],
  ])(
    'is finished by the next run, which has no watermark and so asks whether to %s its own rows',
    async (choice, lines) => {
      const { p } = await stopped();
      const next = await p.run('m');
      expect([next.fault.code, p.lines('b.csv')]).toEqual(['Outcome.Unknown', ['id', '1', '2']]);
      expect((await resumed(p, next, choice)).status).toBe('SUCCESS');
      expect([p.lines('a.csv'), p.lines('b.csv')]).toEqual([lines, lines]);
    },
  );

  test('gives a file that was begun meanwhile no second header', async () => {
    const { p, failed } = await stopped();
    p.put({ 'b.csv': 'id\n9\n' });
    await resumed(p, failed);
    expect(p.lines('b.csv')).toEqual(['id', '9', '1', '2']);
  });

  test('asks about a file that was collected meanwhile, and gives the new one its header', async () => {
    const { p, failed } = await stopped({ 'b.csv': 'id\n9\n' });
    fs.rmSync(path.join(p.root, 'b.csv'));
    const asking = await resumed(p, failed);
    expect(asking.fault.reason).toContain('the append to "b.csv"');
    await resumed(p, asking, 'repeat');
    expect(p.lines('b.csv')).toEqual(['id', '1', '2']);
  });

  test('finds its rows among those that others have appended', async () => {
    const { p, failed } = await stopped({ 'b.csv': 'id\n9\n' });
    p.put({ 'b.csv': 'id\n9\n8\n1\n2\n7\n' });
    expect((await resumed(p, failed)).status).toBe('SUCCESS');
    expect([p.text('b.csv'), p.files()]).toEqual(['id\n9\n8\n1\n2\n7\n', ['a.csv', 'b.csv', 'in.csv']]);
  });

  test('does not take a hidden file that someone has removed for published', async () => {
    const p = await crashing(mappingOf([READ, append('a.csv'), append('b.csv')]));
    p.arm({ at: /move b/ });
    const failed = await p.run('m');
    for (const name of p.files().filter((each) => each.startsWith('.'))) fs.rmSync(path.join(p.root, name));
    expect((await resumed(p, failed)).fault.reason).toContain('which is gone');
  });
});

describe('the next run after a commit that has stopped halfway', () => {
  test('knows its parameters again, whoever gives them, and has stored nothing of a secret one', async () => {
    const parameters = 'parameters: { Size: { type: integer, default: 5 }, Pin: { type: text, secret: true } }';
    const flow = '---\n{ kind: taskflow, name: Flow, steps: [{ runTask: m, with: { Pin: "1234" } }] }';
    const p = await crashing(mappingOf([READ, append('a.csv'), append('b.csv')], parameters) + flow);
    p.arm({ at: /move b/ });
    await p.run('Flow');
    const [{ value }] = await p.platform.table.query('unfinished#m');
    expect(value.given).toBe(digest({}));
    expect((await p.run('m', { Pin: '9999' })).fault.code).toBe('Outcome.Unknown');
    expect((await p.run('m', { Size: 6 })).status).toBe('SUCCESS');
  });

  test('does not overwrite the file that it has just published, though its parameters differ', async () => {
    const steps = [...DELTA, append('a.csv'), 'write: { connection: Files, path: out.csv, fields: [id] }'];
    const p = await crashing(mappingOf(steps, `${STATE}\nparameters: { Night: integer }`));
    p.arm({ at: /move out/ });
    await p.run('m', { Night: 1 });
    await p.succeed('m', { Night: 2 });
    expect(p.lines()).toEqual(['id', '1', '2']);
  });
});

test('runs without a record, as Express runs are, ask nothing about each other when they append at once', async () => {
  const p = await taskProject(mappingOf([READ, append('a.csv'), append('b.csv')]), ROWS);
  const run = () => p.host.invoke('run-task', { runId: newRunId(), step: 's', task: 'm', with: {} });
  const { delete: remove } = LocalTable.prototype;
  const waiting = [run];
  // The second run starts when the first has committed, and has yet to record that it is finished.
  const spy = vi.spyOn(LocalTable.prototype, 'delete').mockImplementation(async function (key, ...rest) {
    if (key.partition === 'unfinished#m') await waiting.pop()?.();
    return remove.call(this, key, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  await run();
  expect(p.lines('b.csv')).toHaveLength(5);
});

test('the next run of a workflow asks before it repeats a session that appended', async () => {
  const copy = mapping('m', [source('in', ['X']), target('out', ['X']), link('SQ_in', 'out', 'X')]);
  const appending = (name, after) =>
    session(name, 'm', after, [
      extension('in', 'File Reader', { 'Source filename': name }),
      extension('out', 'File Writer', { 'Output filename': name, 'Append if Exists': 'YES' }),
    ]);
  const xml = exportOf(
    copy,
    workflow('wf', appending('a', { Start: '' }), appending('b', { a: '$a.Status = SUCCEEDED' })),
  );
  const main = 'kind: task\nname: pcs\ntype: PCS\nexport: wf.xml';
  const p = await taskProject({ 'main.yaml': main, 'wf.xml': xml }, { 'SrcFiles/a': 'one\n' });
  const failed = await resumed(p, await p.run('pcs'));
  expect(failed.fault.reason).toContain('pcs.b');
  p.put({ 'SrcFiles/b': 'two\n' });
  const next = await p.run('pcs');
  expect(next.fault.reason).toContain('wrote the rows of pcs.a');
  expect((await resumed(p, next, 'skip')).output).toMatchObject({ TargetRows: 2 });
  expect((await resumed(p, failed)).status).toBe('SUCCESS');
  expect([p.text('TgtFiles/a'), p.text('TgtFiles/b')]).toEqual(['one\n', 'two\n']);
});

describe('a watermark of rows in the stage', () => {
  const STAGE = 'write: { connection: Stage, path: delta.csv, fields: [id] }';
  const DELIVER = '{ call: Stage.copy, with: { path: delta.csv, toConnection: Files, toPath: out.csv } }';
  const flow = (name, ...steps) => `---\n{ kind: taskflow, name: ${name}, steps: [${steps.join(', ')}] }\n`;
  const since = async (p) => (await readVariables(p.platform.table, 'm'))?.value.values.Since;
  const BLOCKED = { ...ROWS, 'out.csv': 'in the way' };
  const unblock = (p) => fs.rmSync(path.join(p.root, 'out.csv'));

  test.each([
    ['a step', '', 'Send'],
    ['a job', 'runner: large', 'Send'],
    ['a subprocess', '', 'Outer'],
  ])('is saved when the run succeeds, and the failed one is then not resumed: %s', async (_, settings, name) => {
    const flows = flow('Send', '{ runTask: m }', DELIVER) + flow('Outer', '{ process: Send }');
    const p = await taskProject(mappingOf([...DELTA, STAGE], `${STATE}\n${settings}`) + flows, BLOCKED);
    const failed = await p.run(name);
    expect([failed.status, await since(p)]).toEqual(['FAILED', undefined]);
    unblock(p);
    await p.succeed(name);
    expect([p.lines(), await since(p)]).toEqual([['id', '1', '2'], 2]);
    unblock(p);
    const [, sender] = await p.list('Send');
    await expect(resumed(p, sender)).rejects.toThrow('would be delivered twice');
    await p.succeed(name);
    expect(p.lines()).toEqual(['id']);
  });

  test('is saved by a resume, and counts for its own run meanwhile', async () => {
    const twice = flow('Send', '{ runTask: m }', DELIVER, '{ runTask: m, into: output.got }').replace(
      'steps',
      'output: { got: any }, steps',
    );
    const p = await taskProject(mappingOf([...DELTA, STAGE], STATE) + twice, BLOCKED);
    const failed = await p.run('Send');
    unblock(p);
    expect((await resumed(p, failed)).output.got).toMatchObject({ TargetRows: 0 });
    expect([p.lines(), await since(p)]).toEqual([['id', '1', '2'], 2]);
  });

  test('that another target has too holds the next run up until they are delivered', async () => {
    const p = await taskProject(
      mappingOf([...DELTA, STAGE, append('log.csv')], STATE) + flow('Send', '{ runTask: m }', DELIVER),
      BLOCKED,
    );
    const failed = await p.run('Send');
    unblock(p);
    expect((await p.run('Send')).fault.reason).toContain(`Run ${failed.runId} failed with rows of m in its Stage`);
    await resumed(p, failed);
    expect([p.lines(), p.lines('log.csv')]).toEqual([
      ['id', '1', '2'],
      ['id', '1', '2'],
    ]);
    unblock(p);
    await p.succeed('Send');
  });
});

describe('an action that writes', () => {
  async function paying(steps, rows, method = 'POST') {
    const refused = new Set();
    const bank = await upstream(({ url }) =>
      refused.has(url) ? { status: 400 } : { json: { receipt: `r${bank.requests.length}` } },
    );
    const connector = `{ kind: connector, name: Bank, actions: { Pay: { input: { id: text }, output: { receipt: = $response.body.receipt }, request: { method: ${method}, path: "/{$input.id}" } } } }`;
    const connection = `{ kind: connection, name: Bank, type: service, connector: Bank, baseUrl: "${bank.url}" }`;
    const p = await crashing([connector, connection, mappingOf([READ, ...steps, WRITE])].join('\n---\n'), {
      'in.csv': rows,
    });
    const paid = () => bank.requests.map(({ url }) => url).join('');
    return { ...p, refused, paid };
  }
  const pay = (id = 'id') => `lookup: { call: Bank.Pay, with: { id: "= ${id}" }, concurrency: 1 }`;

  test.each(['POST', 'DELETE'])('by %s is called for each of two equal rows', async (method) => {
    const p = await paying([pay()], 'id\nA\nA\nB\n', method);
    await p.succeed();
    expect(p.lines()).toEqual(['id,receipt', 'A,r1', 'A,r2', 'B,r3']);
  });

  test('is not called again by a resume, which has the answers and the numbers of before', async () => {
    const p = await paying(['sequence: n', pay('id || n')], 'id\nA\nA\nB\n');
    p.refused.add('/B3');
    const failed = await p.run('m');
    p.refused.clear();
    await resumed(p, failed);
    expect([p.paid(), p.lines()]).toEqual(['/A1/A2/B3/B3', ['id,n,receipt', 'A,1,r1', 'A,2,r2', 'B,3,r4']]);
  });

  test('is called only for the rest by a new run on a corrected file, once the user has said so', async () => {
    const p = await paying([pay()], 'id\nA\nbad\nC\n');
    p.refused.add('/bad');
    await p.fail();
    p.put({ 'in.csv': 'id\nB\nA\nC\n' });
    const next = await p.run('m');
    expect(next.fault.reason).toContain('made calls that change something');
    await resumed(p, next, 'skip');
    expect(p.paid()).toBe('/A/bad/B/C');
  });

  test('that was refused at once holds no later run up', async () => {
    const p = await paying([pay()], 'id\nA\n');
    p.refused.add('/A');
    await p.fail();
    p.refused.clear();
    await p.succeed();
  });

  test('names the row whose call was under way, and asks when the arguments have changed', async () => {
    const p = await paying([pay()], 'id\nA\nB\nC\n');
    p.arm({ at: /progress calls/, count: 3, kill: true });
    const asking = await resumed(p, await p.run('m'));
    expect(asking.fault.reason).toContain('"in.csv", line 3: The call of Bank.Pay may or may not have been made.');
    p.refused.add('/C');
    const failed = await resumed(p, asking, 'skip');
    p.put({ 'in.csv': 'id\nX\nY\nZ\n' });
    const changed = await resumed(p, failed);
    expect(changed.fault.reason).toContain('with arguments that no row has now');
    await resumed(p, changed, 'skip');
    expect(p.paid()).toBe('/A/B/C/Z');
  });
});

test('one task in four parallel branches has four reports', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const branches = Array(4).fill('{ steps: [{ runTask: m }] }').join(', ');
  const p = await taskProject(
    `${mappingOf([READ, append('log.csv')])}---\n{ kind: taskflow, name: Four, steps: [{ parallel: [${branches}] }] }`,
    ROWS,
  );
  const { runId, fault } = await p.run('Four');
  expect([fault, (await p.reports(runId)).length, p.lines('log.csv').length]).toEqual([undefined, 4, 9]);
});

test('a task removes the temporary folders of killed tasks, and of no others', async () => {
  const temp = scratchFolder();
  vi.stubEnv('TMPDIR', temp);
  onTestFinished(() => vi.unstubAllEnvs());
  const folder = (pid, tail) => `stepgate-task-${os.hostname()}-${pid}-${tail}`;
  const [killed, restarted] = [folder(spawnSync('true').pid, 'aaaaaa'), folder(process.pid, 'bbbbbb')];
  const living = [folder(process.pid, 'cccccc'), folder(process.ppid, 'dddddd')].sort();
  for (const name of [killed, restarted, ...living]) fs.mkdirSync(path.join(temp, name, 'spill'), { recursive: true });
  fs.utimesSync(path.join(temp, restarted), 0, 0);
  await (await taskProject(mappingOf([READ, WRITE]), ROWS)).succeed();
  expect(
    fs
      .readdirSync(temp)
      .filter((name) => name.startsWith('stepgate-task-'))
      .sort(),
  ).toEqual(living);
});
