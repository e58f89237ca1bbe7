import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createHandler } from '#lambdas/watch-files/handler.ts';
import { mappingOf, taskProject } from '../support/mapping.ts';

const MOVE = '{ call: Files.move, with: { from: = $input.path, to: done/ } }';

/** Starts the run of `in/a.csv`, and has `meanwhile` happen between the trigger's last look and the run's first step. */
async function triggered(steps, meanwhile = (_) => {}, content = 'n\n1\n2') {
  const flow = (name, more, list) =>
    `{ kind: taskflow, name: ${name}, input: { path: text }, ${more} steps: [${list}] }`;
  const project = await taskProject(
    [
      flow('Load', 'triggers: [{ file: { connection: Files, match: "in/*" } }],', steps),
      flow('Archive', '', MOVE),
      mappingOf(
        ['read: { connection: Files, path: "{$$path}" }', 'write: { connection: Files, path: out.csv }'],
        'parameters: { path: text }',
      ),
    ].join('\n---\n'),
    { 'in/a.csv': content },
  );
  const { machines } = project.platform;
  const start = (...args) => {
    meanwhile(path.join(project.root, 'in/a.csv'));
    return machines.start(...args);
  };
  const watch = createHandler({ ...project.platform, machines: { start } });
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  await watch({ poll: 'Files' });
  vi.useRealTimers();
  await watch({ poll: 'Files' });
  await project.host.idle();
  const [run] = await project.list('Load');
  /** Changes a file `minutes` later, and gives the runs that this starts. */
  async function afterwards(name, change, minutes = 1) {
    change(path.join(project.root, name));
    vi.useFakeTimers({ toFake: ['Date'] });
    for (const step of [minutes, 1, 1]) {
      vi.setSystemTime(Date.now() + step * 60_000);
      await watch({ poll: 'Files' });
      await project.host.idle();
    }
    return (await Promise.all((await project.list('Load')).map(project.read))).filter(
      ({ runId }) => runId !== first.runId,
    );
  }
  const first = await project.read(run);
  return { run: first, files: project.files(), afterwards };
}

test.each([
  '{ call: Files.read, with: { path: = $input.path } }',
  '{ call: Files.copy, with: { path: = $input.path, toConnection: Files, toPath: copy.csv } }',
  '{ call: Files.delete, with: { path: "/{$input.path}" } }',
  MOVE,
  '{ end: true }',
  '{ forEach: { connection: Files, path: = $input.path }, steps: [] }',
  '{ runTask: m, with: { path: = $input.path } }',
  '{ process: Archive, with: { path: = $input.path } }',
])('a run whose file has grown since it began fails at %s, and leaves the file', async (step) => {
  const { run, files } = await triggered(step, (file) => fs.appendFileSync(file, '0\n'));
  expect(run.fault?.reason).toContain('"in/a.csv" has changed since it started this run');
  expect(files).toEqual(['in/a.csv']);
});

test('a run that has moved its file away is not concerned with the next of that name', async () => {
  const next = '{ call: Files.copy, with: { path: done/a.csv, toConnection: Files, toPath: in/a.csv } }';
  const { run } = await triggered(`${MOVE}, ${next}`, () => {});
  expect(run.status).toBe('SUCCESS');
});

test('a run may change its own file', async () => {
  const append = '{ call: Files.write, with: { path: = $input.path, content: end, ifExists: append } }';
  const { run, files } = await triggered(`${append}, ${MOVE}`, () => {});
  expect([run.status, files]).toEqual(['SUCCESS', ['done/a.csv']]);
});

const READ = '{ call: Files.read, with: { path: = $input.path } }';
const append = (text) => (file) => fs.appendFileSync(file, text);

test.each([
  [READ, 'in/a.csv'],
  ['{ runTask: m, with: { path: = $input.path } }', 'in/a.csv'],
  ['{ forEach: { connection: Files, path: = $input.path }, steps: [] }', 'in/a.csv'],
  [`${READ}, ${MOVE}`, 'done/a.csv'],
])('a file that grows after %s has succeeded gives one failed run, and is not loaded again', async (steps, name) => {
  const { run, afterwards } = await triggered(steps);
  expect(run.status).toBe('SUCCESS');
  expect(await afterwards(name, append('0\n'), 120)).toMatchObject([
    { status: 'FAILED', fault: { code: 'File.Changed', detail: { path: name, runId: run.runId } } },
  ]);
});

test.each([
  ['gains lines within minutes', 'FAILED', append('3\n'), 1],
  ['gains lines the next day', 'SUCCESS', append('3\n'), 1440],
  ['is replaced by a longer one', 'SUCCESS', (file) => fs.writeFileSync(file, 'n\n7\n8\n9\n'), 1],
])('a file of whole lines that %s gives a run with the status %s', async (_, status, change, minutes) => {
  const { afterwards } = await triggered(READ, undefined, 'n\n1\n2\n');
  expect(await afterwards('in/a.csv', change, minutes)).toMatchObject([{ status }]);
});

test('a run may add to the file that it has archived', async () => {
  const trailer = '{ call: Files.write, with: { path: done/a.csv, content: end, ifExists: append } }';
  const { afterwards } = await triggered(`${MOVE}, ${trailer}`);
  expect(await afterwards('done/a.csv', () => {})).toEqual([]);
});
