import fs from 'node:fs';
import { expect, test } from 'vitest';
import { VirtualClock } from '#engine/clock.ts';
import { postMessage } from '#runs/messages.ts';
import { buildText } from '#test/support/compile.ts';
import { hostProject } from '#test/support/host.ts';

const flow = (version, first = '{ receive: Go, access: anonymous }') => `kind: taskflow
name: Flow
output: { version: integer }
steps: [${first}, { assign: { output.version: ${version} } }]`;

test('after a reload, a run that is running keeps its steps and a new one has the new', async () => {
  const { host, start, ended } = await hostProject(flow(1));
  const runs = [await start('Flow')];
  await host.reload(buildText(flow(2)));
  runs.push(await start('Flow'));
  for (const run of runs) await postMessage(host.platform, run, 'Go', {});
  expect(await Promise.all(runs.map(ended))).toMatchObject([{ output: { version: 1 } }, { output: { version: 2 } }]);
});

test('with the clock and the store replaced, a month passes at once and leaves no file', async () => {
  const { run, data } = await hostProject(flow(1, '{ wait: 30d }'), { clock: new VirtualClock(0), store: 'memory' });
  expect((await run('Flow')).status).toBe('SUCCESS');
  expect(fs.existsSync(data)).toBe(false);
});
