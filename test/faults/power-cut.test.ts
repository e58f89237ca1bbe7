import path from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { hostProject } from '../support/host.ts';

const FULL = 2;

/** Records the sync level of each write to a table, under a label that `label` computes from the row. */
function watchWrites(file, table, label) {
  const db = new Database(file);
  db.exec('CREATE TABLE IF NOT EXISTS levels (label TEXT, level INTEGER)');
  for (const event of ['INSERT', 'UPDATE']) {
    db.exec(`CREATE TRIGGER ${table}_${event} AFTER ${event} ON ${table} BEGIN
      INSERT INTO levels SELECT ${label}, synchronous FROM pragma_synchronous; END`);
  }
  return (wanted) => db.prepare('SELECT level FROM levels WHERE label = ?').all(wanted)[0].level === FULL;
}

// An execution that fell back to before an effect would read other data, and take the journal's result for that.
test('a Standard run is synced when it is acknowledged, before each effect and at its end, but not before a read', async () => {
  const { data, run } = await hostProject(`{ kind: connection, name: Files, type: files }
---
kind: taskflow
name: T
steps:
  - { name: Read, call: Files.list }
  - { name: Write, call: Files.write, with: { path: a.txt, content: a } }
  - { name: Again, call: Files.list }`);
  const executions = path.join(data, 'executions.db');
  const isExecutionSynced = watchWrites(executions, 'executions', 'new.status');
  const isVisitSynced = watchWrites(
    executions,
    'visits',
    "iif(new.visit ->> 'attempt' IS NULL, '', new.visit ->> 'name')",
  );
  const isRecordSynced = watchWrites(path.join(data, 'table.db'), 'items', 'new.status');

  expect((await run('T')).status).toBe('SUCCESS');
  expect(isRecordSynced('RUNNING')).toBe(true);
  expect(['RUNNING', 'SUCCEEDED'].map(isExecutionSynced)).toEqual([true, true]);
  expect(['Read', 'Write', 'Again'].map(isVisitSynced)).toEqual([false, true, false]);
});
