import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { json as readJson } from 'node:stream/consumers';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { deployedNames } from '#host/deployed-names.ts';
import { cliProject } from '../support/cli.ts';
import { buildText } from '../support/compile.ts';
import { createTable } from '../support/dynamo-table.ts';
import { MOTO_PROJECT, motoMissing, startMoto } from '../support/moto.ts';
import { listening } from '../support/service.ts';

const YAML = `${MOTO_PROJECT}
---
kind: taskflow
name: Flow
state: { n: { type: integer, default: 4 } }
steps: [{ wait: 1h }]`;

/** Step Functions for one execution that waits until it is stopped. */
async function stepFunctions() {
  const calls = {};
  const server = createServer(async (request, response) => {
    calls[request.headers['x-amz-target'].split('.')[1]] = await readJson(request);
    const { error, cause } = calls.StopExecution ?? {};
    const execution = { status: error ? 'ABORTED' : 'RUNNING', error, cause, input: calls.StartExecution.input };
    response.end(JSON.stringify({ ...execution, startDate: 1, stopDate: 2, redriveCount: 0, events: [] }));
  });
  return { calls, started: () => once(server, 'request'), url: await listening(server) };
}

describe.skipIf(motoMissing)('with an --env that names an account', () => {
  let moto: Awaited<ReturnType<typeof startMoto>>;
  beforeAll(async () => {
    moto = await startMoto();
    await createTable(new DynamoDBClient(moto.config), deployedNames(buildText(YAML, 'prod').manifest).table);
  });
  afterAll(() => moto.stop());

  test('run, runs and stop act on the stack, and leave the data folder alone', async () => {
    const { calls, started, url } = await stepFunctions();
    const { start, json, data } = cliProject(YAML, { AWS_ENDPOINT_URL: moto.endpoint, AWS_ENDPOINT_URL_SFN: url });
    const running = start('run', 'Flow', '--env', 'prod');
    await started();
    const [{ runId }] = await json('runs', '--env', 'prod', '--status', 'running');
    expect(calls.StartExecution).toMatchObject({
      stateMachineArn: 'arn:aws:states:eu-west-1:123456789012:stateMachine:demo-prod-Flow',
      name: runId,
      input: expect.stringContaining('"state":{"version":0,"values":{"n":4}}'),
    });
    expect((await json('stop', runId, '--env', 'prod')).status).toBe('STOPPED');
    expect((await json('runs', runId, '--env', 'prod')).consoleUrl).toContain(runId);
    await running.closed;
    expect([running.printed.stdout, fs.existsSync(data)]).toEqual([expect.stringContaining('Flow: STOPPED'), false]);
  });

  test.each([
    ['undeployed', 'stepgate deploy --env undeployed'],
    ['foreign', 'credentials are for the account 123456789012'],
  ])('the %s environment is refused with the cause', async (env, cause) => {
    const { cli } = cliProject(YAML, { AWS_ENDPOINT_URL: moto.endpoint });
    expect(await cli('runs', '--env', env)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  });
});
