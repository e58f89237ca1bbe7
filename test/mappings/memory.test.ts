import { afterEach, expect, test, vi } from 'vitest';
import { mappingOf, READ, taskProject, WRITE } from '../support/mapping.ts';

afterEach(() => vi.unstubAllEnvs());

function project(megabytes, width, derives) {
  vi.stubEnv('STEPGATE_TASK_MEMORY_MB', String(megabytes));
  const columns = [...Array(width).keys()];
  const steps = Array.from({ length: derives }, (_, index) => `derive: { d${index}: c${index % width} + ${index} }`);
  const text = `${columns.map((index) => `c${index}`)}\n${`${columns}\n`.repeat(3)}`;
  return taskProject(mappingOf([READ, ...steps, WRITE]), { 'in.csv': text });
}

test.each([
  [500, 20, 512],
  [5, 150, 256],
  [2000, 0, 1024],
])('%i columns and %i derives run in %i MB', async (width, derives, megabytes) => {
  const p = await project(megabytes, width, derives);
  expect((await p.succeed()).TargetRows).toBe(3);
  const derived = Array.from({ length: derives }, (_, index) => (index % width) + index);
  expect(p.lines()[3]).toBe([...Array(width).keys(), ...derived].join());
});

test('a task that cannot fit says how much it has, and how to give it more', async () => {
  expect(await (await project(40, 2000, 0)).fail()).toMatch(/more than its 40 MB.*STEPGATE_TASK_MEMORY_MB/);
});
