import { expect, test } from 'vitest';
import { postMessage } from '#runs/messages.ts';
import { runKey } from '#runs/record.ts';
import { eventually } from '../support/cli.ts';
import { mark, markedProject, receive } from './stubs.ts';

const HOLD = '{ receive: Hold, access: anonymous }';
const GOT = mark('got {$temp.got.n}');
const CONFLICT = { code: 'Conflict' };

async function started(steps) {
  const project = await markedProject(`kind: taskflow\nname: Flow\nsteps: [${steps}]`);
  const { platform, start, read } = project;
  const run = await start('Flow');
  const post = async (name, message = {}, through = platform) => postMessage(through, await read(run), name, message);
  const waiting = () =>
    platform.table.watch(runKey(run.runId, 'message#Go'), (slot) => slot.waiter && !slot.posted, 60_000);
  return { ...project, run, post, waiting };
}

test('an early message is held, and a second or late one is refused', async () => {
  const { post, ended, run, marks } = await started(`${HOLD}, ${receive()}, ${GOT}`);
  await post('Go', { n: 1 });
  await expect(post('Go', { n: 2 })).rejects.toMatchObject(CONFLICT);
  await post('Hold');
  await ended(run);
  await expect(post('Go', { n: 3 })).rejects.toMatchObject(CONFLICT);
  expect(marks).toEqual(['got 1']);
});

test('of messages that come at once, the one that is accepted is the one that the run gets', async () => {
  const { post, waiting, ended, run, marks } = await started(`${receive()}, ${GOT}`);
  await waiting();
  const results = await Promise.allSettled([0, 1, 2, 3].map((n) => post('Go', { n })));
  await ended(run);
  expect(results.flatMap(({ status }, n) => (status === 'fulfilled' ? `got ${n}` : []))).toEqual(marks);
});

test('a message after the timeout is refused while the run goes on', async () => {
  const timed = receive(`timeout: 1s, catch: [{ fault: Timeout, steps: [${mark('timed out')}] }]`);
  const { post, marks } = await started(`${timed}, ${HOLD}`);
  await eventually(() => expect(marks).toEqual(['timed out']));
  for (const n of [1, 1]) await expect(post('Go', { n })).rejects.toThrow('no longer waits');
});

test('each round of a loop waits for a message of its own', async () => {
  const { post, waiting, ended, run, marks } = await started(
    `{ forEach: "= (1, 2)", as: i, steps: [${receive()}, ${GOT}] }`,
  );
  for (const n of [7, 8]) await waiting().then(() => post('Go', { n }));
  await ended(run);
  expect(marks).toEqual(['got 7', 'got 8']);
});

test('a post that died before handing its message over is completed by its repeat', async () => {
  const { platform, post, waiting, ended, run, marks } = await started(`${receive()}, ${GOT}`);
  await waiting();
  const dying = { ...platform, machines: { sendTaskSuccess: () => Promise.reject(new Error('died')) } };
  await expect(post('Go', { n: 1 }, dying)).rejects.toThrow('died');
  await post('Go', { n: 1 });
  await ended(run);
  expect(marks).toEqual(['got 1']);
});
