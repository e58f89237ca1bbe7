import { expect, test } from 'vitest';
import { readLog } from '#host/local/log.ts';
import { eventually } from '../support/cli.ts';
import { basic, PRIVATE, PUBLIC, STATUS, served, stageEvent } from '../support/gateway.ts';

const process = (name, rest) => `kind: process\nname: ${name}\naccess: anonymous\n${rest}\n`;

const WAITS = process(
  'Waits',
  `output: { ok: boolean }
steps:
  - receive: Approval
    access: { users: [raj] }
    input: { ok: { type: boolean, required: true } }
    into: temp.answer
  - assign: { output.ok: = $temp.answer.ok }`,
);

/** A request that API Gateway got 25 s ago. */
const overdue = (path) => stageEvent(path, { requestContext: { requestTimeEpoch: Date.now() - 25_000 } });

test('a slow process answers 202 with its status URL, goes on, and takes one message, whose sender is logged', async () => {
  const { host, call } = await served(WAITS);
  const { statusCode, headers, body } = await host.invoke('gateway', overdue(`${PUBLIC}/Waits`));
  const { RunId } = JSON.parse(body);
  expect([statusCode, headers['X-Run-Id']]).toEqual([202, RunId]);
  expect(headers.Location).toBe(`https://abc.execute-api.test/v1${STATUS}/${RunId}`);
  expect((await call(`${STATUS}/${RunId}`)).body).toEqual({
    ...{ runId: RunId, assetName: 'Waits', status: 'RUNNING', startTime: expect.any(String) },
    ...{ endTime: null, output: null, fault: null },
  });

  const send = async (name, json, headers) =>
    (await call(`/active-bpel/services/runs/${RunId}/${name}`, { json, headers })).status;
  expect(await send('Approval', { ok: true })).toBe(401);
  expect(await send('Approval', { ok: true }, basic('ops'))).toBe(403);
  expect(await send('Other', { ok: true }, basic('raj'))).toBe(404);
  expect(await send('Approval', {}, basic('raj'))).toBe(400);
  expect(await send('approval', { ok: false }, basic('raj'))).toBe(202);
  expect(await send('Approval', { ok: true }, basic('raj'))).toBe(409);
  await eventually(async () => expect((await call(`${STATUS}/${RunId}`)).body.output).toEqual({ ok: false }));
  expect(await readLog(host.platform.table, RunId)).toMatchObject([{ message: 'Approval was sent by raj.' }]);
});

test.each([
  ['url', STATUS],
  ['messagesUrl', '/active-bpel/services/runs'],
])('$run.%s carries the stage', async (field, path) => {
  const { host } = await served(
    process('Url', `output: { url: text }\nsteps: [{ assign: { output.url: = $run.${field} } }]`),
  );
  const { headers, body } = await host.gateway(stageEvent(`${PUBLIC}/Url`));
  expect(JSON.parse(body).url).toBe(`https://abc.execute-api.test/v1${path}/${headers['X-Run-Id']}`);
});

test('a reply answers with its status while the run goes on', async () => {
  const early = (name, status) =>
    process(
      name,
      `output: { a: integer }\nsteps: [{ assign: { output.a: 1 } }, { reply: { status: ${status} } }, { wait: 1h }]`,
    );
  const { call } = await served(`${early('Made', 201)}---\n${early('Quiet', 204)}`);
  expect(await call(`${PUBLIC}/Made`)).toMatchObject({ status: 201, body: { a: 1 } });
  expect(await call(`${PUBLIC}/Quiet`)).toMatchObject({ status: 204, text: '' });
});

test('a caller sees all of a throw, and of another fault only the code and the run id', async () => {
  const { call } = await served(`kind: connection\nname: Files\ntype: files\n---
${process('Throws', `steps: [{ throw: { code: NoStock, reason: 'no "blue" stock', status: 409 } }]`)}---
${process('Breaks', 'steps: [{ call: Files.read, with: { path: payroll.csv } }]')}`);
  const thrown = await call(`${PUBLIC}/Throws`);
  expect([thrown.status, thrown.body]).toEqual([
    409,
    { error: { code: 'NoStock', message: 'no "blue" stock', runId: thrown.headers['x-run-id'] } },
  ]);
  const broken = await call(`${PUBLIC}/Breaks`);
  const status = await call(`${STATUS}/${broken.headers['x-run-id']}`);
  expect([broken.status, broken.body.error.code, status.body.fault.code]).toEqual([
    500,
    'File.NotFound',
    'File.NotFound',
  ]);
  expect(broken.text + status.text).not.toContain('payroll');
});

test('an idempotency key starts one run for each user, and is bound to its input', async () => {
  const { call } = await served(`kind: process
name: Pay
access: { users: [raj, eve] }
input: { n: integer }
output: { id: text }
steps: [{ assign: { output.id: = $run.id } }]`);
  const pay = (user, n) => call(`${PRIVATE}/Pay?n=${n}`, { headers: { ...basic(user), 'idempotency-key': 'k' } });
  const first = await pay('raj', 1);
  expect((await pay('raj', 1)).body).toEqual({ id: first.headers['x-run-id'] });
  expect((await pay('eve', 1)).body.id).not.toBe(first.body.id);
  expect((await pay('raj', 2)).status).toBe(422);
});

test('calls past the rate limit get 429, however many come at once', async () => {
  const { call } = await served(process('Rare', 'rateLimit: 3/day\nsteps: [{ end: true }]'));
  const answers = await Promise.all(Array.from({ length: 8 }, () => call(`${PUBLIC}/Rare`)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429, 429, 429, 429, 429]);
  const wait = Number(answers.find(({ status }) => status === 429).headers['retry-after']);
  expect(wait).toBeGreaterThan(0);
  expect(wait).toBeLessThanOrEqual(86_400);
});

test('a failure of the platform is logged, and not shown', async () => {
  const { call, host, logged } = await served(process('Plain', 'steps: [{ end: true }]'));
  for (const [name, status] of [
    ['AccessDeniedException', 500],
    ['ThrottlingException', 503],
  ]) {
    host.platform.machines.startSync = () => Promise.reject(Object.assign(new Error('role/inner'), { name }));
    const answer = await call(`${PUBLIC}/Plain`);
    expect([answer.status, answer.text.includes('inner')]).toEqual([status, false]);
  }
  expect(logged.join()).toContain('role/inner');
});

test('only listed origins may read answers, errors included', async () => {
  const origin = 'https://app.test';
  const { call } = await served(
    process('Plain', 'steps: [{ end: true }]'),
    `environments: { local: { cors: ["${origin}"] } }`,
  );
  const preflight = { method: 'OPTIONS', headers: { origin, 'access-control-request-method': 'POST' } };
  const allowed = { 'access-control-allow-origin': origin, vary: 'Origin' };
  expect(await call(`${PRIVATE}/Plain`, preflight)).toMatchObject({ status: 204, headers: allowed });
  expect(await call(`${PRIVATE}/Plain`, { headers: { origin } })).toMatchObject({ status: 401, headers: allowed });
  const foreign = await call(`${PUBLIC}/Plain`, { headers: { origin: 'https://other.test' } });
  expect(foreign.headers).not.toHaveProperty('access-control-allow-origin');
});
