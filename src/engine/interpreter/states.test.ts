import { describe, expect, test } from 'vitest';
import { RESOURCES } from '#model/asl.ts';
import { toFault } from '#model/fault.ts';
import {
  call,
  callAndWait,
  DAY,
  ID,
  machine,
  map,
  named,
  parallel,
  pass,
  START,
  testEngine,
} from '#test/support/engine.ts';

const fails = (name) => () => Promise.reject(named(name));
const caught = (name, fields = {}) => ({ Catch: [{ ErrorEquals: [name], Next: 'Caught', ...fields }], End: true });
const wait = (Seconds) => ({ Type: 'Wait', Seconds });

describe('a Task', () => {
  test("fails with a thrown error's name, and its message inside the cause", async () => {
    const { run } = testEngine(machine({ A: call('f') }), { functions: { f: fails('Http.503') } });
    expect(toFault((await run()).failure)).toMatchObject({ code: 'Http.503', reason: 'no' });
  });

  test('is retried with backoff, evaluating its arguments again, and then caught', async () => {
    const Retry = [{ ErrorEquals: ['X'], IntervalSeconds: 2, BackoffRate: 3, MaxDelaySeconds: 10 }];
    const payload = `{% [$states.context.State.RetryCount, ($millis() - ${START}) / 1000] %}`;
    const states = { A: call('f', payload, { Retry, ...caught('States.TaskFailed') }), Caught: pass() };
    const { engine, run, calls } = testEngine(machine(states), { functions: { f: fails('X') } });
    expect((await run()).output.Error).toBe('X');
    expect(calls.map(([, sent]) => sent.join())).toEqual(['0,0', '1,2', '2,8', '3,18']);
    expect(engine.history(ID)[0]).toMatchObject({ status: 'FAILED', attempts: 4, exit: 'catch0', sent: [3, 18] });
  });

  test('times out, which States.TaskFailed does not catch', async () => {
    const states = { A: call('f', {}, { TimeoutSeconds: 5, ...caught('States.TaskFailed') }), Caught: pass() };
    const { run, clock } = testEngine(machine(states), { functions: { f: () => clock.sleep(6000) } });
    expect(await run()).toMatchObject({
      status: 'FAILED',
      failure: { error: 'States.Timeout' },
      endedAt: START + 5000,
    });
  });

  test('cannot change the data that it was given', async () => {
    const states = { A: call('f', undefined, { Output: '{% $states.input %}' }) };
    const { run } = testEngine(machine(states), { functions: { f: (list) => list.push(2) } });
    expect((await run([1])).output).toEqual([1]);
  });

  test('takes the first answer to its token, even one that comes before the function returns', async () => {
    const taken = [];
    const f = async (token) =>
      taken.push(await engine.sendTaskSuccess(token, 1), await engine.sendTaskSuccess(token, 2));
    const { engine, run } = testEngine(machine({ A: callAndWait('f') }), { functions: { f } });
    expect((await run()).output).toBe(1);
    expect(taken).toEqual([true, false]);
  });

  test('takes no answer after its timeout', async () => {
    const { engine, run, calls } = testEngine(machine({ A: callAndWait('f', { TimeoutSeconds: 60 }) }));
    expect((await run()).failure.error).toBe('States.Timeout');
    expect(await engine.sendTaskSuccess(calls[0][1], 1)).toBe(false);
  });

  test('fails with States.TaskFailed when its job fails, and stops a job that times out', async () => {
    const A = { Type: 'Task', Resource: RESOURCES.job, Arguments: { ProjectName: 'p' }, TimeoutSeconds: 5 };
    const failing = testEngine(machine({ A }), { runJob: fails('Error') });
    expect((await failing.run()).failure.error).toBe('States.TaskFailed');
    let signal: AbortSignal;
    const slow = testEngine(machine({ A }), {
      runJob(_, given) {
        signal = given;
        return slow.clock.sleep(DAY);
      },
    });
    await slow.run();
    expect(signal.aborted).toBe(true);
  });
});

test('a Wait lasts for its seconds, or until its time', async () => {
  const states = { A: wait(60), B: { Type: 'Wait', Timestamp: '{% $states.input %}' } };
  const { engine, run } = testEngine(machine(states));
  await run('2027-01-02T01:00:00+01:00');
  expect(engine.history(ID).map(({ endedAt }) => endedAt - START)).toEqual([60_000, DAY]);
  expect((await testEngine(machine(states)).run('tomorrow')).failure.cause).toMatch(/RFC 3339/);
});

test('a Choice takes its first true rule, and fails on a condition that is no boolean', async () => {
  const Choices = [false, '{% $states.input %}', true].map((Condition) => ({ Condition, Next: 'B' }));
  const definition = machine({ A: { Type: 'Choice', Choices }, B: pass() });
  const { engine, run } = testEngine(definition);
  await run(true);
  expect(engine.history(ID)[0].exit).toBe('rule1');
  expect((await testEngine(definition).run(1)).failure.cause).toMatch(/Expected 'boolean', but was 'number'/);
});

test('a state sees variables as they were when it was entered, and a branch keeps its own to itself', async () => {
  const states = {
    A: pass({ Assign: { a: 1, b: 2 } }),
    B: pass({ Assign: { a: '{% $b %}', b: '{% $a %}' }, Output: '{% $a %}' }),
    P: parallel([{ C: pass({ Assign: { c: 3 } }), D: pass({ Output: '{% [$states.input, $a, $b, $c] %}' }) }]),
    E: pass({ Output: ['{% $states.input %}', '{% $exists($c) %}'] }),
  };
  expect((await testEngine(machine(states)).run()).output).toEqual([[[1, 2, 1, 3]], false]);
});

test('a failed branch aborts the others, and a retry runs them all again', async () => {
  const branches = [{ A: call('a') }, { W: wait(9), B: call('b') }, { V: wait(1), F: { Type: 'Fail', Error: 'X' } }];
  const P = parallel(branches, { Retry: [{ ErrorEquals: ['X'], MaxAttempts: 1 }] });
  const { engine, run, calls } = testEngine(machine({ P }));
  expect((await run()).failure).toEqual({ error: 'X' });
  expect(calls.map(([name]) => name)).toEqual(['a', 'a']);
  expect(engine.history(ID).find(({ name }) => name === 'W').status).toBe('ABORTED');
});

test.each([
  [0, 40],
  [100, 40],
  [8, 8],
])('an inline Map with MaxConcurrency %i runs %i at once, and keeps the order', async (MaxConcurrency, atOnce) => {
  const items = Array.from({ length: 80 }, (_, index) => index);
  const { run } = testEngine(machine({ M: map({ W: wait(1) }, { MaxConcurrency }) }));
  expect(await run(items)).toMatchObject({ output: items, endedAt: START + (80 / atOnce) * 1000 });
});

test('the context object describes the execution', async () => {
  expect((await testEngine(machine({ A: pass({ Output: '{% $states.context %}' }) })).run(7)).output).toMatchObject({
    Execution: { Id: expect.stringMatching(/:execution:m:run$/), Name: 'run', Input: 7, RedriveCount: 0 },
    State: { Name: 'A', EnteredTime: '2027-01-01T00:00:00.000Z', RetryCount: 0 },
    StateMachine: { Name: 'm' },
  });
});

describe("AWS's limits", () => {
  const text = (bytes) => 'x'.repeat(bytes - 2);

  test('a result above 256 KiB with its envelope escapes States.ALL, but can be caught by name', async () => {
    const functions = { f: () => text(256 * 1024 - 100) };
    const run = (name) => testEngine(machine({ A: call('f', {}, caught(name)), Caught: pass() }), { functions }).run();
    expect(toFault((await run('States.ALL')).failure)).toMatchObject({ code: 'Data.TooLarge', step: 'A' });
    expect((await run('States.DataLimitExceeded')).status).toBe('SUCCEEDED');
  });

  test('input may be 256 KiB of UTF-8 and no more', async () => {
    const definition = machine({ A: pass() });
    expect((await testEngine(definition).run(text(256 * 1024))).status).toBe('SUCCEEDED');
    await expect(testEngine(definition).run('é'.repeat(128 * 1024))).rejects.toMatchObject({
      name: 'ValidationException',
    });
  });

  test('data that nests too deep to store is refused, wherever it comes from', async () => {
    const deep = `${'['.repeat(1001)}0${']'.repeat(1001)}`;
    const errorOf = async (A) =>
      (await testEngine(machine({ A }), { functions: { f: JSON.parse } }).run(deep)).failure.error;
    await expect(testEngine(machine({ A: pass() })).run(JSON.parse(deep))).rejects.toThrow(/nests more than 1000/);
    expect(await errorOf(call('f'))).toBe('States.DataLimitExceeded');
    expect(await errorOf(pass({ Assign: { a: '{% $parse($states.input) %}' } }))).toBe('States.QueryEvaluationError');
  });

  test('one Assign holds 256 KiB, and an execution 10 MiB', async () => {
    const copy = '{% $states.input %}';
    const twice = await testEngine(machine({ A: pass({ Assign: { a: copy, b: copy } }) })).run(text(200_000));
    expect(twice.failure.cause).toMatch(/256 KiB/);
    const many = Array.from({ length: 41 }, (_, index) => [`S${index}`, pass({ Assign: { [`v${index}`]: copy } })]);
    const { failure } = await testEngine(machine(Object.fromEntries(many))).run(text(256 * 1024));
    expect(failure.cause).toMatch(/'S40'.*10 MiB/);
  });

  test('a Standard history ends at 25,000 events, 5 for each function call, and cannot be redriven', async () => {
    const states = { A: call('f', {}, { ...caught('States.ALL'), End: undefined, Next: 'A' }), Caught: pass() };
    const { run, redrive, calls } = testEngine(machine(states));
    expect((await run()).failure).toEqual({ error: 'States.Runtime', cause: expect.stringContaining('25000') });
    expect(calls).toHaveLength(4999);
    await expect(redrive()).rejects.toThrow(/event limit/);
  });

  test('an Express execution ends after 5 minutes, and a Standard one at its TimeoutSeconds', async () => {
    const express = await testEngine(machine({ W: wait(400) }), { mode: 'EXPRESS' }).run();
    expect(express).toMatchObject({ status: 'TIMED_OUT', endedAt: START + 300_000 });
    const standard = await testEngine(machine({ W: wait(400) }, { TimeoutSeconds: 30 })).run();
    expect(standard).toMatchObject({ status: 'TIMED_OUT', endedAt: START + 30_000 });
  });
});
