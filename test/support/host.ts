import path from 'node:path';
import { onTestFinished } from 'vitest';
import { openHost } from '#host/local/host.ts';
import { requireInput } from '#model/input.ts';
import { listRuns, readRun, runKey } from '#runs/record.ts';
import { startRun } from '#runs/start.ts';
import { scratchFolder } from './cli.ts';
import { buildText } from './compile.ts';
import { checkReports } from './conservation.ts';

/** Definitions on a host in this process, with a data folder of their own. `replace` is the host's option. */
export async function hostProject(files, replace = {}) {
  const build = buildText(files);
  const root = scratchFolder();
  const data = path.join(root, 'data');
  const logged = [];
  const onLog = (line) => logged.push(line.message);
  const host = await openHost({ build, project: path.join(root, 'definitions'), data, onLog, replace });
  onTestFinished(() => host.close());
  const { table } = host.platform;
  checkReports(table);

  function request(name, given = {}, more = {}) {
    const runnable = host.platform.manifest.processes[name] ?? host.platform.manifest.tasks[name];
    return { runnable, input: requireInput(name, runnable.input, given), startedBy: 'request', ...more };
  }
  const start = (...args) => startRun(host.platform, request(...args));
  const read = ({ runId }) => readRun(table, runId);
  const ended = async ({ runId }) =>
    (await table.watch(runKey(runId), (run) => run.status !== 'RUNNING', 60_000)).value;

  return {
    build,
    host,
    platform: host.platform,
    data,
    logged,
    request,
    start,
    read,
    ended,
    list: (name) => listRuns(table, { name, limit: 100 }),
    /** Runs to the end, with all that the run set off. */
    async run(...args) {
      const started = await start(...args);
      await host.idle();
      return read(started);
    },
  };
}
