import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cliProject, eventually } from '../support/cli.ts';
import { listening } from '../support/service.ts';

const KILLS = Number(process.env.STEPGATE_KILLS ?? 12);
const SEED = Number(process.env.STEPGATE_SEED ?? 1);
const ORDERS_PER_LIFE = 3;
const STEPS = [1, 2, 3, 4, 5, 6, 7, 8];

const mark = (step) => `{ call: Witness.Mark, with: { order: = $input.order, step: ${step} } }`;
const definitions = (url) => `kind: project
name: demo
---
kind: connector
name: Witness
actions:
  Mark:
    input: { order: text, step: integer }
    request: { method: PUT, path: /, query: { order: = $input.order, step: = $input.step } }
---
kind: connection
name: Witness
type: service
connector: Witness
baseUrl: ${url}
---
kind: taskflow
name: Order
access: anonymous
input: { order: text }
steps:
  - ${mark(1)}
  - { forEach: "= (2, 3)", as: n, steps: [${mark('= $temp.n')}] }
  - { process: Pack, with: { order: = $input.order } }
  - ${mark(6)}
  - { publish: Packed, with: { order: = $input.order } }
---
kind: process
name: Pack
mode: standard
input: { order: text }
steps: [${mark(4)}, ${mark(5)}]
---
kind: taskflow
name: Ship
input: { order: text }
triggers: [{ subscribe: Packed }]
steps: [${mark(7)}, { throw: { code: Lost, reason: Lost. } }]
onFailure: [${mark(8)}]
`;

/** A service that outlives `serve`, and notes every step that reaches it. */
async function witness() {
  const seen = new Map();
  const server = createServer((request, response) => {
    const query = new URL(request.url, 'http://witness').searchParams;
    seen.set(query.get('order'), [...(seen.get(query.get('order')) ?? []), Number(query.get('step'))]);
    response.writeHead(204).end();
  });
  return { server, seen, url: await listening(server) };
}

test(`${KILLS} kills of serve lose no acknowledged run, and repeat no finished step`, {
  timeout: 60_000 + KILLS * 15_000,
}, async () => {
  const { server, seen, url } = await witness();
  const project = cliProject(definitions(url));
  const acknowledged = new Map();
  const orders = [];
  const unfinished = () => orders.filter((order) => seen.get(order)?.at(-1) !== STEPS.at(-1));
  let interruptions = 0;

  /** Sends every order that has no answer yet, as a careful caller does. */
  const send = (serve) =>
    Promise.allSettled(
      orders
        .filter((order) => !acknowledged.has(order))
        .map(async (order) => {
          const headers = { 'idempotency-key': order };
          const reply = await fetch(`${serve.url}/active-bpel/public/rt/demo/Order?order=${order}`, { headers });
          if (reply.ok) acknowledged.set(order, (await reply.json()).RunId);
        }),
    );

  // A kill comes after so many steps, of the 24 that each life adds, and then so many milliseconds.
  const moments = fc.sample(fc.noBias(fc.tuple(fc.nat(20), fc.nat(12))), { seed: SEED, numRuns: KILLS });
  for (const [steps, ms] of moments) {
    const serve = await project.serve();
    for (let count = 0; count < ORDERS_PER_LIFE; count++) orders.push(`o${orders.length}`);
    const sending = send(serve);
    for (let count = 0; count < steps; count++) await once(server, 'request');
    await sleep(ms);
    await serve.kill('SIGKILL');
    await sending;
    if (unfinished().length > 0) interruptions++;
  }
  expect(interruptions).toBeGreaterThan(KILLS / 2);

  await send(await project.serve());
  await eventually(() => expect(unfinished()).toEqual([]));
  for (const steps of seen.values()) {
    // A PUT is safe to repeat. Only the one that was under way at a kill may come again, and so only straight after itself.
    expect(steps.filter((step, index) => step !== steps[index - 1])).toEqual(STEPS);
  }
  await eventually(async () => {
    const runs = await project.json('runs', '--limit', '10000');
    const ids = (name, status) =>
      runs.filter((run) => run.name === name && run.status === status).map(({ runId }) => runId);
    expect(ids('Order', 'SUCCESS').sort()).toEqual([...acknowledged.values()].sort());
    expect([ids('Pack', 'SUCCESS').length, ids('Ship', 'FAILED').length]).toEqual([orders.length, orders.length]);
    expect(runs).toHaveLength(3 * orders.length);
  });
});

test('a POST that is under way at a kill is not sent again, and its run says so', async () => {
  const server = createServer();
  const project = cliProject(definitions(await listening(server)).replace('method: PUT', 'method: POST'));
  let requests = 0;
  server.on('request', () => requests++);
  const serve = await project.serve();
  await Promise.all([once(server, 'request'), fetch(`${serve.url}/active-bpel/public/rt/demo/Order?order=o`)]);
  await serve.kill('SIGKILL');
  await project.serve();
  await eventually(async () => {
    expect(await project.json('runs')).toMatchObject([{ status: 'FAILED', fault: { code: 'Outcome.Unknown' } }]);
  });
  expect(requests).toBe(1);
});

test('every Express run that was answered before a kill has its record', async () => {
  const project = cliProject(`{ kind: project, name: demo }
---
{ kind: process, name: Hello, access: anonymous, output: { n: integer }, steps: [{ assign: { output.n: 1 } }] }`);
  const serve = await project.serve();
  const answered = [];
  async function caller() {
    for (;;) {
      const response = await fetch(`${serve.url}/active-bpel/public/rt/demo/Hello`);
      if (answered.push(response.headers.get('x-run-id')) === 500) serve.child.kill('SIGKILL');
      await response.text();
    }
  }
  await Promise.allSettled(Array.from({ length: 40 }, caller));
  const recorded = new Set((await project.json('runs', '--limit', '10000')).map(({ runId }) => runId));
  expect(answered.length).toBeGreaterThanOrEqual(500);
  expect(answered.filter((runId) => !recorded.has(runId))).toEqual([]);
});
