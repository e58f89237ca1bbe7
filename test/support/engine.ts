import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { VirtualClock } from '#engine/clock.ts';
import { Engine } from '#engine/engine.ts';
import { RESOURCES } from '#model/asl.ts';

export const ID = { machine: 'm', name: 'run' };
export const START = Date.UTC(2027, 0, 1);
export const DAY = 86_400_000;

/** A flow in which each state that needs a way out goes on to the one after it. */
function flow(states) {
  const names = Object.keys(states);
  const linked = names.map((name, index) => {
    const state = states[name];
    if (['Choice', 'Succeed', 'Fail'].includes(state.Type) || state.Next || state.End) return [name, state];
    return [name, { ...state, ...(names[index + 1] ? { Next: names[index + 1] } : { End: true }) }];
  });
  return { StartAt: names[0], States: Object.fromEntries(linked) };
}

export const machine = (states, fields = {}) => ({ QueryLanguage: 'JSONata', ...flow(states), ...fields });
export const pass = (fields = {}) => ({ Type: 'Pass', ...fields });
export const parallel = (branches, fields = {}) => ({ Type: 'Parallel', Branches: branches.map(flow), ...fields });
export const map = (states, fields = {}) => ({ Type: 'Map', ItemProcessor: flow(states), ...fields });

export const distributed = (states, fields = {}, ExecutionType = 'STANDARD') => ({
  Type: 'Map',
  ItemProcessor: { ...flow(states), ProcessorConfig: { Mode: 'DISTRIBUTED', ExecutionType } },
  ...fields,
});

export const call = (FunctionName, Payload = '{% $states.input %}', fields = {}) => ({
  Type: 'Task',
  Resource: RESOURCES.invoke,
  Arguments: { FunctionName, Payload },
  Output: '{% $states.result.Payload %}',
  ...fields,
});

export const callAndWait = (FunctionName, fields = {}) => ({
  Type: 'Task',
  Resource: RESOURCES.invokeAndWait,
  Arguments: { FunctionName, Payload: '{% $states.context.Task.Token %}' },
  ...fields,
});

export const named = (name, message = 'no') => Object.assign(new Error(message), { name });

export function engineFile() {
  const folder = mkdtempSync(join(tmpdir(), 'stepgate-engine-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'executions.db');
}

/** An engine with the one machine `m`, in virtual time unless a clock is given. It is closed when the test ends. */
export function testEngine(definition, { mode = 'STANDARD', functions = {}, objects = {}, ...options } = {}) {
  const clock = options.clock ?? new VirtualClock(START);
  const [calls, events, errors] = [[], [], []];
  const engine = new Engine({
    file: ':memory:',
    machine: (name) => (name === ID.machine ? { definition, mode } : undefined),
    async invoke(name, payload) {
      calls.push([name, payload]);
      return functions[name] ? functions[name](payload) : payload;
    },
    runJob: async () => undefined,
    async readObject(_bucket, key) {
      if (objects[key] === undefined) throw new Error(`There is no ${key}.`);
      return Readable.from(objects[key], { objectMode: false });
    },
    async writeObject(_bucket, key, content) {
      objects[key] = await text(content);
    },
    onStatusChange: async (event) => void events.push(event),
    onError: (error) => errors.push(error),
    ...options,
    clock,
  });
  onTestFinished(() => engine.close());
  /** Once it has ended, in whichever engine, and this one has delivered all. */
  async function ended() {
    for (await engine.idle(); engine.describe(ID).status === 'RUNNING'; await engine.idle()) await sleep(20);
    return engine.describe(ID);
  }
  async function run(input = {}) {
    if (mode === 'EXPRESS') return engine.startSync(ID, input);
    await engine.start(ID, input);
    return ended();
  }
  async function redrive() {
    await engine.redrive(ID);
    return ended();
  }
  return { engine, clock, calls, events, errors, objects, run, redrive, ended };
}
