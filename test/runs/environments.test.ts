import fs from 'node:fs';
import path from 'node:path';
import Database from 'libsql';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openHost } from '#host/local/host.ts';
import { postMessage } from '#runs/messages.ts';
import { listRuns, runKey } from '#runs/record.ts';
import { resumeRun } from '#runs/resume.ts';
import { executionOf } from '#runs/run.ts';
import { startRun } from '#runs/start.ts';
import { cliProject, scratchFolder, writeFiles } from '../support/cli.ts';
import { buildText } from '../support/compile.ts';

const STORED = path.join(import.meta.dirname, '../faults/stored');
const stored = (format, name) => fs.readFileSync(path.join(STORED, format, name), 'utf8');
const definitions = (name = 'demo') =>
  stored('2', 'definitions.yaml').replace('name: demo', `name: ${name}\nenvironments: { uat: {}, dev: {} }`);

async function open(data, env, { yaml = definitions(), project = path.join(data, '..') } = {}) {
  const build = buildText(yaml, env);
  const host = await openHost({ build, project, data, onLog: () => {} });
  onTestFinished(() => host.close());
  const { table } = host.platform;
  const ended = async ({ runId }) =>
    (await table.watch(runKey(runId), (run) => run.status !== 'RUNNING', 60_000)).value;
  const start = (name, more) => {
    const runnable = build.manifest.processes[name] ?? build.manifest.tasks[name];
    return startRun(host.platform, { runnable, input: {}, startedBy: 'request', ...more });
  };
  const run = async (...args) => ended(await start(...args));
  return {
    host,
    start,
    run,
    ended,
    nights: async () => (await run('Count')).output.nights,
    runs: async () => Object.fromEntries((await listRuns(table, { limit: 20 })).map((each) => [each.name, each])),
    file: (name) => fs.readFileSync(path.join(host.folders.environment, 'files/Files', name), 'utf8'),
  };
}

const newData = () => path.join(scratchFolder(), 'data');

test('each environment has its own runs, state, sequences and files', async () => {
  const data = newData();
  writeFiles(data, { 'files/Files/in.csv': 'n\na\n', 'environments/uat/files/Files/in.csv': 'n\nb\n' });
  const [local, uat] = [await open(data, 'local'), await open(data, 'uat')];
  expect([await local.nights(), await local.nights(), await uat.nights()]).toEqual([1, 2, 1]);
  await Promise.all([local.run('Number'), uat.run('Number'), local.run('Greet')]);
  expect([local.file('out.csv'), uat.file('out.csv')]).toEqual(['n,id\na,1\n', 'n,id\nb,1\n']);
  expect(await uat.runs()).not.toHaveProperty('Greet');
});

test('serve takes over only the runs of its own environment', async () => {
  const data = newData();
  const first = await open(data, 'uat');
  const waiting = await first.start('Approve');
  await first.host.close();
  const local = await open(data, 'local');
  await local.host.serve('http://127.0.0.1');
  expect(await local.host.platform.machines.describe(executionOf(waiting))).toBeUndefined();
  const uat = await open(data, 'uat');
  await uat.host.serve('http://127.0.0.1');
  await postMessage(uat.host.platform, waiting, 'Approval', { by: 'Bo' });
  expect((await uat.ended(waiting)).status).toBe('SUCCESS');
});

test('a project keeps its state when it is renamed or moved, and another project has its own', async () => {
  const data = newData();
  const nights = async (name, dir) => {
    const project = path.join(data, '..', dir);
    fs.mkdirSync(project, { recursive: true });
    return (await open(data, 'local', { yaml: definitions(name), project })).nights();
  };
  expect([await nights('demo', 'a'), await nights('other', 'b'), await nights('shop', 'a')]).toEqual([1, 1, 2]);
  expect([await nights('shop', 'c'), await nights('other', 'b')]).toEqual([3, 2]);
});

test('the commands that name a run act in its environment', async () => {
  const { cli, json, data, dir } = cliProject(definitions());
  const failed = await cli('run', 'Read', '--env', 'uat');
  const [, runId] = /stepgate resume (\w+) --env uat\n/.exec(failed.stdout);
  writeFiles(data, { 'files/Files/late.txt': 'local', 'environments/uat/files/Files/late.txt': 'uat' });
  expect(await cli('resume', runId, '--env', 'dev')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('belongs to the environment uat'),
  });
  expect(await json('resume', runId)).toMatchObject({ environment: 'uat', output: { text: 'uat' } });
  writeFiles(dir, { 'broken.yaml': 'kind: [' });
  expect(await json('runs', runId)).toMatchObject({ environment: 'uat', status: 'SUCCESS' });
});

describe.each(['1', '2'])('a folder that environments shared, in format %s', (format) => {
  /** The sample, with the runs of these processes made under another prefix. */
  function shared(prefix, names) {
    const data = newData();
    writeFiles(data, { 'files/Files/in.csv': 'n\nc\n', 'files/Files/late.txt': 'here' });
    for (const name of ['table', 'executions']) {
      const db = new Database(path.join(data, `${name}.db`));
      db.exec(stored(format, `${name}.sql`).replace(new RegExp(`demo-local-(?=${names})`, 'g'), `${prefix}-`));
      db.close();
    }
    const [, written] = /"startTime":"(.*?)"/.exec(stored(format, 'table.sql'));
    vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(written) + 3_600_000, shouldAdvanceTime: true });
    const told = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => {
      vi.useRealTimers();
      told.mockRestore();
    });
    return { data, told };
  }

  test('gives each the state, the sequence and the files as they were, whichever goes first', async () => {
    const { data, told } = shared('demo-uat', 'Read');
    const modified = (folder) => fs.statSync(path.join(folder, 'files/Files/in.csv')).mtime;
    for (const env of ['local', 'dev', 'uat']) {
      const { host, nights, run, file } = await open(data, env);
      await run('Number');
      expect([await nights(), file('out.csv')]).toEqual([2, 'n,id\nc,3\n']);
      expect(modified(host.folders.environment)).toEqual(modified(data));
    }
    expect(told.mock.calls.join()).toContain('stepgate state --env uat');
  });

  test('moves each run to its environment, where it goes on', async () => {
    const { data } = shared('demo-uat', 'Read|Approve|Greet');
    const local = await open(data, 'local');
    expect(Object.keys(await local.runs()).sort()).toEqual(['Count', 'Number']);
    const uat = await open(data, 'uat');
    await uat.host.serve('http://127.0.0.1');
    const { Read, Approve, Greet, ...others } = await uat.runs();
    expect(others).toEqual({});
    expect(await local.host.platform.machines.describe(executionOf(Approve))).toBeUndefined();
    expect(await uat.run('Greet', { key: 'first', input: { name: 'Ada' } })).toEqual(Greet);
    await postMessage(uat.host.platform, Approve, 'Approval', { by: 'Bo' });
    await resumeRun(uat.host.platform, Read);
    expect([(await uat.ended(Approve)).output, (await uat.ended(Read)).output]).toEqual([
      { text: 'desk by Bo' },
      { text: 'here' },
    ]);
  });

  test('gives a second project its runs and its state', async () => {
    const { data } = shared('other-local', 'Count');
    const demo = await open(data, 'local');
    const other = await open(data, 'local', { yaml: definitions('other'), project: scratchFolder() });
    expect(Object.keys(await other.runs())).toEqual(['Count']);
    expect(await demo.runs()).not.toHaveProperty('Count');
    expect(await other.nights()).toBe(2);
  });

  test('is closed to other users', async () => {
    const { data } = shared('demo-uat', 'Read');
    writeFiles(data, { 'build.json': '{}', 'outbox/a.eml': '', 'stage/x/y': '' });
    await (await open(data, 'uat')).nights();
    await (await open(data, 'local')).nights();
    const inUat = fs.readdirSync(path.join(data, 'environments/uat')).filter((name) => /\.db(-wal|-shm)?$/.test(name));
    const names = ['', ...fs.readdirSync(data), ...inUat.map((name) => `environments/uat/${name}`)];
    expect(names).toEqual(expect.arrayContaining(['table.db-wal', 'environments/uat/executions.db-shm']));
    expect(names.filter((name) => fs.statSync(path.join(data, name)).mode & 0o077)).toEqual(['files']);
  });
});

test('a data folder that holds other things too keeps its mode', async () => {
  const data = scratchFolder({ 'notes.db': '' });
  fs.chmodSync(data, 0o755);
  fs.chmodSync(path.join(data, 'notes.db'), 0o644);
  await open(data, 'local');
  const modes = ['', 'notes.db', 'table.db'].map((name) => fs.statSync(path.join(data, name)).mode & 0o777);
  expect(modes).toEqual([0o755, 0o644, 0o600]);
});
