import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { lintMachine } from '#compiler/asl/lint.ts';
import { compile } from '#compiler/compile.ts';
import { memoryFiles } from '#loader/project-files.ts';
import { TEXT } from '#model/fields.ts';
import { localSecrets, withSealingKey } from '#platform/local/secrets.ts';
import { postMessage } from '#runs/messages.ts';
import { resumeRun } from '#runs/resume.ts';
import { executionOf } from '#runs/run.ts';
import { Sealer, sealGiven } from '#runs/sealing.ts';
import { randomOf, seeds } from '../checks/random.ts';
import { scratchFolder, writeFiles } from '../support/cli.ts';
import { buildText } from '../support/compile.ts';
import { hostProject } from '../support/host.ts';
import { upstream } from '../support/service.ts';

const TOKEN = 'tk<9"f&Zq81x';
const PASSWORD = 'hunter2-Vb77';
/** Parts that no escaping changes. */
const TRACES = ['Zq81x', 'ZQ81X', 'Vb77', btoa(TOKEN).slice(0, 12), btoa(`ada:${PASSWORD}`).slice(0, 20)];

const api = (url) => `
kind: connector
name: Api
actions:
  Enter:
    input: { phrase: { type: text, secret: true } }
    request: { path: /enter, json: { phrase: = $input.phrase } }
    output:
      pass: { type: text, secret: true, value: = $response.body.access_token }
      who: { type: text, value: = $response.body.user }
  Repeat:
    request: { path: /enter }
    output:
      pass: { type: text, secret: true, value: = $response.body.odd }
      encoded: = util:base64Encode($response.body.odd)
      all: = $response.body
      raw: = $response.text
  Login:
    request: { method: POST, path: /enter }
  Fetch:
    request: { path: /enter }
    output: { t: = $response.body.access_token, headers: = $response.headers }
  Use:
    input: { value: any }
    request: { path: /use, json: { value: = $input.value } }
    output: { said: = $response.body.said }
---
kind: connection
name: Api
type: service
connector: Api
baseUrl: ${url}
---
kind: connection
name: Files
type: files
`;

async function project(yaml, answerUse = () => ({ json: { said: 'ok' } }), replace = {}) {
  const used = [];
  const server = await upstream(({ method, url, body }) => {
    if (url === '/use') return answerUse(JSON.parse(body).value, used.push(JSON.parse(body).value));
    if (method === 'GET' && yaml.includes('Api.Repeat')) return { json: { odd: PASSWORD, user: 'ada' } };
    return { json: { access_token: TOKEN, user: 'ada', expires_in: 60 }, headers: { 'set-cookie': 'sid=Zq81x' } };
  });
  const hosted = await hostProject({ 'main.yaml': yaml, 'api.yaml': api(server.url) }, replace);
  for (const { definition, mode } of Object.values(hosted.build.machines))
    expect(lintMachine(definition, mode)).toEqual([]);
  return {
    ...hosted,
    used,
    server,
    open: (value) => new Sealer(hosted.platform.secrets).open(value),
    /** Where a secret stands in clear: in the data folder, the log, a run's record or its history. */
    async leaks() {
      const runs = await hosted.list();
      const histories = await Promise.all(runs.map((run) => hosted.platform.machines.history(executionOf(run))));
      const files = fs
        .readdirSync(hosted.data, { recursive: true, withFileTypes: true })
        .filter((each) => each.isFile());
      const places = [
        ...Object.entries({ runs, histories, log: hosted.logged }).map(([name, all]) => [name, JSON.stringify(all)]),
        ...files.map((file) => [file.name, fs.readFileSync(path.join(file.parentPath, file.name), 'latin1')]),
      ];
      return places.filter(([, text]) => TRACES.some((trace) => text.includes(trace))).map(([name]) => name);
    },
  };
}

const main = (rest, mode = 'standard') => `kind: process\nname: Main\nmode: ${mode}\n${rest}\n`;
const ENTER = '{ call: Api.Enter, into: temp.login }';

describe.each(['standard', 'express'])('in a %s run', (mode) => {
  test('every formula gives what it would of the value in clear', async () => {
    const cases = {
      "= 'Bearer ' || $temp.login.pass": `Bearer ${TOKEN}`,
      'Bearer {$temp.login.pass}!': `Bearer ${TOKEN}!`,
      '= upper-case($temp.login.pass)': TOKEN.toUpperCase(),
      "= string-length('x' || $temp.login.pass)": TOKEN.length + 1,
      "= starts-with($temp.login.pass, 'tk')": true,
      '= $temp.login.pass = $temp.copy': true,
      '= util:base64Encode($temp.copy)': btoa(TOKEN),
      '= util:toJSON($temp.login)': JSON.stringify({ pass: TOKEN, who: 'ada' }),
      'all {$temp.login}': `all ${JSON.stringify({ pass: TOKEN, who: 'ada' })}`,
      '= substring($temp.login/pass, 1, 2)': 'tk',
      "= string-length(list:head(($temp.copy, 'b')))": TOKEN.length,
      "= string-length(if ($temp.copy) then $temp.copy else 'none')": TOKEN.length,
      '= let $l := $temp.login return string-length($l.pass)': TOKEN.length,
      '= string-length($temp.box.inner[1])': TOKEN.length,
      '= upper-case($temp.login.who)': 'ADA',
    };
    const uses = Object.keys(cases).map((value) => `  - { call: Api.Use, with: { value: ${JSON.stringify(value)} } }`);
    const steps = `  - ${ENTER}\n  - assign: { temp.copy: = $temp.login.pass, temp.box: { inner: [= $temp.copy] } }`;
    const p = await project(main(`temp: { copy: text, box: any }\nsteps:\n${steps}\n${uses.join('\n')}`, mode));
    expect((await p.run('Main')).fault).toBeUndefined();
    expect(p.used).toEqual(Object.values(cases));
    expect(await p.leaks()).toEqual([]);
  });

  test('an input stays sealed through a subprocess, and its output', async () => {
    const p = await project(`${main(
      `input: { phrase: { type: text, secret: true } }
output: { header: text, length: integer }
steps:
  - { process: Child, with: { word: = $input.phrase }, into: temp.child }
  - assign: { output.header: = $temp.child.header, output.length: = string-length($temp.child.header) }`,
      mode,
    )}---
kind: process
name: Child
input: { word: text }
output: { header: text }
steps: [{ assign: { output.header: "= 'Basic ' || util:base64Encode('ada:' || $input.word)" } }]`);
    const { output } = await p.run('Main', { phrase: PASSWORD });
    const header = `Basic ${btoa(`ada:${PASSWORD}`)}`;
    expect(await p.open(output)).toEqual({ header, length: header.length });
    expect(await p.leaks()).toEqual([]);
  });
});

test('the search for leaks finds a value that is not secret', async () => {
  const p = await project(main('input: { password: { type: text, secret: false } }\nsteps: [{ wait: 1s }]'));
  await p.run('Main', { password: PASSWORD });
  expect(await p.leaks()).not.toEqual([]);
});

test('credentials are secret by their names, with nothing declared', async () => {
  const p = await project(
    main(`input: { password: text }
output: { user: text, seconds: integer, length: integer }
steps:
  - { call: Api.Login, into: temp.login }
  - { call: Api.Fetch, into: temp.other }
  - { call: Api.Use, with: { value: ["= 'Bearer ' || $temp.login.body.access_token", = $temp.other.t, = $input.password] } }
  - { call: Api.Use, with: { value: = $temp.other.headers.set-cookie } }
  - assign:
      output.user: = upper-case($temp.login.body.user)
      output.seconds: = $temp.login.body.expires_in
      output.length: = string-length(util:toJSON($temp.login.body))`),
  );
  const { output } = await p.run('Main', { password: PASSWORD });
  const length = JSON.stringify({ access_token: TOKEN, user: 'ada', expires_in: 60 }).length;
  expect(output).toEqual({ user: 'ADA', seconds: 60, length });
  expect(p.used).toEqual([[`Bearer ${TOKEN}`, TOKEN, PASSWORD], 'sid=Zq81x']);
  expect(await p.leaks()).toEqual([]);
});

test('a token is kept in state, and read by a step that comes before the one that assigns it', async () => {
  const p = await project(
    main(`state: { held: text }
output: { length: integer }
steps:
  - assign: { output.length: = string-length($state.held) }
  - decide:
      - when: not($state.held)
        steps: [${ENTER}, { assign: { state.held: = $temp.login.pass } }]
  - { call: Api.Use, with: { value: = $state.held } }`),
  );
  expect((await p.run('Main')).output).toEqual({ length: 0 });
  expect((await p.run('Main')).output).toEqual({ length: TOKEN.length });
  expect(p.server.requests.map(({ url }) => url)).toEqual(['/enter', '/use', '/use']);
  expect(p.used).toEqual([TOKEN, TOKEN]);
  expect(await p.leaks()).toEqual([]);
});

test('secrets go through loops, branches, jumps and topics', async () => {
  const p = await project(`${main(`temp: { all: list, left: text, n: { type: integer, default: 0 } }
steps:
  - { name: Again, assign: { temp.n: = $temp.n + 1 } }
  - { call: Api.Use, with: { value: = string-length($temp.login.pass) } }
  - ${ENTER}
  - decide: [{ when: $temp.n = 1, steps: [{ jump: Again, max: 2 }] }]
  - { forEach: [1], concurrency: 2, collect: "{$temp.item}{$temp.login.pass}", into: temp.all }
  - forEach: = $temp.all
    steps: [{ parallel: [{ steps: [{ assign: { temp.left: = $temp.item } }] }] }]
  - { publish: News, with: { word: = $temp.left } }`)}---
kind: process
name: Listener
input: { word: text }
triggers: [{ subscribe: News }]
steps: [{ call: Api.Use, with: { value: = upper-case($input.word) } }]`);
  expect((await p.run('Main')).fault).toBeUndefined();
  expect(p.used).toEqual([0, TOKEN.length, `1${TOKEN.toUpperCase()}`]);
  expect(await p.leaks()).toEqual([]);
});

test('an echo is redacted in a reply and in a fault, and a resumed run still has the token', async () => {
  const p = await project(
    main(`output: { said: text }
steps:
  - ${ENTER}
  - { call: Api.Use, with: { value: "Bearer {$temp.login.pass}" }, into: temp.used }
  - assign: { output.said: = $temp.used.said }`),
    (value, count) => ({ status: count === 1 ? 400 : 200, json: { said: `got ${value}` } }),
  );
  const failed = await p.run('Main');
  expect(failed.fault.detail.body).toEqual({ said: 'got Bearer [secret]' });
  await resumeRun(p.platform, failed);
  await p.host.idle();
  expect((await p.read(failed)).output).toEqual({ said: 'got Bearer [secret]' });
  expect(p.used).toEqual([`Bearer ${TOKEN}`, `Bearer ${TOKEN}`]);
  expect(await p.leaks()).toEqual([]);
});

test('an id that is only named like a secret comes back whole', async () => {
  const p = await project(
    main(
      'input: { token: text }\noutput: { r: any }\nsteps: [{ call: Api.Use, with: { value: = $input.token }, into: output.r }]',
    ),
    (said) => ({ json: { said } }),
  );
  expect((await p.run('Main', { token: 'tok_1234567890abcdef' })).output).toEqual({
    r: { said: 'tok_1234567890abcdef' },
  });
});

test.each([
  ['{ throw: { code: No, reason: "Not {$temp.login.pass}", detail: = $temp.login } }', 'Not [secret]'],
  ['{ assign: { temp.n: = $temp.login.pass } }', '"[secret]"'],
  ['{ assign: { temp.n: = xs:integer($temp.login.pass) } }', '[secret]'],
  ['{ call: Files.read, with: { path: "{$temp.login.pass}.txt" } }', '[secret].txt'],
])('the fault of %s holds no secret', async (step, said) => {
  const p = await project(main(`temp: { n: integer }\nsteps: [${ENTER}, ${step}]`));
  expect((await p.run('Main')).fault.reason).toContain(said);
  expect(await p.leaks()).toEqual([]);
});

test('a secret is escaped in the HTML of a mail', async () => {
  const p = await project(
    `kind: project\nname: demo\nmail: { from: a@example.com }\n---\n${main(
      `steps: [${ENTER}, { email: { to: b@example.com, subject: Key, html: "<b>{$temp.login.pass}</b>" } }]`,
    )}`,
  );
  await p.run('Main');
  const [mail] = await p.leaks();
  expect(await p.leaks()).toEqual([expect.stringMatching(/\.eml$/)]);
  expect(fs.readFileSync(path.join(p.data, 'outbox', mail), 'utf8')).toContain('<b>tk&#60;9&#34;f&#38;Zq81x</b>');
});

test('the target of "into" seals what a file holds, and a new secret is never in clear', async () => {
  const p = await project(
    main(`temp: { file: { type: object, secret: true } }
output: { made: { type: text, secret: true }, shown: { type: text, secret: false } }
steps:
  - { call: Files.read, with: { path: key.txt }, into: temp.file }
  - { call: Api.Use, with: { value: = $temp.file.content } }
  - assign: { output.made: = util:generateUUID(), output.shown: "= substring($temp.file.content, 1, 3)" }`),
  );
  fs.mkdirSync(path.join(p.data, 'files/Files'), { recursive: true });
  fs.writeFileSync(path.join(p.data, 'files/Files/key.txt'), PASSWORD);
  const { output } = await p.run('Main');
  expect(p.used).toEqual([PASSWORD]);
  expect(output).toEqual({ made: expect.stringMatching(/^\[secret:/), shown: 'hun' });
  expect((await p.open(output)).made).toMatch(/^[\da-f-]{36}$/);
  expect(await p.leaks()).toEqual(['key.txt']);
});

test("a secret in a file's path is not in the journal, and a repeat of the step still finds its file", async () => {
  const twice = (_id, event, real) => real(event).then(() => real(event));
  const p = await project(
    main(`input: { phrase: { type: text, secret: true } }
steps:
  - { call: Files.move, with: { from: a.txt, to: "done/{$input.phrase}.txt" } }`),
    undefined,
    { invoke: twice },
  );
  writeFiles(p.data, { 'files/Files/a.txt': 'a' });
  const { table } = p.platform;
  const put = table.put.bind(table);
  const written = [];
  // The step's end is never recorded, so its repeat has only the note.
  vi.spyOn(table, 'put').mockImplementation(async (key, value, options) => {
    written.push(JSON.stringify(value));
    return put(
      key,
      value.done ? { ...value, done: undefined, notes: JSON.parse(written.at(-2)).notes } : value,
      options,
    );
  });
  expect((await p.run('Main', { phrase: PASSWORD })).status).toBe('SUCCESS');
  expect(written.filter((each) => each.includes('"gone":"a.txt"'))).not.toEqual([]);
  expect(written.filter((each) => each.includes(PASSWORD))).toEqual([]);
  expect(await p.leaks()).toEqual([]);
});

test("a task's parameter is used, and is in neither its report nor its log", async () => {
  const p = await project(`${main(`steps: [${ENTER}, { runTask: m, with: { Word: = $temp.login.pass } }]`)}---
kind: mapping
name: m
parameters: { Word: text, Pin: { type: text, secret: true } }
steps:
  - read: { connection: Files, path: in.csv }
  - derive: { a: LENGTH($$Word), b: LENGTH($$Pin) }
  - write: { connection: Files, path: out.csv }`);
  const files = path.join(p.data, 'files/Files');
  fs.mkdirSync(files, { recursive: true });
  fs.writeFileSync(path.join(files, 'in.csv'), 'id\n1\n');
  await p.run('Main');
  expect(fs.readFileSync(path.join(files, 'out.csv'), 'utf8')).toMatch(/1,12,\r?\n/);
  await p.run('m', { Pin: PASSWORD });
  expect(fs.readFileSync(path.join(files, 'out.csv'), 'utf8')).toMatch(/1,,12/);
  expect(await p.leaks()).toEqual([]);
});

test('a secret column is sealed in the rows of a loop over a file', async () => {
  const p = await project(
    main(`temp: { row: { type: object, fields: { user: text, pin: { type: text, secret: true } } } }
steps:
  - forEach: { connection: Files, path: users.csv }
    as: row
    steps: [{ call: Api.Enter, with: { phrase: "= $temp.row.user || ':' || upper-case($temp.row.pin)" } }]`),
  );
  writeFiles(p.data, { 'files/Files/users.csv': 'user,pin\nada,Zq81x\n' });
  expect((await p.run('Main')).fault).toBeUndefined();
  expect(JSON.parse(p.server.requests[0].body)).toEqual({ phrase: 'ada:ZQ81X' });
  expect(await p.leaks()).toEqual(['users.csv']);
});

describe('a message and the output of a subprocess', () => {
  const definitions = (secret) => `${main(`access: anonymous
output: { lengths: list }
steps:
  - { receive: Code, access: anonymous, input: { code: { type: text, secret: ${secret} } }, into: temp.got }
  - { process: Child, into: temp.child }
  - assign: { output.lengths: "= (string-length($temp.got.code), string-length($temp.child.word))" }`)}---
kind: process
name: Child
mode: standard
output: { word: { type: text, secret: ${secret} } }
steps: [{ assign: { output.word: = util:generateUUID() } }]`;

  test.each([
    [true, true],
    [false, true],
    [true, false],
  ])('are right in a run that began with secret: %s, after a deploy with %s', async (before, after) => {
    const p = await project(definitions(before));
    const run = await p.start('Main');
    await p.host.reload(buildText({ 'main.yaml': definitions(after) }));
    const { platform } = p.host;
    const { input } = platform.manifest.processes.Main.messages.Code;
    await postMessage(platform, run, 'Code', await sealGiven(platform.secrets, input, { code: PASSWORD }));
    expect((await p.ended(run)).output).toEqual({ lengths: [PASSWORD.length, 36] });
    if (before && after) expect(await p.leaks()).toEqual([]);
  });
});

test('the outputs that repeat a secret output are sealed with it', async () => {
  const p = await project(main('output: { got: any }\nsteps: [{ call: Api.Repeat, into: output.got }]'));
  const { got } = (await p.run('Main')).output;
  const all = { odd: PASSWORD, user: 'ada' };
  expect(await p.open(got)).toEqual({ pass: PASSWORD, encoded: btoa(PASSWORD), all, raw: JSON.stringify(all) });
  expect(got.encoded).toMatch(/^\[secret:/);
  expect(await p.leaks()).toEqual([]);
});

test('onFailure gets the input as the latest deploy declares it', async () => {
  const definitions = (secret) =>
    main(`input: { word: { type: text, secret: ${secret} } }
steps: [{ receive: Go, access: anonymous }, { throw: { code: No } }]
onFailure: [{ call: Api.Use, with: { value: = string-length($input.word) } }]`);
  const p = await project(definitions(true));
  const run = await p.start('Main', { word: PASSWORD });
  await p.host.reload(buildText({ 'main.yaml': definitions(false), 'api.yaml': api(p.server.url) }));
  await postMessage(p.host.platform, run, 'Go', {});
  await p.ended(run);
  await p.host.idle();
  expect(p.used).toEqual([PASSWORD.length]);
});

test('onFailure is not given a secret input that the latest deploy has renamed', async () => {
  const definitions = (name) =>
    main(`input: { ${name}: { type: text, secret: true }, login: { type: object, fields: { ${name}: { type: text, secret: true } } } }
steps: [{ receive: Go, access: anonymous }, { throw: { code: No } }]
onFailure: [{ call: Api.Use, with: { value: failed } }]`);
  const p = await project(definitions('word'));
  const run = await p.start('Main', { word: PASSWORD, login: { word: PASSWORD } });
  await p.host.reload(buildText({ 'main.yaml': definitions('phrase'), 'api.yaml': api(p.server.url) }));
  await postMessage(p.host.platform, run, 'Go', {});
  await p.ended(run);
  await p.host.idle();
  expect(p.used).toEqual(['failed']);
  expect(await p.leaks()).toEqual([]);
});

describe('an input that is only named like a secret gives the same result as under another name', () => {
  const use = (value) => `{ call: Api.Use, with: { value: ${JSON.stringify(value)} } }`;
  const length = (of) => use(`= string-length(${of})`);
  const others = `---
{ kind: process, name: Child, input: { n: any }, output: { n: any }, steps: [{ assign: { output.n: = $input.n } }] }
---
{ kind: lookup, name: Tasks, values: { "2": copy } }
---
kind: mapping
name: copy
steps: [{ read: { connection: Files, path: in.csv } }, { write: { connection: Files, path: out.csv } }]`;

  test.each([
    ['as a position', use("= subsequence(('a', 'b', 'c'), $input.NAME, 1)"), use("= remove(('a', 'b'), $input.NAME)")],
    ['in arithmetic', use('= $input.NAME + 1'), use('= $input.NAME > 10'), use("= ('a', 'b')[$input.NAME]")],
    ['in a number', 'assign: { temp.n: = $input.NAME }', use('= $temp.n')],
    [
      'in a member',
      'assign: { temp.box.token: = $input.NAME, temp.box.b: x }',
      length('$temp.box/token'),
      use('= $temp.box'),
    ],
    ['in a branch', '{ parallel: [{ steps: [{ assign: { temp.box.a: = $input.NAME } }] }] }', length('$temp.box.a')],
    ...[1, 2].map((concurrency) => [
      `in batches, ${concurrency} at a time`,
      `{ forEach: [= $input.NAME], batch: 2, concurrency: ${concurrency}, collect: "= $temp.item[1]", into: temp.all }`,
      length('$temp.all[1]'),
    ]),
    [
      'in a field that two results share',
      '{ call: Api.Use, into: temp.r }',
      '{ process: Child, with: { n: = $input.NAME }, into: temp.r }',
      length('$temp.r.n'),
    ],
    [
      'in a loop over a file',
      `{ forEach: { connection: Files, path: in.csv }, steps: [${use('= $input.NAME = $temp.item.a')}] }`,
    ],
    ...[true, false].map((wait) => [
      `in the name of a task, with wait: ${wait}`,
      `{ runTask: "= lookup('Tasks', $input.NAME)", allow: [copy], wait: ${wait}, into: temp.task }`,
      use('= $temp.task.TaskStatus'),
    ]),
  ])('%s', async (_, ...steps) => {
    const usedWith = async (name) => {
      const yaml = main(`input: { NAME: text }\ntemp: { n: integer, box: object }\nsteps: [${steps}]`);
      const p = await project(yaml.replaceAll('NAME', name) + others);
      writeFiles(p.data, { 'files/Files/in.csv': 'a\n2\n' });
      expect((await p.run('Main', { [name]: '2' })).fault).toBeUndefined();
      await p.host.idle();
      return p.used;
    };
    expect(await usedWith('token')).toEqual(await usedWith('offset'));
  });
});

test('a short id that is named like a secret does not garble the other values of a fault', async () => {
  const p = await project(
    main(`input: { sessionId: text }
output: { order: text }
steps:
  - call: Api.Use
    with: { value: = $input.sessionId }
    catch: [{ into: temp.fault, steps: [{ assign: { output.order: = string($temp.fault.detail) } }] }]`),
    () => ({ status: 409, json: { order: 'A457' } }),
  );
  expect((await p.run('Main', { sessionId: '45' })).output.order).toContain('A457');
});

test('an input that is passed to a secret is sealed from the start', async () => {
  const p = await project(main('input: { word: text }\nsteps: [{ call: Api.Enter, with: { phrase: = $input.word } }]'));
  await p.run('Main', { word: PASSWORD });
  expect(JSON.parse(p.server.requests[0].body)).toEqual({ phrase: PASSWORD });
  expect(await p.leaks()).toEqual([]);
});

test('a repeated key finds its run, and a sealed value is refused as input', async () => {
  const p = await project(
    main('input: { password: text }\noutput: { same: text }\nsteps: [{ assign: { output.same: = $input.password } }]'),
  );
  const first = await p.run('Main', { password: PASSWORD }, { key: 'k' });
  expect((await p.run('Main', { password: PASSWORD }, { key: 'k' })).runId).toBe(first.runId);
  await expect(p.start('Main', { password: 'other' }, { key: 'k' })).rejects.toThrow('another input');
  await expect(p.start('Main', { password: first.output.same })).rejects.toThrow('holds a sealed secret');
});

test.each([
  ['input: { pin: { type: integer, secret: true } }\nsteps: [{ end: true }]', 'misplaced', 'Write "type: text"'],
  [
    `temp: { key: { type: text, secret: true } }\nsteps: [${ENTER}, { assign: { temp.key: = $temp.login.who } }]`,
    'secret-in-clear',
    'temp.key is secret, but $temp.login is not',
  ],
  [
    'temp: { item: { type: text, secret: true } }\nsteps: [{ forEach: [a], steps: [{ call: Api.Fetch }] }]',
    'secret-in-clear',
    "temp.item is secret, but the loop's list is not",
  ],
  [
    'temp: { key: { type: text, secret: true } }\nsteps: [{ call: Api.Login, into: temp.r }, { assign: { temp.key: = $temp.r.body.sid } }]',
    'secret-in-clear',
    'temp.key is secret, but $temp.r is not',
  ],
])('check refuses %s', (yaml, code, message) => {
  const host = memoryFiles('/p', { 'main.yaml': main(yaml), 'api.yaml': api('http://127.0.0.1:9') });
  expect(compile({ dir: '/p', host }).problems).toMatchObject([{ code, message: expect.stringContaining(message) }]);
});

describe('the sealing key', () => {
  const sealerIn = (data) => new Sealer(withSealingKey(localSecrets(data, {}), data));

  test('is made once, for its owner only, and opens nothing of another environment', async () => {
    const [here, there] = [scratchFolder(), scratchFolder()];
    const sealed = await sealerIn(here).seal(PASSWORD, { ...TEXT, secret: true });
    expect(await sealerIn(here).open(sealed)).toBe(PASSWORD);
    expect(fs.statSync(path.join(here, 'sealing.key')).mode & 0o777).toBe(0o600);
    await expect(sealerIn(there).open(sealed)).rejects.toThrow('sealed with another key');
  });

  test('opens a value in the stored format', async () => {
    const sealer = new Sealer({ read: async () => 'a key' });
    expect(
      await sealer.open('[secret:AX4YKA7rEv0JNZAkB_AgVsQMn04Rml25blY7_9EsYT9GY6b6KX4PUSoC6r8ph9rMQIEyYCYCQmHGHFZiiQ]'),
    ).toBe('format 1');
  });
});

test('random formulas give the same of secret input as of input in clear', async () => {
  const texts = [
    '$input.word',
    '$input.user.pin',
    '$input.user/name',
    '$input.users[2]/pin',
    '$input.open.a',
    "'lit'",
    '$temp.held',
  ];
  const wrappers = [
    (a, b) => `(${a} || ${b})`,
    (a, b) => `(if (${a} = ${b}) then ${a} else ${b})`,
    (a, b) => `(${a}, ${b})[2]`,
    (a, b) => `list:head(list:tail(list:append(${a}, ${b})))`,
    (a, b) => `(let $x := ${a} return concat($x, ${b}))`,
    (a, b) => `string-join(for $u in $input.users where $u.pin != ${a} return $u.pin, ${b})`,
    (a, b) => `string(($input.users[pin = ${a}]/name, ${b})[1])`,
    (a, b) => `(switch (${a}) case 'p"1' return 'one' default return ${b})`,
    (a, b) => `(try { string(xs:integer(${a})) } catch * { ${b} })`,
    (a) => `substring(${a}, 2, 9)`,
    (a) => `upper-case(${a})`,
    (a) => `string(string-length(${a}))`,
    (a) => `xs:string(${a})`,
    (a) => `string(<a>{${a}}</a>)`,
    (a) => `(util:toJSON($input.user) || ${a})`,
    (a) => `($input.open || $input.users.pin || ${a})`,
  ];
  const input = {
    word: 'p"1',
    user: { name: 'ada', pin: '0042' },
    users: [
      { name: 'bo', pin: 'p"1' },
      { name: 'cy', pin: 'é\\' },
    ],
    open: { a: 'x<y', n: 7 },
  };
  for (const seed of seeds(4)) {
    const { pick } = randomOf(seed);
    const formula = (depth) => (depth === 0 ? pick(texts) : pick(wrappers)(formula(depth - 1), formula(depth - 1)));
    const steps = Array.from({ length: 8 }, (_, index) => [
      { assign: { 'temp.held': `= ${formula(pick([1, 2]))}` } },
      {
        assign: {
          [`output.all.n${index}`]: '= (string-length($temp.held), $temp.held)',
          'temp.held': '= substring($temp.held, 1, 5)',
        },
      },
    ]).flat();
    const outputWith = async (secret) => {
      const user = { type: 'object', fields: { name: 'text', pin: { type: 'text', ...secret } } };
      const fields = {
        word: { type: 'text', ...secret },
        user,
        users: { type: 'list', of: user },
        open: { type: 'any', ...secret },
      };
      const process = {
        kind: 'process',
        name: 'Main',
        input: fields,
        temp: { held: 'text' },
        output: { all: 'any' },
        steps,
      };
      const p = await hostProject(stringify(process, { aliasDuplicateObjects: false }), { store: 'memory' });
      const { output, fault } = await p.run('Main', input);
      expect(fault, `seed ${seed}`).toBeUndefined();
      return new Sealer(p.platform.secrets).open(output);
    };
    expect(await outputWith({ secret: true }), `seed ${seed}`).toEqual(await outputWith({}));
  }
});
