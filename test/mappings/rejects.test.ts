import { describe, expect, test } from 'vitest';
import { describeReport } from '#mappings/task/report/report.ts';
import { mappingOf, READ, readAs, taskProject, WRITE } from '../support/mapping.ts';

const TYPED = readAs('fields: { n: integer }');
const rejectsTo = (path, max = 5) => `rejects: { connection: Files, path: ${path}, max: ${max} }`;
const archived = (p) => p.files().filter((name) => name.includes('.runs/'));

describe("no run's rejects are lost", () => {
  test.each(['csv', 'jsonl', 'json', 'xlsx', 'parquet'])('to a later run, in %s', async (extension) => {
    const reading = mappingOf([
      `read: { connection: Files, path: "bad/rows.runs/*" }`,
      'write: { connection: Files, path: all.csv, fields: [n] }',
    ]);
    const p = await taskProject(
      `${mappingOf([TYPED, WRITE], rejectsTo(`bad/rows.${extension}`))}---\n${reading.replace('name: m', 'name: all')}`,
    );
    for (const text of ['n\nseven\n', 'n\n', `n\neight\0${'!'.repeat(40_000)}\n1\n`, 'n\n1\n']) {
      p.put({ 'in.csv': text });
      await p.succeed();
    }
    await p.succeed('all');
    expect(
      p
        .lines('all.csv')
        .map((line) => line.slice(0, 5))
        .sort(),
    ).toEqual(['eight', 'n', 'seven']);
  });

  test('to runs at the same time, and each report names its own file', async () => {
    const steps = [
      'read: { rows: 1 }',
      'derive: { n: ERROR($$Why) }',
      'write: { connection: Files, path: "{$$Why}.csv" }',
    ];
    const p = await taskProject(mappingOf(steps, `parameters: { Why: text }\n${rejectsTo('bad.csv')}`));
    const reasons = ['one', 'two', 'three'];
    const runs = await Promise.all(reasons.map((Why) => p.succeed('m', { Why })));
    for (const [index, { RunId }] of runs.entries()) {
      const [{ warnings }] = await p.reports(RunId);
      expect(p.lines(/see "(.*)"/.exec(warnings[0])[1])[1]).toBe(`rows,1,derive (step 2),${reasons[index]}`);
    }
  });

  test('that 0.2 left, also those of a further part', async () => {
    const more = `partition: { by: file }\n${rejectsTo('bad.csv')}`;
    const p = await taskProject(mappingOf([TYPED, WRITE], more), {
      'in.csv': 'n\n1\n',
      'bad-0001.csv': 'first\n',
      'bad-0002.csv': 'second\n',
    });
    await p.succeed();
    await p.succeed();
    expect(archived(p).map((name) => p.text(name))).toEqual(['first\n', 'second\n']);
  });

  test('when the task fails for another reason', async () => {
    const p = await taskProject(mappingOf([TYPED, `derive: { a: "ABORT('stop')" }`, WRITE], rejectsTo('bad.csv')), {
      'in.csv': 'n\nx\n1\n',
    });
    expect(await p.fail()).toContain('Aborted: stop');
    expect(p.text(archived(p)[0])).toContain('is not an integer');
  });
});

test('a secret parameter is not shown in the rejects', async () => {
  const steps = [READ, 'derive: { token: $$Token }', `derive: { bad: "ERROR('no ' || token)" }`, WRITE];
  const p = await taskProject(
    mappingOf(steps, `parameters: { Token: { type: text, secret: true } }\n${rejectsTo('bad.csv')}`),
    { 'in.csv': 'n\n1\n' },
  );
  await p.succeed('m', { Token: 'hunter2hunter2' });
  expect(p.lines('bad.csv')[1]).toBe('in.csv,2,derive (step 3),no [secret],1,[secret]');
});

test.each([
  ['in another letter case', 'write: { connection: Files, path: OUT.csv }', ''],
  ['by another path', 'write: { connection: Files, path: /./out.csv }', ''],
  ['through another connection', 'write: { connection: Inner, path: b.csv }', ''],
  ['as the rejects', 'sort: [n]', rejectsTo('out.csv')],
])('a file that is written again %s fails the task', async (_, step, settings) => {
  const connection = (name, prefix) =>
    `---\n{ kind: connection, name: ${name}, type: files, bucket: shared, prefix: ${prefix} }\n`;
  const steps = [READ, WRITE, 'write: { connection: Outer, path: a/b.csv }', step];
  const p = await taskProject(
    mappingOf(steps, settings) + connection('Outer', 'top/') + connection('Inner', 'top/a/'),
    { 'in.csv': 'n\n1\n' },
  );
  expect(await p.fail()).toContain('An earlier step writes');
  expect(p.files()).toEqual(['in.csv']);
});

describe('a report', () => {
  const steps = [
    TYPED,
    `{ name: R, route: { Small: "IIF(n = 8, ERROR('eight'), n < 5)" } }`,
    `{ from: R.Small, ${WRITE} }`,
  ];
  const described = async (max) => {
    const p = await taskProject(mappingOf(steps, rejectsTo('bad.csv', max)), {
      'in.csv': 'n\n1\n2\n3\n4\n5\n6\n7\n8\nx\ny\n',
    });
    const [report] = await p.reports((await p.run('m')).runId);
    return describeReport(report).split('\n').slice(1, 5);
  };

  test('has totals that add up', async () => {
    expect(await described(3)).toEqual([
      '  read (step 1)   8 rows  (10 in, 2 rejected)',
      '  R               4 rows  (8 in, 1 rejected, 3 in no group that a step takes)',
      '  R.Small         4 rows',
      '  write (step 3)  4 rows',
    ]);
  });

  test('shows no row as written by a task that was rolled back', async () => {
    expect((await described(2)).at(-1)).toBe('  write (step 3)  0 rows  (4 in, 4 rolled back)');
  });

  test('of 0.2 reads as it did', () => {
    const report = { format: 1, task: 'm', status: 'Success', seconds: 1, parameters: {}, warnings: [] };
    expect(describeReport({ ...report, steps: [{ step: 'read', rows: 8 }] })).toBe(
      'Task m: Success in 1 s\n  read  8 rows',
    );
  });
});
