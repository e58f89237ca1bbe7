import { once } from 'node:events';
import net from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { formatProblem } from '#loader/problems/problem.ts';
import { compileText } from '#test/support/compile.ts';
import { API } from '#test/support/process.ts';
import { Coverage } from './coverage.ts';
import { failureText } from './failure.ts';
import { runTest } from './run-test.ts';

const main = (steps, keys = '') => `kind: process\nname: Main\noutput: { got: any }\n${keys}\nsteps:\n${steps}`;

/** Every connection leads to a server that must stay untouched. */
async function trial(project, keys) {
  let dialled = 0;
  const server = net.createServer((socket) => socket.destroy(void dialled++));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const { port } = server.address();
  const written = `kind: test\nname: it works\n${/^run:/m.test(keys) ? '' : 'run: Main\n'}${keys}`;
  const { build, tests, problems } = compileText({
    'main.yaml': project.replace('$PORT', port),
    'api.yaml': API.replace(/(127.0.0.1):\d+/, `$1:${port}`),
    'main.test.yaml': written,
  });
  expect(problems.filter(({ severity }) => severity === 'error').map(formatProblem)).toEqual([]);
  const coverage = new Coverage(build);
  const { result } = await runTest(build, tests[0], { coverage });
  expect(dialled).toBe(0);
  return {
    said: result.failures.map(failureText).join('\n'),
    reach: coverage.report(Object.keys(build.manifest.processes)),
  };
}
const said = async (project, keys) => (await trial(project, keys)).said;
const passes = async (project, keys) => expect(await said(project, keys)).toBe('');

const GET = '  - { call: Api.get, with: { n: 1 }, into: output.got }';
const EACH = `
  - forEach: [1, 2, 3]
    concurrency: 3
    steps: [{ call: Api.get, with: { n: = $temp.item }, into: temp.one }]
    collect: = $temp.one.value
    into: output.got`;

describe('mocks', () => {
  test('a list answers one attempt after the other', () =>
    passes(
      main(GET),
      'mocks: { Api.get: [{ fault: Http.503 }, { value: 7 }] }\nexpect: { output: { got: { value: 7 } }, calls: { Api.get: 2 } }',
    ));

  test('a list that runs out fails the test', async () => {
    expect(await said(main(`${GET}\n${GET}`), 'mocks: { Api.get: [{ value: 7 }] }')).toContain('no answer for call 2');
  });

  test('"when" picks an answer by the arguments', () =>
    passes(
      main(EACH),
      `mocks: { Api.get: [{ when: { n: 2 }, result: { value: two } }, { when: {}, result: { value: other } }] }
expect: { output: { got: [other, two, other] }, calls: { Api.get: [{ n: 3 }, { n: 2 }, { n: 1 }] } }`,
    ));

  test('an expected fault may be a class of statuses, as in a catch', async () => {
    const failing = (code) => `mocks: { Api.get: { fault: ${code} } }\nexpect: { fault: Http.5xx }`;
    await passes(main(GET), failing('Http.503'));
    expect(await said(main(GET), failing('Http.404'))).toContain('should fail with Http.5xx');
  });

  test('a slow answer meets the timeout, in virtual time', () =>
    passes(
      main('  - { call: Api.post, timeout: 10m }'),
      'mocks: { Api.post: { after: 11m } }\nexpect: { fault: Timeout }',
    ));

  test('a call with no mock fails the test, though the process catches the fault', async () => {
    const text = await said(main('  - { call: Api.post, with: { n: 5 }, catch: [{ steps: [] }] }'), '');
    expect(text).toContain('Api.post has no mock, and is called with {"n":5}');
  });

  test.each([
    ['{ type: sftp, host: 127.0.0.1, port: $PORT, user: u, password: { secret: p } }', 'call: Far.list'],
    ['{ type: database, user: u, url: "postgres://127.0.0.1:$PORT/d" }', 'call: Far.query, with: { table: t }'],
    [
      '{ type: database, user: u, url: "postgres://127.0.0.1:$PORT/d" }',
      'forEach: { connection: Far, table: t }, steps: [{ wait: 1s }]',
    ],
    [
      '{ type: sftp, host: 127.0.0.1, port: $PORT, user: u, password: { secret: p } }',
      'call: Files.copy, with: { path: a, toConnection: Far }',
    ],
  ])('the server of %s is not reached by %s', async (connection, step) => {
    const project = `${main(`  - { ${step}, catch: [{ steps: [] }] }`)}\n---\n${connection.replace('{', '{ kind: connection, name: Far,')}`;
    expect(await said(project, 'files: { Files/a: x }')).toMatch(/Far.* reaches no real/);
  });

  test('the rows of a loop can be mocked', () =>
    passes(
      main(
        '  - { forEach: { connection: Files, path: a.csv }, batch: 2, steps: [{ wait: 1s }], collect: = count($temp.item), into: output.got }',
      ),
      'mocks: { Files.rows: [{ a: 1 }, { a: 2 }, { a: 3 }] }\nexpect: { output: { got: [2, 1] } }',
    ));

  test.each(['express', 'standard'])('a mocked %s subprocess does not run', async (mode) => {
    const project = `${main('  - { process: Child, with: { n: 1 }, into: output.got }')}
---\n{ kind: process, name: Child, mode: ${mode}, input: { n: integer }, output: { a: text, b: list }, steps: [{ throw: { code: Ran } }] }`;
    await passes(
      project,
      'mocks: { Child: { a: x } }\nexpect: { output: { got: { a: x, b: [] } }, calls: { Child: [{ n: 1 }] } }',
    );
    await passes(
      project,
      'mocks: { Child: { fault: { code: Full, reason: No room. } } }\nexpect: { fault: { code: Full, reason: No room. } }',
    );
    await passes(project, 'expect: { fault: Ran, calls: { Child: 1 } }');
  });
});

describe('mappings', () => {
  const MAPPING = `
kind: mapping
name: m
steps:
  - read: { connection: Files, path: in.csv }
  - lookup: { call: Api.get, with: { n: = id } }
  - derive: { day: "TO_CHAR(SYSDATE, 'YYYY-MM-DD')" }
  - write: { connection: Files, path: out.csv, fields: [id, day] }
  - filter: value != NULL
  - write: { connection: Files, path: found.csv, fields: [id] }`;
  const FILES = 'files: { Files/in.csv: "id\\na\\nb\\n" }';

  test('a lookup uses the mocks, and SYSDATE the time of the test', () =>
    passes(
      MAPPING,
      `run: m\nnow: 2020-02-29T12:00\n${FILES}
mocks: { Api.get: [{ when: { n: a }, fault: Http.404 }, { when: { n: b }, result: { value: 1 } }] }
expect: { output: { SourceRows: 2 }, files: { Files/out.csv: "id,day\\na,2020-02-29\\nb,2020-02-29\\n", Files/found.csv: "id\\nb\\n" } }`,
    ));

  test('a lookup with no mock fails the test', async () => {
    expect(await said(MAPPING, `run: m\n${FILES}\nexpect: { fault: Task.Failed }`)).toContain('Api.get has no mock');
  });

  test('a mocked task succeeds unless it says otherwise, and a task in the background is counted once', async () => {
    const project = (wait) => `${main(`  - { runTask: m, wait: ${wait}, into: output.got }`)}\n---${MAPPING}`;
    await passes(
      project(true),
      'mocks: { m: { TargetRows: 5 } }\nexpect: { output: { got: { TaskStatus: Success, TargetRows: 5 } } }',
    );
    await passes(
      project(false),
      `${FILES}\nmocks: { Api.get: {} }\nexpect: { calls: { m: 1 }, files: { Files/out.csv: true } }`,
    );
  });
});

describe('the world of a test', () => {
  test('time starts at "now", and a wait takes none', () =>
    passes(
      main(`  - wait: 30d\n  - assign: { output.got: "= substring(string(current-dateTime()), 1, 16)" }`),
      'now: 2027-01-01T06:00+01:00\nexpect: { output: { got: 2027-01-31T05:00 } }',
    ));

  test('kept state is given and expected', () =>
    passes(
      main('  - assign: { state.n: = $state.n + 1 }', 'state: { n: { type: integer, default: 0 } }'),
      'state: { n: 41 }\nexpect: { state: { n: 42 } }',
    ));

  test('a message is received once, and the next wait runs out', () =>
    passes(
      main(`
  - name: Again
    receive: Bid
    access: anonymous
    input: { n: integer }
    into: temp.bid
    timeout: 1h
    catch: [{ fault: Timeout, steps: [{ end: true }] }]
  - assign: { output.got: = $temp.bid.n }
  - { jump: Again, max: 9 }`),
      'messages: { Bid: [{ n: 1 }, { n: 2 }] }\nexpect: { output: { got: 2 } }',
    ));

  test('a second step can wait for the message that the first gave up on', () =>
    passes(
      main(`
  - receive: Bid
    access: anonymous
    timeout: 1h
    catch: [{ fault: Timeout, steps: [{ receive: Bid, access: anonymous }, { assign: { output.got: late } }] }]`),
      'messages: { Bid: [{ after: 2h, result: {} }, {}] }\nexpect: { output: { got: late } }',
    ));

  test('a subscriber that fails fails the test, unless the topic is mocked', async () => {
    const project = `${main('  - publish: News')}\n---\n{ kind: process, name: Reader, triggers: [{ subscribe: News }], steps: [{ throw: { code: Bad } }] }`;
    expect(await said(project, '')).toContain('It started Reader, which failed with Bad');
    await passes(project, 'mocks: { News: {} }\nexpect: { calls: { News: 1 } }');
  });

  test('onFailure steps must succeed', async () => {
    const project = main('  - throw: { code: First }', 'onFailure: [{ throw: { code: Second } }]');
    expect(await said(project, 'expect: { fault: First }')).toContain('Its onFailure failed with Second');
    await passes(project, 'expect: { fault: First, onFailureFault: Sec* }');
  });
});

describe('a failure', () => {
  const WRITES = main(`
  - { call: Files.write, with: { path: a.txt, content: "one\\ntwo\\nthree\\n" } }
  - email: { to: [a@example.com, b@example.com], subject: Hi, text: There }
  - assign: { output.got: { a: [1, 2] } }`);

  test.each([
    ['output:\n    got:\n      a: [1, 3]', 'main.test.yaml:7  output.got.a[2] differs.\n  expected  3\n  actual    2'],
    ['fault: Timeout', 'should fail with Timeout, and did not'],
    ['reply: { status: 202 }', 'reply differs'],
    ['calls: { Files.write: 0 }', 'The number of calls of Files.write differs.\n  expected  0\n  actual    1'],
    ['calls: { Files.write: [{ path: b.txt }] }', 'calls of Files.write[1].path differs'],
    ['emails: [{ to: a@example.com }]', 'actual    "a@example.com, b@example.com"'],
    ['emails: [{ to: [a@example.com, c@example.com] }]', 'expected  "a@example.com, c@example.com"'],
    ['emails: []', 'expected 0, found 1'],
    ['files: { Files/a.txt: "one\\n2\\nthree\\n" }', '    one\n  - 2\n  + two\n    three'],
    ['files: { Files/a.txt: "one\\ntwo\\nthree" }', 'line breaks at their ends'],
    ['files: { Files/b.txt: true }', 'There is no Files/b.txt. Files holds 1: a.txt.'],
    ['files: { Files/a.txt: false }', 'should not be there'],
    ['files: { Files/*.txt: 2 }', 'should match 2 files, and matches 1: a.txt'],
    ['files: { Files/../a.txt: true }', 'root'],
  ])('of %j says where and what', async (expectation, text) => {
    expect(await said(WRITES, `expect:\n  ${expectation}`)).toContain(text);
  });

  test('of the run names the step and its line', async () => {
    expect(await said(main('  - { name: Load, call: Files.read, with: { path: x } }'), '')).toContain(
      'File.NotFound in step "Load" (main.yaml:6)',
    );
  });
});

test('coverage sees through fused states, and into iterations, subprocesses and onFailure', async () => {
  const project = `${main(
    `
  - forEach: { connection: Files, path: a.csv }
    steps:
      - decide:
          - when: $temp.item.a = 'x'
            steps: [{ process: Child }]
          - otherwise:
              - { name: Not in a round, do: [{ wait: 1s }] }`,
    'onFailure: [{ name: Not after failure, wait: 1s }]',
  )}
---
kind: process
name: Child
temp: { a: integer }
steps:
  - assign: { temp.a: 1 }
  - decide:
      - { when: $temp.a = 1, steps: [{ assign: { temp.a: 2 } }] }
      - otherwise: [{ assign: { temp.a: 3 } }]`;
  const { said, reach } = await trial(project, 'files: { Files/a.csv: "a\\nx\\n" }');
  expect(said).toBe('');
  expect(reach).toMatchObject({ steps: 10, reached: 6 });
  expect(reach.unreached.map(({ process, line }) => `${process}:${line}`)).toEqual(['Main:13', 'Main:4', 'Child:22']);
});
