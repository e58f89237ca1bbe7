// Random tasks on awkward rows and real tables: the report, the rejects and the tables agree with a row-by-row model.
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { imbalances } from '../support/conservation.ts';
import { projectOnServers, serversMissing } from '../support/servers.ts';
import { randomOf, seeds } from './random.ts';
import { RandomTask, REFERRED, SCHEMA } from './rows-model.ts';

const sorted = (rows) => rows.map(({ k, n, note }) => JSON.stringify([k, n, note])).sort();

test('a report that does not add up is noticed', () => {
  const check = (line) => imbalances({ task: 'm', status: 'Success', steps: [{ step: 's', ...line }] }).length;
  expect(check({ in: 10, added: 1, rows: 5, rejected: 3, filtered: { condition: 3 } })).toBe(0);
  const wrong = [{ in: 10, rows: 8 }, { rows: 8 }, { in: 1, rows: 2, filtered: { duplicate: -1 } }];
  expect(wrong.map(check)).toEqual([1, 1, 1]);
});

describe.skipIf(serversMissing)('rows are conserved', () => {
  const project = projectOnServers();
  const hasTables = new Set();

  test.for(seeds(12))('in task %i', async (seed) => {
    const db = seed % 2 === 0 ? 'Pg' : 'My';
    // Without `rejects` a task takes another way through the engine, and a bad row must leave the tables as they were.
    const isStrict = seed % 5 === 0;
    const task = new RandomTask(randomOf(seed), db, isStrict);
    const { steps, files, before, replaces } = task;
    const rejects = { connection: 'Files', path: 'bad.jsonl', max: 1_000_000 };
    const yaml = stringify({ kind: 'mapping', name: 'm', ...(!isStrict && { rejects }), steps }, { lineWidth: 0 });
    const shown = [yaml, ...Object.entries(files).flat()].join('\n');
    const p = await project(yaml, files);
    if (!hasTables.has(db)) await p.execute(db, SCHEMA);
    hasTables.add(db);
    const filling = Object.entries(before).map(
      ([table, rows]) =>
        `delete from ${table}; insert into ${table} values ${rows.map(({ k, n, note }) => `(${k}, ${n}, '${note}')`)}`,
    );
    await p.execute(
      db,
      ['delete from child', ...filling, ...(replaces ? [] : [`insert into child values (${REFERRED})`])].join('; '),
    );

    const { runId, output, fault } = await p.run('m');
    const [report] = await p.reports(runId);
    const mustFail = isStrict && task.rejects.length > task.wanted;
    for (const [table, rows] of Object.entries(mustFail ? before : task.tables))
      expect(sorted(await p.query(db, `select * from ${table}`)), `${fault?.reason}\n${shown}`).toEqual(sorted(rows));
    const writes = steps.filter(({ write }) => write).map(({ name }) => name);
    const written = report.steps.reduce((sum, { step, rows }) => sum + (writes.includes(step) ? rows : 0), 0);
    if (mustFail) {
      const [, step, line] = /failed at (\w+): "in.csv", line (\d+)/.exec(fault?.reason) ?? [];
      expect(task.rejects, `${fault?.reason}\n${shown}`).toContain(`${step} ${line}`);
      return expect(written, shown).toBe(0);
    }
    expect(fault, shown).toBeUndefined();
    expect(Object.fromEntries(report.steps.map((line) => [line.step, line])), shown).toEqual(task.report);
    expect(output, shown).toMatchObject({ TargetRows: written, ErrorRows: task.rejects.length });
    if (isStrict || task.rejects.length === 0) return;
    const found = p.rejects().map((row) => `${row.reject_step} ${row.reject_line}`);
    expect(found.sort(), shown).toEqual(task.rejects.sort());
  });
});
