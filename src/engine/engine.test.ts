import { describe, expect, test, vi } from 'vitest';
import { openSqlite } from '#platform/local/sqlite.ts';
import {
  call,
  callAndWait,
  DAY,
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
import { MIGRATIONS } from './store/schema.ts';

const simple = machine({ A: pass() });
const waiting = machine({ A: callAndWait('f'), B: call('g') });
const broken = () => Promise.reject(named('X'));
const at = (time) => new VirtualClock(time);

test('refuses what AWS refuses, by the same names', async () => {
  const { engine } = testEngine(simple);
  const invalid = testEngine(machine({ A: pass({ Output: '{% phone %}' }) }));
  await expect(engine.start({ ...ID, machine: 'x' }, {})).rejects.toMatchObject({ name: 'StateMachineDoesNotExist' });
  await expect(engine.start({ ...ID, name: 'a b' }, {})).rejects.toMatchObject({ name: 'InvalidName' });
  await expect(engine.startSync(ID, {})).rejects.toMatchObject({ name: 'StateMachineTypeNotSupported' });
  await expect(invalid.run()).rejects.toMatchObject({ name: 'InvalidDefinition' });
});

test('a name starts one execution', async () => {
  const { engine, calls } = testEngine(machine({ A: call('f') }));
  expect(await Promise.all([1, 1, 2].map((input) => engine.start(ID, input)))).toEqual([true, true, false]);
  await engine.idle();
  expect([await engine.start(ID, 1), calls.length]).toEqual([false, 1]);
});

test('a loop that never waits lets timers run, and ends when the engine closes', async () => {
  const Loop = { Type: 'Choice', Choices: [{ Condition: true, Next: 'Loop' }], Default: 'End' };
  const { engine, run } = testEngine(machine({ Loop, End: pass() }), { mode: 'EXPRESS', clock: realClock });
  setTimeout(() => engine.close(), 5);
  expect((await run()).status).toBe('ABORTED');
});

test("a status event has EventBridge's shape, and comes again until it is taken", async () => {
  const onStatusChange = vi.fn().mockRejectedValueOnce(new Error('later'));
  const { run, errors } = testEngine(simple, { onStatusChange });
  await run({ a: 1 });
  expect([onStatusChange.mock.calls.length, errors.length]).toEqual([2, 1]);
  expect(onStatusChange.mock.lastCall[0]).toMatchObject({
    source: 'aws.states',
    'detail-type': 'Step Functions Execution Status Change',
    detail: { name: 'run', status: 'SUCCEEDED', input: '{"a":1}', output: '{"a":1}', error: null, stopDate: START },
  });
});

test('a status event leaves out input that would make it too large', async () => {
  const { run, events } = testEngine(simple);
  await run('x'.repeat(200_000));
  expect(events[0].detail).toMatchObject({ input: null, inputDetails: { included: false } });
});

describe('a redrive', () => {
  test('keeps finished branches, iterations and variables, and has its retries again', async () => {
    const functions = { item: (n) => (n === 2 ? broken() : n) };
    const Item = call('item', undefined, { Retry: [{ ErrorEquals: ['X'], MaxAttempts: 1 }] });
    const M = map({ Before: call('before'), Item }, { Items: [1, 2, 3], MaxConcurrency: 1 });
    const states = {
      A: pass({ Assign: { x: 'kept' } }),
      P: parallel([{ Other: call('other', 0) }, { M }]),
      Z: pass({ Output: ['{% $x %}', '{% $states.input %}', '{% $states.context.Execution.RedriveCount %}'] }),
    };
    const { run, redrive, calls, events } = testEngine(machine(states), { functions });
    await run();
    calls.length = 0;
    await redrive();
    delete functions.item;
    expect((await redrive()).output).toEqual(['kept', [0, [1, 2, 3]], 2]);
    expect(calls.map((made) => made.join(''))).toEqual(['item2', 'item2', 'item2', 'before3', 'item3']);
    expect(events.map(({ detail }) => detail.status + detail.redriveCount)).toEqual([
      'FAILED0',
      'FAILED1',
      'SUCCEEDED2',
    ]);
  });

  test("sets the execution's timeout back", async () => {
    const { run, redrive } = testEngine(machine({ W: { Type: 'Wait', Seconds: 50 } }, { TimeoutSeconds: 30 }));
    expect([(await run()).status, (await redrive()).status]).toEqual(['TIMED_OUT', 'SUCCEEDED']);
  });

  test('is refused after 14 days', async () => {
    const { run, redrive, clock } = testEngine(machine({ F: { Type: 'Fail' } }));
    await run();
    await clock.sleep(14 * DAY);
    expect((await redrive()).redrives).toBe(1);
    await clock.sleep(14 * DAY + 1);
    await expect(redrive()).rejects.toMatchObject({ name: 'ExecutionNotRedrivable' });
  });
});

describe('engines that share a file', () => {
  async function twoEngines() {
    const options = { file: engineFile(), clock: realClock };
    const [first, second] = [testEngine(waiting, options), testEngine(machine({ Changed: pass() }), options)];
    await first.engine.start(ID, {});
    await vi.waitUntil(() => first.calls.length > 0);
    return { first, second, token: first.calls[0][1] };
  }

  test("one answers the other's token, and does not take over from an owner that lives", async () => {
    const { first, second, token } = await twoEngines();
    second.engine.takeOverOrphans();
    expect(await second.engine.sendTaskSuccess(token, 'yes')).toBe(true);
    expect((await second.ended()).output).toBe('yes');
    expect([first.calls.length, first.events.length, second.calls.length, second.events.length]).toEqual([2, 1, 0, 0]);
  });

  test('one stops and redrives what the other runs, which lets go of it', async () => {
    const { first, second, token } = await twoEngines();
    await second.engine.stop(ID, { error: 'Run.Stopped' });
    expect(second.engine.history(ID)).toMatchObject([{ name: 'A', status: 'ABORTED' }]);
    await second.engine.redrive(ID);
    await first.engine.idle();
    expect(await first.engine.sendTaskSuccess(token, 'old')).toBe(false);
    await vi.waitUntil(() => second.calls.length > 0);
    await first.engine.sendTaskSuccess(second.calls[0][1], 'new');
    expect((await first.ended()).output).toBe('new');
    expect([first.calls.length, first.events.length]).toEqual([1, 0]);
    expect(second.events.map(({ detail }) => detail.status)).toEqual(['ABORTED', 'SUCCEEDED']);
  });

  test('an orphan waits for an engine that asks for it, and keeps its token and its definition', async () => {
    const { first, second, token } = await twoEngines();
    await first.engine.close();
    expect(await second.engine.sendTaskSuccess(token, 'yes')).toBe(true);
    await second.engine.idle();
    expect(second.engine.describe(ID).status).toBe('RUNNING');
    second.engine.takeOverOrphans();
    expect((await second.ended()).output).toBe('yes');
    expect(second.calls).toEqual([['g', 'yes']]);
  });

  test('an engine that closes lets a call finish, and begins no other', async () => {
    const options = { file: engineFile(), clock: realClock };
    const definition = machine({ A: call('a'), B: call('b') });
    const a = () => new Promise((resolve) => setTimeout(resolve, 20, void first.engine.close()));
    const first = testEngine(definition, { ...options, functions: { a } });
    await first.engine.start(ID, 1);
    const second = testEngine(definition, options);
    second.engine.takeOverOrphans();
    await second.ended();
    expect([first.calls, second.calls].map((calls) => calls.map(([name]) => name))).toEqual([['a'], ['b']]);
  });
});

describe('what is kept', () => {
  test('the latest Express executions, written by the time that the engine has closed', async () => {
    const options = { file: engineFile(), mode: 'EXPRESS', keepExpress: 2 };
    const { engine, events } = testEngine(simple, options);
    const ids = ['a', 'b', 'c'].map((name) => ({ ...ID, name }));
    for (const id of ids) {
      // A look at the history ends a batch.
      engine.history(id);
      await engine.startSync(id, id.name);
    }
    await engine.close();
    const later = testEngine(simple, options).engine;
    expect(ids.map((id) => later.history(id)[0]?.output)).toEqual([undefined, 'b', 'c']);
    expect(events).toEqual([]);
  });

  test('an Express execution as it ended, and each step with its own input', async () => {
    const states = { A: pass({ Output: null }), B: { Type: 'Fail', Error: 'No' } };
    const { engine } = testEngine(machine(states), { mode: 'EXPRESS' });
    const ids = Array.from({ length: 40 }, (_, n) => ({ ...ID, name: `n${n}` }));
    const ended = await Promise.all(ids.map((id) => engine.startSync(id, { of: id.name })));
    expect(ids.map((id) => engine.describe(id))).toEqual(ended);
    expect(engine.history(ids[39])).toMatchObject([
      { name: 'A', status: 'SUCCEEDED', input: { of: 'n39' }, output: null },
      { name: 'B', status: 'FAILED', input: null, failure: { error: 'No' } },
    ]);
  });

  test('a Standard execution for 90 days', async () => {
    const file = engineFile();
    await testEngine(simple, { file }).run();
    const keptAfter = async (days) => {
      const { engine } = testEngine(simple, { file, clock: at(START + days * DAY) });
      engine.takeOverOrphans();
      await engine.idle();
      return engine.describe(ID) !== undefined;
    };
    expect([await keptAfter(89), await keptAfter(91)]).toEqual([true, false]);
    expect(openSqlite(file, MIGRATIONS).prepare('SELECT * FROM visits').all()).toEqual([]);
  });

  test('while writes fail nothing is acknowledged or called, and afterwards nothing is lost', async () => {
    const file = engineFile();
    const db = openSqlite(file, MIGRATIONS);
    const a = () => db.exec("CREATE TRIGGER full BEFORE UPDATE ON visits BEGIN SELECT raise(FAIL, 'disk full'); END");
    const { engine, calls, errors, ended } = testEngine(machine({ A: call('a'), B: call('b') }), {
      file,
      clock: realClock,
      functions: { a: () => void a() },
    });
    await engine.start(ID, 1);
    await vi.waitUntil(() => errors.length > 0, 30_000);
    await expect(engine.start({ ...ID, name: 'other' }, 1)).rejects.toThrow(/disk full/);
    expect(calls).toHaveLength(1);
    db.exec('DROP TRIGGER full');
    expect((await ended()).status).toBe('SUCCEEDED');
    expect([calls.length, errors.length]).toEqual([2, 1]);
  });
});
