import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { createHandler } from '#lambdas/run-ended/handler.ts';
import { loadState, resetState, saveState } from '#runs/kept-state.ts';
import { postMessage } from '#runs/messages.ts';
import { resumeRun } from '#runs/resume.ts';
import { executionOf } from '#runs/run.ts';
import { newRunId } from '#runs/run-id.ts';
import { settleRun } from '#runs/settle.ts';
import { stopRun } from '#runs/stop.ts';
import { eventually } from '../support/cli.ts';
import { mark, markedProject, receive } from './stubs.ts';

const STAGE = '{ call: Stage.write, with: { path: a.txt, content: a } }';
const hasStage = (data, { runId }) => fs.existsSync(path.join(data, 'stage', runId));

const flow = (last = mark('three')) => `kind: taskflow
name: Flow
steps: [${STAGE}, ${mark('one')}, ${mark('two', 'Second')}, ${last}]
onFailure: [${mark('alert {$fault.code}')}]`;

async function failedFlow(last) {
  const project = await markedProject(flow(last));
  project.broken.add('two');
  const failed = await project.run('Flow');
  project.broken.clear();
  return { ...project, failed };
}

test('a failed run keeps its stage, and a resume repeats only the step that failed', async () => {
  const { platform, host, data, marks, failed, read } = await failedFlow();
  expect(failed).toMatchObject({
    status: 'FAILED',
    fault: { code: 'File.Failed', step: 'Second' },
    onFailure: { fault: null },
  });
  expect(hasStage(data, failed)).toBe(true);
  await resumeRun(platform, failed);
  await host.idle();
  expect(await read(failed)).toMatchObject({ status: 'SUCCESS', resumes: 1 });
  expect(await read(failed)).not.toHaveProperty('fault');
  expect([marks, hasStage(data, failed)]).toEqual([['one', 'two', 'alert File.Failed', 'two', 'three'], false]);
});

test('an end that is told twice runs onFailure once, and each failed resume runs it again', async () => {
  const { platform, host, marks, broken, events, failed } = await failedFlow();
  for (const event of [...events]) await host.invoke('run-ended', event);
  broken.add('two');
  await resumeRun(platform, failed);
  await host.idle();
  expect(marks.filter((each) => each.startsWith('alert'))).toHaveLength(2);
});

test('news of the failure that comes during or after the resume changes nothing', async () => {
  const { platform, host, events, failed, read } = await failedFlow(receive());
  const [failure] = events;
  const resumed = await resumeRun(platform, failed);
  await host.invoke('run-ended', failure);
  expect((await read(failed)).status).toBe('RUNNING');
  await postMessage(platform, resumed, 'Go', {});
  await host.idle();
  await host.invoke('run-ended', failure);
  await host.invoke('run-ended', { detail: { ...failure.detail, status: 'RUNNING', redriveCount: 1 } });
  expect((await read(failed)).status).toBe('SUCCESS');
});

test("the end of another environment's run is dropped, with no question to Step Functions", async () => {
  const { platform, events, failed } = await failedFlow();
  const describe = () => Promise.reject(new Error('Access is denied.'));
  const handler = createHandler({ ...platform, machines: { ...platform.machines, describe } });
  const endOf = (runId) => {
    const { detail } = events[0];
    return { detail: { ...detail, input: null, executionArn: detail.executionArn.replace(failed.runId, runId) } };
  };
  await expect(handler(endOf(newRunId()))).resolves.toBeUndefined();
  await expect(handler(endOf(failed.runId))).rejects.toThrow('denied');
});

test('a redrive from the AWS console is followed', async () => {
  const { platform, host, failed, read } = await failedFlow();
  await platform.machines.redrive(executionOf(failed));
  await host.idle();
  expect(await read(failed)).toMatchObject({ status: 'SUCCESS', resumes: 1 });
});

test('of two resumes at once, one is refused', async () => {
  const { platform, failed } = await failedFlow();
  const results = await Promise.allSettled([resumeRun(platform, failed), resumeRun(platform, failed)]);
  expect(results.map(({ reason }) => reason?.code)).toEqual([undefined, 'Conflict']);
});

describe('a redrive that does not get through', () => {
  const refusing = (platform, name) => ({
    ...platform,
    machines: { ...platform.machines, redrive: () => Promise.reject(Object.assign(new Error('No.'), { name })) },
  });

  test('leaves the run as it was if AWS refuses it', async () => {
    const { platform, failed, read } = await failedFlow();
    await expect(resumeRun(refusing(platform, 'ExecutionNotRedrivable'), failed)).rejects.toThrow(/14 days/);
    expect(await read(failed)).toEqual(failed);
  });

  test('is made up for if its process died', async () => {
    const { platform, host, failed, read } = await failedFlow();
    await expect(resumeRun(refusing(platform, 'Died'), failed)).rejects.toThrow('No.');
    await settleRun(platform, await read(failed));
    await host.idle();
    expect((await read(failed)).status).toBe('SUCCESS');
  });
});

test('an output that the event has no room for is fetched', async () => {
  const { host, run } = await markedProject(
    'kind: taskflow\nname: Flow\noutput: { n: integer }\nsteps: [{ assign: { output.n: 1 } }]',
  );
  const real = host.invoke;
  host.invoke = (id, { detail }) => real(id, { detail: { ...detail, input: null, output: null } });
  expect((await run('Flow')).output).toEqual({ n: 1 });
});

test('a timeout names the step that was going, and runs onFailure', async () => {
  const { run, marks } = await markedProject(`${flow(receive())}\ntimeout: 1s`);
  expect(await run('Flow')).toMatchObject({ status: 'FAILED', fault: { code: 'Timeout', step: 'Ask' } });
  expect(marks.at(-1)).toBe('alert Timeout');
});

test('a stop is final: no onFailure, no stage, no resume', async () => {
  const { platform, host, start, marks, data } = await markedProject(flow(receive()));
  const run = await start('Flow');
  await eventually(() => expect(marks).toContain('two'));
  const stopped = await stopRun(platform, run);
  await host.idle();
  expect(stopped).toMatchObject({ status: 'STOPPED', fault: { code: 'Run.Stopped' } });
  expect([marks, hasStage(data, run)]).toEqual([['one', 'two'], false]);
  await expect(resumeRun(platform, stopped)).rejects.toThrow(/was stopped/);
  await expect(stopRun(platform, stopped)).rejects.toThrow(/already ended/);
});

test("an Express run's onFailure can read the stage, which is emptied afterwards", async () => {
  const { run, broken, marks, data } = await markedProject(`kind: process
name: Quick
mode: express
steps: [${STAGE}, ${mark('one')}]
onFailure: [{ call: Stage.read, with: { path: a.txt }, into: temp.file }, ${mark('alert {$temp.file.content}', 'Alert')}]`);
  broken.add('one').add('alert a');
  const failed = await run('Quick');
  expect([marks, hasStage(data, failed)]).toEqual([['one', 'alert a'], false]);
  expect(failed.onFailure.fault).toMatchObject({ code: 'File.Failed', step: 'Alert' });
});

describe('kept state', () => {
  test('takes a repeated save for done, and no save from before a reset', async () => {
    const { table } = (await markedProject(flow())).platform;
    const fields = { N: { type: 'text' }, added: { type: 'integer', default: 5 } };
    await saveState(table, 'P', 'first', { version: 0, values: { n: 1 } });
    await saveState(table, 'P', 'second', { version: 1, values: { n: 2 } });
    await saveState(table, 'P', 'first', { version: 0, values: { n: 1 } });
    expect(await loadState(table, 'P', fields)).toEqual({ version: 2, values: { N: '2', added: 5 } });
    await resetState(table, 'P');
    await expect(saveState(table, 'P', 'third', { version: 2, values: {} })).rejects.toMatchObject({
      name: 'State.Conflict',
    });
    expect((await loadState(table, 'P', fields)).values).toEqual({ N: null, added: 5 });
  });
});
