import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { compile } from '#compiler/compile.ts';
import { parseXml } from '#formats/xml/parse.ts';
import { formatProblem } from '#loader/problems/problem.ts';
import { failureText } from '#testing/failure.ts';
import { runTest } from '#testing/run-test.ts';
import { cliProject, writeFiles } from '../support/cli.ts';
import { compileText } from '../support/compile.ts';
import { expectValidMachines } from '../support/process.ts';
import { upstream } from '../support/service.ts';

describe('the example project', () => {
  const dir = fileURLToPath(new URL('../../definitions', import.meta.url));
  const { build, tests, problems } = compile({ dir });

  test('has no problem, and a test in the folder of every scenario', () => {
    expect(problems.map(formatProblem)).toEqual([]);
    const tested = new Set(tests.map(({ site }) => path.basename(path.dirname(site.file.path))));
    expect(fs.readdirSync(dir).filter((name) => /^\d/.test(name) && !tested.has(name))).toEqual([]);
  });

  test('gives only machines that pass the lint and asl-validator', () => {
    expect(Object.keys(build.machines)).not.toEqual([]);
    expectValidMachines(build);
  });

  test.each(tests.map((each) => [each.runnable.name, each.name, each]))('%s %s', async (_run, _name, each) => {
    const { result } = await runTest(build, each);
    expect(result.failures.map(failureText)).toEqual([]);
  });
});

test('a run whose call had unfit input becomes a test that passes', async () => {
  const project = cliProject(`
kind: connector
name: Shop
actions:
  Price: { input: { sku: { type: text, required: true } }, request: { method: GET, path: / } }
---
{ kind: connection, name: Shop, type: service, connector: Shop, baseUrl: "http://127.0.0.1:9" }
---
{ kind: process, name: Quote, input: { sku: text }, steps: [{ call: Shop.Price, with: { sku: = $input.sku } }] }`);
  const { runId, fault } = await project.json('run', 'Quote');
  expect(fault.code).toBe('Input.Invalid');
  expect(await project.json('runs', runId, '--as-test')).toMatchObject({ passes: true });
});

test('stepgate test reports as text, JSON and JUnit, and takes a filter', async () => {
  const project = cliProject(`
kind: process
name: Sign
input: { n: integer }
output: { sign: text }
steps:
  - decide:
      - { when: $input.n < 0, steps: [{ name: Minus, assign: { output.sign: "-" } }] }
      - otherwise: [{ assign: { output.sign: "<+>" } }]
---
{ kind: test, name: right, run: Sign, input: { n: 1 }, expect: { output: { sign: "<+>" } } }
---
{ kind: test, name: wrong & "odd", run: Sign, input: { n: 1 }, expect: { output: { sign: "\\e" } } }`);

  const { code, stdout } = await project.cli('test', '--junit', 'reports/junit.xml');
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /ok +Sign: right.*FAILED +Sign: wrong.*main.yaml:13 +output.sign differs.*main.yaml:8 +Sign +Minus.*1 passed, 1 failed/s,
  );
  const junit = parseXml(fs.readFileSync(path.join(project.root, 'reports/junit.xml'), 'utf8'));
  expect(
    junit.getElementsByTagName('testcase').map((each) => [each.getAttribute('name'), each.children.length]),
  ).toEqual([
    ['right', 0],
    ['wrong & "odd"', 1],
  ]);
  expect(await project.json('test', 'RIGHT')).toMatchObject({
    passed: 1,
    failed: 0,
    coverage: { steps: 3, reached: 2 },
  });
  expect((await project.cli('test', 'nothing')).code).toBe(2);
  expect(fs.existsSync(project.data)).toBe(false);
});

test('a test whose script never ends fails at its --timeout, and the command ends', async () => {
  const project = cliProject({
    'main.yaml': `
{ kind: mapping, name: m, steps: [{ read: { rows: 1 } }, { script: { file: spin.ts, output: { a: text } } }] }
---
{ kind: test, name: spins, run: m }`,
    'spin.ts': 'export const onInputRow = () => new Promise(() => setInterval(() => {}, 1000));',
  });
  expect(await project.cli('test', '--timeout', '2')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('still running after 2 s'),
  });
});

test('a recorded run, failed or not, becomes a test that passes as printed and calls nothing', async () => {
  const service = await upstream(({ url }) =>
    url.includes('sku=gone')
      ? { status: 410, json: {} }
      : { json: { price: url.length, note: 'Order #7 {$input.x}', zip: '01234', result: '= 1' } },
  );
  const project = cliProject(`
kind: connector
name: Shop
actions:
  Price:
    input: { sku: text, ref: text }
    request: { method: GET, path: /, query: { sku: = $input.sku } }
    output: { result: = $response.body }
---
{ kind: connection, name: Shop, type: service, connector: Shop, baseUrl: "${service.url}" }
---
{ kind: connection, name: Files, type: files }
---
kind: process
name: Quote
input: { skus: list }
output: { prices: list, id: text, at: datetime }
state: { count: { type: integer, default: 0 } }
steps:
  - forEach: = $input.skus
    concurrency: 2
    max: 9
    steps: [{ call: Shop.Price, with: { sku: = $temp.item }, into: temp.one }]
    collect: = $temp.one.result
    into: output.prices
  - { call: Files.write, with: { path: "{$run.id}.json", content: = $output.prices } }
  - assign: { output.id: = $run.id, output.at: = current-dateTime(), state.count: = $state.count + 1 }
onFailure:
  - email: { to: ops@example.com, subject: "Failed: {$fault.code}", text: = $run.id }`);

  const runs = [
    await project.json('run', 'Quote', 'skus=a', 'skus=bb'),
    await project.json('run', 'Quote', 'skus=gone'),
  ];
  expect(runs.map(({ status }) => status)).toEqual(['SUCCESS', 'FAILED']);
  const called = service.requests.length;
  const printed = await Promise.all(runs.map(({ runId }) => project.cli('runs', runId, '--as-test')));
  expect(printed).toMatchObject([
    { code: 0, stdout: expect.stringMatching(/expect:\n +output:\n +prices:/) },
    { code: 0, stdout: expect.stringContaining('Failed: Http.410') },
  ]);
  writeFiles(project.dir, { 'a.yaml': printed[0].stdout, 'b.yaml': printed[1].stdout });
  expect(await project.json('test')).toMatchObject({ passed: 2, failed: 0 });
  expect(service.requests).toHaveLength(called);

  const main = path.join(project.dir, 'main.yaml');
  fs.writeFileSync(main, fs.readFileSync(main, 'utf8').replace('= $temp.one.result', '= $temp.item'));
  expect(await project.json('test')).toMatchObject({ passed: 1, failed: 1 });
  expect(await project.cli('runs', runs[0].runId, '--as-test')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('# It does not pass yet'),
  });
});

test('so does a run that a round of a loop has failed, after a wait for a message ran out', async () => {
  const project = cliProject({
    'seed/in.csv': 'id\n1\n',
    'main.yaml': `
{ kind: connection, name: Files, type: files, seed: seed }
---
kind: taskflow
name: Load
steps:
  - { receive: Go, access: anonymous, timeout: 1s, catch: [{ fault: Timeout }] }
  - forEach: { connection: Files, path: in.csv }
    steps: [{ call: Files.read, with: { path: = $temp.item.id } }]`,
  });
  const { runId, fault } = await project.json('run', 'Load');
  expect(fault.code).toBe('File.NotFound');
  expect(await project.json('runs', runId, '--as-test')).toMatchObject({
    passes: true,
    yaml: expect.stringMatching(/Files.rows:.*File.NotFound.*messages:.*Timeout.*expect:\s+fault:/s),
  });
});

describe('a problem in a test', () => {
  const MAIN = 'kind: process\nname: Main\noutput: { n: integer }\nsteps: [{ assign: { output.n: 1 } }]\n';
  const REAL_IN_DEV = `
kind: project
name: demo
environments: { dev: {} }
---
kind: connection
name: Db
type: database
embedded: true
environments: { dev: { embedded: null, url: "postgres://127.0.0.1:9/db", user: ada } }
---
${MAIN}---
kind: test
name: counts
run: Main
expect: { rows: { Db: { orders: 0 } } }
`;

  test('stops check and test, and no run', async () => {
    const project = cliProject(REAL_IN_DEV);
    expect(await project.json('run', 'Main', '--env', 'dev')).toMatchObject({ output: { n: 1 } });
    for (const command of ['check', 'test']) {
      const { code, stdout, stderr } = await project.cli(command, '--env', 'dev');
      expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('out-of-reach')]);
    }
  });

  test.each([
    [{ 'main.yaml': `${MAIN}---\nkind: test\nname: a\nrun: Gone` }, true],
    [{ 'main.yaml': `${MAIN}---\nkind: test\nname: a\nrun: [Main` }, true],
    [{ 'main.yaml': `${MAIN}---\nkind: test\nrun: Main` }, true],
    [{ 'main.yaml': MAIN, 'a.test.yaml': '<<<<<<< HEAD\n: {' }, true],
    [{ 'main.yaml': MAIN, 'a.test.yaml': 'kind: process\nname: B\nsteps: [' }, false],
    [{ 'main.yaml': `${MAIN}---\nkind: proces\nname: B\n---\nkind: test\nname: a\nrun: Main` }, false],
  ])('is reported for %j, which has a build: %s', (files, builds) => {
    const { build, problems } = compileText(files);
    expect([problems[0].severity, build !== undefined]).toEqual(['error', builds]);
  });
});
