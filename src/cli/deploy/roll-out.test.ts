import { expect, test } from 'vitest';
import { buildText } from '#test/support/compile.ts';
import { PROD } from '#test/support/many-processes.js';
import { rollOut } from './roll-out.ts';

const FILES = 'kind: connection\nname: Files\ntype: files\n';
const flow = (name, steps) => `kind: taskflow\nname: ${name}\naccess: anonymous\nsteps: [${steps}]\n`;
const WRITE = '{ call: Files.write, with: { path: a.txt, content: A } }';
const END = '{ end: true }';

/** An account that notes what it is told to deploy. */
function account() {
  const state = { releases: [], going: [], refuses: false };
  async function deploy(...definitions) {
    const passes = [];
    const outcome = await rollOut(buildText([PROD, FILES, ...definitions].join('---\n'), 'prod'), {
      history: {
        read: async () => JSON.parse(JSON.stringify(state.releases)),
        write: async (releases) => void Object.assign(state, { releases }),
      },
      runsGoing: async () => state.going,
      async apply(build) {
        if (state.refuses) throw new Error('The connection broke.');
        passes.push(build);
        return 'https://api.test';
      },
    });
    return { ...outcome, passes };
  }
  const start = (name, at = new Date()) =>
    state.going.push({ name, machine: `many-prod-${name}`, startTime: at.toISOString() });
  return { state, deploy, start };
}

const names = ({ passes }) => passes.map(({ manifest }) => Object.keys(manifest.processes).join());

test('a build that drops nothing takes one pass, whatever is going, and history does not pile up', async () => {
  const { deploy, start, state } = account();
  await deploy(flow('A', WRITE));
  start('A');
  const outcome = await deploy(flow('A', `${WRITE}, ${END}`), flow('B', END));
  expect([names(outcome), outcome.waitingFor]).toEqual([['A,B'], []]);
  state.going = [];
  await deploy(flow('A', WRITE), flow('B', END));
  expect(state.releases).toHaveLength(1);
});

test('a removed process stays while the build takes over, with no URL, and goes in the same deploy if it has no run', async () => {
  const { deploy } = account();
  await deploy(flow('A', END), flow('B', END));
  const outcome = await deploy(flow('A', END));
  expect(names(outcome)).toEqual(['A,B', 'A']);
  expect(outcome.passes[0].manifest.processes.B.access).toBeUndefined();
});

test('a run keeps the grant and the message that its process has dropped, over several deploys', async () => {
  const { deploy, start } = account();
  await deploy(flow('A', `{ receive: Go, access: anonymous, timeout: 1h }, ${WRITE}`));
  start('A');
  await deploy(flow('A', END));
  const { passes, waitingFor } = await deploy(flow('A', END), flow('B', END));
  expect(passes).toHaveLength(1);
  expect(passes[0].manifest.uses.files).toEqual([{ connection: 'Files', writes: true }]);
  expect(Object.keys(passes[0].manifest.processes.A.messages)).toEqual(['Go']);
  expect(waitingFor).toMatchObject([{ name: 'A' }]);
});

test('a run that began long after a build was replaced keeps nothing of it', async () => {
  const { deploy, start, state } = account();
  await deploy(flow('A', WRITE));
  start('A');
  await deploy(flow('A', END));
  state.going = [];
  start('A', new Date(Date.now() + 3_600_000));
  expect((await deploy(flow('A', END))).passes.map(({ manifest }) => manifest.uses.files)).toEqual([undefined]);
});

test('a deploy that was not seen to its end may have started runs', async () => {
  const { deploy, start, state } = account();
  await deploy(flow('A', END));
  state.refuses = true;
  await expect(deploy(flow('A', END), flow('B', END))).rejects.toThrow('The connection broke.');
  state.refuses = false;
  start('B');
  expect(names(await deploy(flow('A', END)))).toEqual(['A,B']);
});

test('starters hand over a new optional field before its machine reads it, and a dropped one until it has stopped', async () => {
  const { deploy } = account();
  await deploy(`${flow('A', END)}input: { old: text }\n`);
  const { passes } = await deploy(`${flow('A', END)}input: { added: text }\nstate: { since: date }\n`);
  const fields = passes.map(({ manifest: { processes } }) =>
    Object.keys({ ...processes.A.input, ...processes.A.state }).join(),
  );
  expect(fields).toEqual(['old,added,since', 'added,old,since', 'added,since']);
});
