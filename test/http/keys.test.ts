import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../support/cli.ts';
import { hostProject } from '../support/host.ts';
import { API } from '../support/process.ts';

const READ = '{ call: Files.read, with: { path: ready.txt } }';
const PAY = '{ call: Api.post, with: { n: 1 } }';

async function project(steps, keys) {
  const posts = [];
  const server = createServer((request, response) => {
    posts.push(request.method);
    response.setHeader('content-type', 'application/json').end('1');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { host, data } = await hostProject(`${API.replace(':9', `:${server.address().port}`)}---
kind: process
name: Pay
access: anonymous
${keys}
steps: [${steps}]`);
  const path = '/active-bpel/public/rt/stepgate/Pay';
  const call = async () => {
    const event = { httpMethod: 'POST', path, headers: { 'Idempotency-Key': 'k' } };
    const { statusCode, headers } = await host.gateway({ ...event, requestContext: { domainName: 'here', path } });
    return { status: statusCode, runId: headers['X-Run-Id'] };
  };
  return { posts, call, fix: () => writeFiles(data, { 'files/Files/ready.txt': 'yes' }) };
}

test.each([
  ['mode: express', `${READ}, ${PAY}`],
  ['mode: express', `${PAY}, ${READ}`],
  ['mode: standard', `${READ}, ${PAY}`],
  ['mode: standard', `${PAY}, ${READ}`],
])('a key that was answered 500 is tried again, and pays once (%s: %s)', async (keys, steps) => {
  const { posts, call, fix } = await project(steps, keys);
  expect([(await call()).status, (await call()).status]).toEqual([500, 500]);
  fix();
  const answers = await Promise.all([call(), call(), call()]);
  const paid = answers.find(({ status }) => status === 200);
  expect(await call()).toEqual(paid);
  expect(answers.filter(({ status, runId }) => status !== 409 && runId !== paid.runId)).toEqual([]);
  expect(posts).toEqual(['POST']);
});

test('a repeat does not take for done what onFailure may have undone', async () => {
  const { posts, call, fix } = await project(`${PAY}, ${READ}`, 'mode: express\nonFailure: [{ wait: 1s }]');
  await call();
  fix();
  expect([(await call()).status, posts]).toEqual([500, ['POST']]);
});

test('a refusal that the process throws is the answer to every repeat', async () => {
  const { call } = await project('{ throw: { code: No, reason: never, status: 403 } }', '');
  expect(await call()).toEqual({ ...(await call()), status: 403 });
});
