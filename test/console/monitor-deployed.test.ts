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
import { callsTo } from './served.ts';

const API = 'https://api.invalid/prod';
const YAML = `${MOTO_PROJECT}
---
kind: taskflow
name: Flow
access: anonymous
triggers: [{ schedule: every 1 minute }]
steps: [{ name: Pause, wait: 1h }]`;

/** Step Functions for one execution, which is in its wait until it is stopped. */
async function stepFunctions() {
  const calls = {};
  const entered = { id: 1, timestamp: 1, type: 'WaitStateEntered', stateEnteredEventDetails: { name: 'Pause' } };
  const server = createServer(async (request, response) => {
    calls[request.headers['x-amz-target'].split('.')[1]] = await readJson(request);
    const { error, cause } = calls.StopExecution ?? {};
    const execution = { status: error ? 'ABORTED' : 'RUNNING', error, cause, input: calls.StartExecution.input };
    response.end(JSON.stringify({ ...execution, startDate: 1, stopDate: 2, redriveCount: 0, events: [entered] }));
  });
  return listening(server);
}

/** CloudFormation with a stack whose API is at `API`. */
function cloudFormation() {
  const output = `<Outputs><member><OutputKey>Url</OutputKey><OutputValue>${API}</OutputValue></member></Outputs>`;
  const stacks = `<Stacks><member><StackStatus>CREATE_COMPLETE</StackStatus>${output}</member></Stacks>`;
  const body = `<DescribeStacksResponse><DescribeStacksResult>${stacks}</DescribeStacksResult></DescribeStacksResponse>`;
  return listening(createServer((_, response) => response.end(body)));
}

describe.skipIf(motoMissing)('the console of a deployed environment', () => {
  let moto: Awaited<ReturnType<typeof startMoto>>;
  beforeAll(async () => {
    moto = await startMoto();
    const { table } = deployedNames(buildText(YAML, 'prod').manifest);
    await createTable(new DynamoDBClient(moto.config), table);
  });
  afterAll(() => moto.stop());

  async function observed(env) {
    const project = cliProject(YAML, {
      AWS_ENDPOINT_URL: moto.endpoint,
      AWS_ENDPOINT_URL_SFN: await stepFunctions(),
      AWS_ENDPOINT_URL_CLOUDFORMATION: await cloudFormation(),
    });
    const { url } = await project.serve('--env', env);
    return { ...project, url, call: callsTo(url) };
  }

  test("shows and stops the stack's runs, with links to AWS, and serves nothing itself", async () => {
    const { call, url, data } = await observed('prod');
    const flow = { name: 'Flow', isTask: false, values: {} };
    expect((await call('runForm', flow)).call.url).toBe(`${API}/active-bpel/public/rt/demo/Flow`);
    const { runId } = await call('start', flow);
    expect((await call('runs')).rows).toMatchObject([
      { runId, status: 'RUNNING', consoleUrl: expect.stringMatching(`console.aws.amazon.com.*${runId}`) },
    ]);
    expect((await call('run', { runId })).progress['steps.0'].outcome).toBe('going');
    await call('stop', { runId });
    expect((await call('runPulse', { runId })).moving).toBe(false);

    expect((await fetch(`${url}/active-bpel/public/rt/demo/Flow`)).status).toBe(404);
    expect(fs.existsSync(data)).toBe(false);
  });

  test.each([
    ['undeployed', 'stepgate deploy --env undeployed'],
    ['foreign', 'credentials are for the account 123456789012'],
  ])('says why the %s environment has no runs to show', async (env, cause) => {
    await expect((await observed(env)).call('runs')).rejects.toThrow(cause);
  });
});
