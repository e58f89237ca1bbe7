import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import {
  call,
  callAndWait,
  distributed,
  engineFile,
  ID,
  machine,
  map,
  named,
  parallel,
  pass,
  START,
  testEngine,
} from '#test/support/engine.ts';
import { realClock, VirtualClock } from './clock.ts';

/** Every call carries a label that no other call of the execution has. */
const step = (label, fields) =>
  call('work', `{% "${label}:" & $string($states.input) & ":" & $states.context.State.RetryCount %}`, {
    Output: '{% $states.input %}',
    ...fields,
  });
const wait = (Seconds) => ({ Type: 'Wait', Seconds });
const Retry = [{ ErrorEquals: ['Flaky'], IntervalSeconds: 10 }];

const definition = machine({
  First: step('first', { Assign: { n: 0 } }),
  Loop: pass({ Assign: { n: '{% $n + 1 %}' }, Output: '{% $n %}' }),
  Count: step('count'),
  More: { Type: 'Choice', Choices: [{ Condition: '{% $n < 3 %}', Next: 'Loop' }], Default: 'Both' },
  Both: parallel(
    [
      { Nap: wait(3600), Flaky: step('flaky', { Retry }) },
      { Ask: callAndWait('ask') },
      {
        Each: map(
          {
            Own: step('own', { Assign: { own: '{% $states.input * $n %}' } }),
            Use: step('use', { Output: '{% $own %}' }),
          },
          { Items: [1, 2, 3], MaxConcurrency: 2 },
        ),
      },
      {
        Try: parallel([{ Bad: step('bad') }], { Catch: [{ ErrorEquals: ['Bad'], Output: 'caught', Next: 'Mend' }] }),
        Mend: step('mend'),
      },
    ],
    { Assign: { branches: '{% $states.result %}' } },
  ),
  Rounds: distributed({ One: step('one'), Rest: wait(5), Two: step('two') }, { Items: [1, 2, 3], MaxConcurrency: 2 }),
  Quick: distributed({ Three: step('three'), Four: step('four') }, {}, 'EXPRESS'),
  Last: pass({ Output: ['{% $branches %}', '{% $states.input %}'] }),
});

const EXPECTED = {
  status: 'SUCCEEDED',
  output: [
    [2, 'answer', [3, 6, 9], 'caught'],
    [1, 2, 3],
  ],
  endedAt: START + 3640_000,
};

/**
 * Runs the execution from what `file` holds. At every turn of the event loop it offers `moment` the calls whose results
 * the engine has had a turn to commit: a copy of the file made then is what kill -9 would leave.
 */
async function live(file, now, moment) {
  const clock = new VirtualClock(now);
  const [made, finished] = [[], []];
  const turn = () => new Promise(setImmediate);
  async function work(label) {
    made.push(label);
    await turn();
    void turn()
      .then(turn)
      .then(() => finished.push(label));
    if (label.startsWith('bad')) throw named('Bad');
    if (/^flaky.*:[01]$/.test(label)) throw named('Flaky');
  }
  const ask = async (token) => {
    await engine.sendTaskSuccess(token, 'answer');
    await work('ask');
  };
  const events = [];
  const onStatusChange = async (event) => events.push(await turn().then(() => event));
  const { engine, errors } = testEngine(definition, { file, clock, functions: { work, ask }, onStatusChange });
  await engine.start(ID, 'in');
  engine.takeOverOrphans();
  let over = false;
  const ended = engine.idle().then(() => (over = true));
  for (; !over; await turn()) moment({ now: clock.now(), finished: [...finished], delivered: events.length });
  await ended;
  const execution = engine.describe(ID);
  await engine.close();
  expect(errors).toEqual([]);
  return { execution, made, events };
}

/** Returns the crashes at the chosen turns of one life. */
async function crashes(file, now, chosen) {
  const found = [];
  let turn = 0;
  const life = await live(file, now, (moment) => {
    if (!chosen(turn++)) return;
    const copy = engineFile();
    for (const suffix of ['', '-wal']) copyFileSync(file + suffix, copy + suffix);
    found.push({ ...moment, file: copy });
  });
  return { ...life, found };
}

/** A call that two crashes have interrupted waits 5 s before it is made again. */
function expectRecovered(life, crash, all, delays = [0]) {
  const endedAt = expect.toBeOneOf(delays.map((ms) => EXPECTED.endedAt + ms));
  expect(life.execution).toMatchObject({ ...EXPECTED, endedAt });
  expect(life.made.filter((label) => crash.finished.includes(label))).toEqual([]);
  expect(all).toEqual(expect.arrayContaining(life.made));
  expect(new Set(life.made).size).toBe(life.made.length);
  expect(crash.delivered + life.events.length).toBeGreaterThan(0);
}

test('a crash at any turn, and a second one while recovering, repeats no finished call and changes no result', async () => {
  const whole = await crashes(engineFile(), START, () => true);
  expect(whole.execution).toMatchObject(EXPECTED);
  expect(whole.found.length).toBeGreaterThan(40);
  const seconds = fc.sample(fc.nat(15), { seed: 3, numRuns: whole.found.length });
  for (const [index, crash] of whole.found.entries()) {
    const recovery = await crashes(crash.file, crash.now, (turn) => turn === seconds[index]);
    expectRecovered(recovery, crash, whole.made);
    for (const again of recovery.found) {
      const both = { finished: [...crash.finished, ...again.finished], delivered: crash.delivered + again.delivered };
      expectRecovered(await live(again.file, again.now, () => undefined), both, whole.made, [0, 5000]);
    }
  }
});

test('an execution stays with a process that lives, and is taken over when that is killed', async () => {
  const file = engineFile();
  const twoCalls = machine({ A: call('a'), B: call('b') });
  const script = join(dirname(file), 'owner.cjs');
  const contents = `
    import { Engine } from './engine.ts';
    new Engine({
      file: ${JSON.stringify(file)},
      machine: () => (${JSON.stringify({ definition: twoCalls, mode: 'STANDARD' })}),
      invoke: async (name) => name === 'a' ? 'from a' : new Promise(() => console.log('in b')),
      onError: console.error,
    }).start(${JSON.stringify(ID)}, {});`;
  const libsql = createRequire(import.meta.url).resolve('libsql');
  const stdin = { contents, resolveDir: import.meta.dirname };
  await build({ stdin, outfile: script, bundle: true, platform: 'node', alias: { libsql }, external: [libsql] });
  const owner = spawn(process.execPath, [script], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void owner.kill('SIGKILL'));
  await once(owner.stdout, 'data');

  const { engine, calls, ended } = testEngine(twoCalls, { file, clock: realClock });
  engine.takeOverOrphans();
  await engine.idle();
  expect(calls).toEqual([]);
  owner.kill('SIGKILL');
  expect((await ended()).output).toBe('from a');
  expect(calls).toEqual([['b', 'from a']]);
});
