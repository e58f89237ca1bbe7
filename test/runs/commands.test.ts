import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cliProject, eventually, writeFiles } from '../support/cli.ts';

const YAML = `kind: taskflow
name: Nightly
state: { count: { type: integer, default: 0 } }
steps:
  - assign: { state.count: = $state.count + 1 }
  - name: Fetch
    call: Files.read
    with: { path: ready.txt }
    retry: { attempts: 2, delay: 1s, on: [File.NotFound] }
onFailure:
  - publish: Failed
---
kind: process
name: Alert
triggers: [{ subscribe: Failed }]
steps: [{ call: Files.write, with: { path: alert.txt, content: x } }]
---
kind: process
name: Echo
input: { id: { type: text, required: true }, tags: list, n: integer }
output: { all: any }
steps: [{ assign: { output.all: { id: = $input.id, tags: = $input.tags, n: = $input.n } } }]
---
kind: taskflow
name: Slow
steps: [{ wait: 1h }]
---
kind: connection
name: Files
type: files
`;

test('run takes its input as typed, and from a file', async () => {
  const { json, root } = cliProject(YAML);
  writeFiles(root, { 'in.json': '\ufeff{ "ID": "file", "n": 3 }\r\n' });
  expect(await json('run', 'echo', 'id=007 a=b', 'tags=x', 'tags=y', '--input', 'in.json')).toMatchObject({
    status: 'SUCCESS',
    output: { all: { id: '007 a=b', tags: ['x', 'y'], n: 3 } },
    fault: null,
  });
});

test('a wrong call is exit 2, names the cause and starts nothing', async () => {
  const { cli, json } = cliProject(YAML);
  for (const [args, cause] of [
    [['run', 'Ecko'], 'Did you mean "Echo"'],
    [['run', 'Echo', 'idd=1', 'n=x'], /idd is not a field.*id is required.*n should be/],
    [['run', 'Echo', 'id', '=', '1'], '"id" is not field=value'],
    [['runs', 'nothing'], 'There is no run nothing'],
    [['runs', '--since', '31/01/2027'], 'Write a time as'],
  ]) {
    expect(await cli(...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  }
  expect(await json('runs')).toEqual([]);
});

test('a failed run is shown at its line, resumed, and its state reset', async () => {
  const { cli, json, data, dir } = cliProject(YAML);
  const failed = await cli('run', 'Nightly');
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/main.yaml:6 {2}File.NotFound {2}in step "Fetch".*stepgate resume \w+\n$/s),
  });
  expect(fs.readdirSync(path.join(data, 'files/Files'))).toEqual(['alert.txt']);

  const [{ runId }, ...others] = await json('runs', '--name', 'nightly', '--status', 'failed', '--since', '1h');
  expect(others).toEqual([]);
  expect((await cli('runs', runId)).stdout).toMatch(
    /Fetch +failed +[\d.]+ s +\S*main.yaml:6 +2 attempts, File.NotFound/,
  );

  writeFiles(data, { 'files/Files/ready.txt': 'yes' });
  expect(await json('resume', runId)).toMatchObject({ status: 'SUCCESS', resumes: 1 });
  expect(await cli('resume', runId)).toMatchObject({ code: 1, stderr: expect.stringContaining('it succeeded') });
  expect(await json('state')).toEqual({ Nightly: { count: 1 } });
  expect(await json('state', 'Nightly', '--reset')).toEqual({ count: 0 });

  writeFiles(dir, { 'broken.yaml': 'kind: [' });
  expect(await json('runs')).toHaveLength(2);
});

test('the offer to resume says that a throw would throw again', async () => {
  const { cli } = cliProject('kind: taskflow\nname: Gives\nsteps: [{ throw: { code: Up } }]');
  expect((await cli('run', 'Gives')).stdout).toMatch(/stepgate resume \w+\n.*throws again/);
});

test('a run is ended by stop from elsewhere, and by Ctrl-C', async () => {
  const { start, json } = cliProject(YAML);
  const [one, two] = [start('run', 'Slow'), start('run', 'Slow')];
  const idOf = ({ printed }) => eventually(() => /Run (\w+) is running/.exec(printed.stderr)[1]);
  expect((await json('stop', await idOf(one))).status).toBe('STOPPED');
  await idOf(two);
  two.child.kill('SIGINT');
  for (const { closed, printed } of [one, two]) {
    expect([(await closed)[0], printed.stdout]).toEqual([1, expect.stringContaining('Slow: STOPPED')]);
  }
});

test.each(['', 'runner: large'])(
  "a task's rows are shown, and its sequence is reset only when asked (%s)",
  async (runner) => {
    const { cli, json, data } = cliProject(`kind: connection
name: Files
type: files
---
kind: mapping
name: m_Number
steps: [{ read: { rows: 3 } }, { sequence: id }, { write: { connection: Files, path: ids.csv } }]
---
kind: task
name: mct_Number
type: MCT
mapping: m_Number
${runner}`);
    const { runId, output } = await json('run', 'mct_Number');
    expect(output).toMatchObject({ TaskStatus: 'Success', TargetRows: 3 });
    expect(fs.readFileSync(path.join(data, 'files/Files/ids.csv'), 'utf8')).toBe('id\n1\n2\n3\n');
    expect((await cli('runs', runId)).stdout).toMatch(/Task mct_Number: Success.*3 rows/s);
    expect(await json('state', 'm_Number', '--reset')).toHaveProperty('sequence');
    expect(await json('state', 'm_Number', '--reset', '--sequences')).toEqual({});
  },
);
