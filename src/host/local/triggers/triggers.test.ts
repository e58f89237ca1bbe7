import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { localStorage } from '#platform/local/storage.ts';
import { LocalTable } from '#platform/local/table.ts';
import { writeRun } from '#runs/record.ts';
import { firstIdAt } from '#runs/run-id.ts';
import { scratchFolder } from '#test/support/cli.ts';
import { expireStages } from './triggers.ts';

const ago = (days) => new Date(Date.now() - days * 86_400_000);
const idOf = (days, letter) => firstIdAt(ago(days).getTime()) + letter.repeat(25);

test('a stage goes once its run is past resuming, however long the run took', async () => {
  const [going, recent, old, forgotten, express] = [
    idOf(30, 'a'),
    idOf(30, 'b'),
    idOf(30, 'c'),
    idOf(99, 'd'),
    idOf(0, 'e'),
  ];
  const data = scratchFolder(
    Object.fromEntries([going, recent, old, forgotten, express].map((id) => [`stage/${id}/a`, ''])),
  );
  const table = new LocalTable(':memory:');
  await writeRun(table, { runId: going, name: 'P', status: 'RUNNING' });
  await writeRun(table, { runId: recent, name: 'P', status: 'FAILED', endTime: ago(13).toISOString() });
  await writeRun(table, { runId: old, name: 'P', status: 'FAILED', endTime: ago(15).toISOString() });
  await expireStages({ table, storage: localStorage(data) }, data);
  expect(new Set(fs.readdirSync(path.join(data, 'stage')))).toEqual(new Set([going, recent, express]));
});
