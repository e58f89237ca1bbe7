import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { callsTo } from '../console/served.ts';
import { cliProject, eventually, writeFiles } from '../support/cli.ts';
import { upstream } from '../support/service.ts';

const definitions = (url) => `
kind: project
name: demo
---
kind: connector
name: Api
actions:
  Open:
    writes: false
    input: { pin: { type: text, secret: true, testWith: "0000" } }
    request: { path: /open, json: { pin: = $input.pin } }
    output: { ticket: { type: text, secret: true, value: = $response.body.ticket } }
  Use:
    input: { ticket: text, code: text }
    request: { path: /use, headers: { Authorization: "Bearer {$input.ticket}" }, json: { code: = $input.code } }
---
kind: connection
name: Api
type: service
connector: Api
baseUrl: ${url}
---
kind: process
name: Main
access: anonymous
input: { pin: { type: text, secret: true } }
state: { last: text }
output: { ticket: text, status: integer }
steps:
  - { call: Api.Open, with: { pin: = $input.pin }, into: temp.session }
  - assign: { output.ticket: = $temp.session.ticket, state.last: = $temp.session.ticket }
  - reply: {}
  - { receive: Code, access: anonymous, input: { code: { type: text, secret: true } }, into: temp.message }
  - { call: Api.Use, with: { ticket: = $temp.session.ticket, code: = $temp.message.code }, into: temp.used }
  - assign: { output.status: = $temp.used.status }
---
kind: process
name: Short
input: { pin: { type: text, secret: true } }
output: { same: text }
steps: [{ assign: { output.same: = $input.pin } }]
`;

const OWN_TEST = `
kind: test
name: sees secrets in clear
run: Main
input: { pin: "1234" }
mocks: { Api.Open: { ticket: abc }, Api.Use: { status: 200 } }
messages: { Code: { code: xyz } }
expect:
  output: { ticket: abc }
  reply: { output: { ticket: abc } }
  state: { last: abc }
  calls: { Api.Open: [{ pin: "1234" }], Api.Use: [{ ticket: abc, code: xyz }] }
`;

test('the caller and the service get secret fields, and no command, page, log or file does', async () => {
  const { url: serviceUrl, requests } = await upstream(({ url, headers, body }) => ({
    json: url === '/open' ? { ticket: 'ticket-zq81x' } : { echo: [headers.authorization, body] },
  }));
  const project = cliProject({ 'main.yaml': definitions(serviceUrl), 'main.test.yaml': OWN_TEST });
  const { url, printed, kill } = await project.serve();
  const call = callsTo(url);

  const answer = await fetch(`${url}/active-bpel/public/rt/demo/Main?pin=pin-zq81x`);
  expect(await answer.json()).toEqual({ ticket: 'ticket-zq81x', status: null });
  const runId = answer.headers.get('x-run-id');
  await call('sendMessage', { runId, name: 'Code', values: { code: 'code-zq81x' } });
  await eventually(async () => expect((await call('run', { runId })).status).toBe('SUCCESS'));
  expect(requests.map(({ headers, body }) => [headers.authorization, body])).toEqual([
    [undefined, '{"pin":"pin-zq81x"}'],
    ['Bearer ticket-zq81x', '{"code":"code-zq81x"}'],
  ]);
  const shown = [
    await call('run', { runId }),
    await call('outcome', { runId }),
    await call('runForm', { name: 'Main', isTask: false, values: { pin: 'pin-zq81x' } }),
    await call('testAction', { name: 'Api', action: 'Open', values: { pin: 'pin-zq81x' } }),
  ];
  await kill('SIGTERM');

  const saved = await project.cli('runs', runId, '--as-test');
  expect(saved).toMatchObject({ code: 0, stdout: expect.stringContaining('pin: secret-1') });
  shown.push(await project.json('runs', runId), await project.json('state', 'Main'));
  shown.push(await project.cli('run', 'Short', 'pin=pin-zq81x'));
  for (const each of shown) expect(JSON.stringify(each)).toContain('[secret]');
  expect((await project.json('run', 'Short', 'pin=pin-zq81x')).output).toEqual({ same: 'pin-zq81x' });

  writeFiles(project.dir, { 'saved.test.yaml': saved.stdout });
  const sent = requests.length;
  expect(await project.json('test')).toMatchObject({ passed: 2, failed: 0 });
  expect(requests).toHaveLength(sent);

  const files = fs.readdirSync(project.root, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const stored = files.map((file) => fs.readFileSync(path.join(file.parentPath, file.name), 'latin1'));
  expect(stored.join()).toContain('[secret:');
  expect(JSON.stringify([shown, printed, stored]).match(/.{0,80}zq81x/gi)).toBeNull();
});
