import { expect, test } from 'vitest';
import { buildText } from '#test/support/compile.ts';
import { PROD } from '#test/support/many-processes.js';
import { describePublished, publishedProcesses } from './published.ts';

const YAML = `${PROD}---
kind: process
name: Hello
access: anonymous
route: GET /hello
steps: [{ end: true }]
---
kind: taskflow
name: Nightly
triggers: [{ schedule: 0 2 * * *, timezone: Europe/London }]
steps: [{ end: true }]`;

test('each process is listed with its URLs, its schedules and its page in the AWS console', () => {
  const machines =
    'https://eu-west-1.console.aws.amazon.com/states/home?region=eu-west-1#/statemachines/view/arn:aws:states:eu-west-1:123456789012:stateMachine';
  const listed = publishedProcesses(buildText(YAML, 'prod').manifest, 'https://api.test/prod').map(describePublished);
  expect(listed.join('\n')).toBe(`Hello
  rest     https://api.test/prod/active-bpel/public/rt/many/Hello
  soap     https://api.test/prod/active-bpel/public/soap/many/Hello
  route    GET https://api.test/prod/api/hello
  console  ${machines}:many-prod-Hello--express
Nightly
  schedule cron(0 2 * * ? *) Europe/London
  console  ${machines}:many-prod-Nightly`);
});
