import { expect, test } from 'vitest';
import { reportDetails } from '#host/runs/report.ts';
import { resumeRun } from '#runs/resume.ts';
import { mark, markedProject } from '#test/runs/stubs.ts';
import { progressOf } from './progress.ts';
import { stepRunsOf } from './step-runs.ts';

/** Runs a taskflow in which the step marked `bad` fails. */
async function ran(steps) {
  const project = await markedProject(
    `kind: taskflow\nname: Flow\ninput: { n: { type: integer, default: 2 } }\noutput: { a: text }\nsteps:\n${steps.map((step) => `  - ${step}\n`).join('')}`,
  );
  project.broken.add('bad');
  const run = await project.run('Flow');
  const machine = project.build.machines[run.machine];
  const history = async () => (await reportDetails(project.build, project.platform, run)).steps;
  return { ...project, run, machine, history, stepRuns: stepRunsOf(machine, await history()) };
}

const brief = (stepRuns) => stepRuns.map(({ step, status }) => (status === 'SUCCEEDED' ? step : `${step} ${status}`));
const set = (text) => `{ assign: { output.a: ${text} } }`;
const DECISION = `decide: [{ when: $input.n = 1, steps: [${mark('one')}] }, { when: $input.n = 2, steps: [${set('two')}, ${mark('two')}] }]`;
const CAUGHT = `{ call: Files.delete, with: { path: bad }, catch: [{ fault: Timeout, steps: [${mark('late')}] }, { steps: [${set('caught')}] }] }`;

test('steps that are fused into one state are each told once, in order', async () => {
  const { stepRuns, history } = await ran([set('x'), set('y'), mark('m'), set('z')]);
  expect((await history()).length).toBeLessThan(4);
  expect(brief(stepRuns)).toEqual(['steps.0', 'steps.1', 'steps.2', 'steps.3']);
});

test('only the branch and the handler that were taken are told', async () => {
  const { stepRuns } = await ran([DECISION, CAUGHT]);
  expect(brief(stepRuns)).toEqual([
    ...['steps.0', 'steps.0.decide.1.steps.0', 'steps.0.decide.1.steps.1'],
    ...['steps.1 FAILED', 'steps.1.catch.1.steps.0'],
  ]);
  expect(progressOf('SUCCESS', stepRuns, [])['steps.1'].outcome).toBe('caught');
});

test('a history that names no rule or catcher, as on AWS, gives the same path', async () => {
  const { stepRuns, machine, history } = await ran([DECISION, CAUGHT, mark('last')]);
  const untold = (await history()).map(({ exit, ...visit }) =>
    visit.type === 'Choice' || visit.fault ? visit : { ...visit, exit },
  );
  expect(brief(stepRunsOf(machine, untold))).toEqual(brief(stepRuns));
});

test.each([1, 3])(
  'a loop is one execution, and each of its iterations has its own data (%i at once)',
  async (concurrency) => {
    const { stepRuns, history } = await ran([
      `{ forEach: "= ('a', 'b', 'c')", concurrency: ${concurrency}, steps: [${mark('{$temp.item}')}] }`,
    ]);
    expect(brief(stepRuns)).toEqual(['steps.0', ...Array(3).fill('steps.0.steps.0')]);
    const visits = await history();
    expect(
      stepRuns
        .slice(1)
        .map((stepRun) => visits[stepRun.visits[0]].sent.with.path)
        .sort(),
    ).toEqual(['a', 'b', 'c']);
  },
);

test('a fault marks its step and the groups around it, and no decision that led there', async () => {
  const { stepRuns } = await ran([`do: [{ decide: [{ when: $input.n = 2, steps: [${mark('bad')}] }] }]`]);
  const progress = progressOf('FAILED', stepRuns, ['steps.0.do.0.decide.0.steps.0']);
  expect(Object.entries(progress).map(([id, { outcome }]) => `${id} ${outcome}`)).toEqual([
    ...['$start done', 'steps.0 failed', 'steps.0.do.0 done', 'steps.0.do.0.decide.0.steps.0 failed'],
  ]);
});

test('a resumed step has had one more attempt, and is done in the end', async () => {
  const { run, platform, host, broken, machine, history } = await ran([mark('good'), mark('bad')]);
  broken.clear();
  await resumeRun(platform, run);
  await host.idle();
  const stepRuns = stepRunsOf(machine, await history());
  expect(brief(stepRuns)).toEqual(['steps.0', 'steps.1']);
  expect(progressOf('SUCCESS', stepRuns, [])['steps.1']).toEqual({ outcome: 'done', times: 1, retries: 1 });
});

test('a parallel step lasts until its slowest branch has ended, and what follows it comes after its branches', async () => {
  const { stepRuns } = await ran([
    `parallel: [{ steps: [{ wait: 1s }] }, { steps: [${set('quick')}] }]`,
    mark('after'),
  ]);
  expect(brief(stepRuns)).toEqual(['steps.0', 'steps.0.parallel.0.steps.0', 'steps.0.parallel.1.steps.0', 'steps.1']);
  expect(stepRuns[0].endTime >= stepRuns[1].endTime).toBe(true);
});

test('a loop over a file that has no rows is done, though its Map is left by a catcher', async () => {
  const { stepRuns } = await ran([
    '{ call: Files.write, with: { path: none.csv, content: id } }',
    `{ forEach: { connection: Files, path: none.csv }, steps: [${mark('row')}] }`,
    mark('after'),
  ]);
  expect(brief(stepRuns)).toEqual(['steps.0', 'steps.1', 'steps.2']);
});
