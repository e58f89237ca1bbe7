// Each folder in stored/ is what one release left behind. Never change one: a new format gets a folder of its own.
import fs from 'node:fs';
import path from 'node:path';
import Database from 'libsql';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openHost } from '#host/local/host.ts';
import { toItem } from '#platform/aws/table-item.ts';
import { postMessage } from '#runs/messages.ts';
import { listRuns, runKey } from '#runs/record.ts';
import { resumeRun } from '#runs/resume.ts';
import { executionOf } from '#runs/run.ts';
import { startRun } from '#runs/start.ts';
import { cliProject, scratchFolder } from '../support/cli.ts';
import { buildText } from '../support/compile.ts';

const STORED = path.join(import.meta.dirname, 'stored');

describe.each(fs.readdirSync(STORED))('what was stored in format %s', (format) => {
  const read = (name) => fs.readFileSync(path.join(STORED, format, name), 'utf8');

  /** Opens it an hour after it was written, when nothing has expired. */
  async function reopen() {
    const data = scratchFolder({ 'files/Files/in.csv': 'n\nc\n', 'files/Files/late.txt': 'here' });
    for (const name of ['table', 'executions', 'projects']) {
      if (!fs.existsSync(path.join(STORED, format, `${name}.sql`))) continue;
      const db = new Database(path.join(data, `${name}.db`));
      db.exec(read(`${name}.sql`));
      db.close();
    }
    const [, written] = /"startTime":"(.*?)"/.exec(read('table.sql'));
    vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(written) + 3_600_000, shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const build = buildText(read('definitions.yaml'));
    const host = await openHost({ build, project: data, data, onLog: () => {} });
    onTestFinished(() => host.close());
    await host.serve('http://127.0.0.1');
    const { platform } = host;
    const runs = Object.fromEntries((await listRuns(platform.table, { limit: 10 })).map((run) => [run.name, run]));
    const ended = async ({ runId }) =>
      (await platform.table.watch(runKey(runId), (run) => run.status !== 'RUNNING', 60_000)).value;
    const run = async (name, more) => {
      const runnable = build.manifest.processes[name] ?? build.manifest.tasks[name];
      return ended(await startRun(platform, { runnable, input: {}, startedBy: 'request', ...more }));
    };
    return { data, platform, runs, run, ended };
  }

  test('shows its runs with their steps, and knows their keys', async () => {
    const { platform, runs, run } = await reopen();
    expect(runs).toMatchObject({
      Greet: { status: 'SUCCESS', output: { text: 'Hello Ada' } },
      Read: { status: 'FAILED', fault: { code: 'File.NotFound' } },
      Approve: { status: 'RUNNING' },
    });
    for (const each of Object.values(runs)) {
      const [execution, input] = [executionOf(each), { run: { id: each.runId } }];
      expect(await platform.machines.describe(execution)).toMatchObject({ input });
      expect((await platform.machines.history(execution))[0]).toMatchObject({ input });
    }
    expect(await run('Greet', { key: 'first', input: { name: 'Ada' } })).toEqual(runs.Greet);
  });

  test('has a waiting run that takes its message, and a failed one that resumes', async () => {
    const { platform, runs, ended } = await reopen();
    await postMessage(platform, runs.Approve, 'Approval', { by: 'Bo' });
    expect((await ended(runs.Approve)).output).toEqual({ text: 'desk by Bo' });
    await resumeRun(platform, runs.Read);
    expect((await ended(runs.Read)).output).toEqual({ text: 'here' });
  });

  test('goes on with its kept state and its sequence', async () => {
    const { data, run } = await reopen();
    expect((await run('Count')).output).toEqual({ nights: 2 });
    await run('Number');
    expect(fs.readFileSync(path.join(data, 'files/Files/out.csv'), 'utf8')).toBe('n,id\nc,3\n');
  });

  test.runIf(Number(format) >= 3)('has a queued run, which begins after the one that is going', async () => {
    const { platform, ended } = await reopen();
    const [queued, going] = await listRuns(platform.table, { name: 'Turn', limit: 2 });
    expect([queued.queued, going.queued]).toEqual([true, undefined]);
    for (const run of [queued, going]) await postMessage(platform, run, 'Go', {});
    expect((await ended(queued)).output).toEqual({ text: 'second 2' });
  });

  test('means the same as items of DynamoDB', async () => {
    const { platform } = await reopen();
    for (const line of read('items.jsonl').trim().split('\n')) {
      const item = JSON.parse(line);
      const key = { partition: item.pk.S, sort: item.sk.S };
      expect(toItem(item)).toEqual({ value: expect.anything(), ...(await platform.table.get(key)) });
    }
  });
});

test.each(['table.db', 'executions.db', 'projects.db'])(
  'a %s of a later release is refused in one line',
  async (name) => {
    const project = cliProject('kind: project\nname: demo\n');
    fs.mkdirSync(project.data);
    const db = new Database(path.join(project.data, name));
    db.exec('PRAGMA user_version = 1000');
    db.close();
    const { code, stderr } = await project.cli('runs');
    expect(code).not.toBe(0);
    expect(stderr).toMatch(new RegExp(`^.*${name}.* later release .*\n$`));
  },
);
