import { expect, test, vi } from 'vitest';
import { realClock } from '#engine/clock.ts';
import { callAndWait, ID, machine, pass, testEngine } from '#test/support/engine.ts';

/** `reach` gives the side under test, in front of an engine that plays Step Functions. */
export function machinesContract(reach) {
  async function waiting() {
    const { engine, calls, ended: over } = testEngine(machine({ A: callAndWait('f') }), { clock: realClock });
    const machines = await reach(engine);
    expect(await machines.start(ID, { a: 'é' })).toBe(true);
    const token = async (index) => (await vi.waitUntil(() => calls[index]))[1];
    const ended = () => over().then(() => machines.describe(ID));
    return { machines, token, ended };
  }

  test('a name that has been used starts nothing', async () => {
    const { machines } = await waiting();
    expect(await machines.start(ID, 'other')).toBe(false);
    const described = await machines.describe(ID);
    expect(described).toEqual({
      ...ID,
      status: 'RUNNING',
      input: { a: 'é' },
      startedAt: expect.any(Number),
      redrives: 0,
    });
  });

  test('a token takes one answer', async () => {
    const { machines, token, ended } = await waiting();
    expect(await machines.sendTaskSuccess(await token(0), [1])).toBe(true);
    expect(await machines.sendTaskFailure(await token(0), { error: 'Late' })).toBe(false);
    expect(await ended()).toMatchObject({ status: 'SUCCEEDED', output: [1] });
    await expect(machines.redrive(ID)).rejects.toMatchObject({ name: 'ExecutionNotRedrivable' });
  });

  test('a failed execution can be redriven, and a running one stopped', async () => {
    const { machines, token, ended } = await waiting();
    await machines.sendTaskFailure(await token(0), { error: 'X', cause: 'why' });
    expect(await ended()).toMatchObject({ status: 'FAILED', failure: { error: 'X', cause: 'why' } });
    await machines.redrive(ID);
    await machines.stop(ID, { error: 'Run.Stopped' });
    expect(await ended()).toMatchObject({ status: 'ABORTED', failure: { error: 'Run.Stopped' }, redrives: 1 });
  });

  test('an unknown execution has no record, and cannot be stopped', async () => {
    const { machines } = await waiting();
    const unknown = { ...ID, name: 'unknown' };
    expect([await machines.describe(unknown), await machines.history(unknown)]).toEqual([undefined, []]);
    await expect(machines.stop(unknown, {})).rejects.toMatchObject({ name: 'ExecutionDoesNotExist' });
  });

  test('an Express execution gives its output or its failure', async () => {
    const { engine } = testEngine(machine({ A: pass({ Output: '{% $states.input + 1 %}' }) }), { mode: 'EXPRESS' });
    const machines = await reach(engine);
    expect(await machines.startSync(ID, 1)).toMatchObject({ ...ID, status: 'SUCCEEDED', input: 1, output: 2 });
    expect((await machines.startSync(ID, 'a')).failure.error).toBe('States.QueryEvaluationError');
  });
}
