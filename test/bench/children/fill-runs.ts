// Puts ended runs into a data folder, one a minute back from now.
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { LocalTable } from '#platform/local/table.ts';
import { writeRun } from '#runs/record.ts';
import { firstIdAt } from '#runs/run-id.ts';

const { data, count } = await json(process.stdin);
const table = new LocalTable(path.join(data, 'table.db'));
const now = Date.now();
await Promise.all(
  Array.from({ length: count }, (_, index) => {
    const time = now - (index + 1) * 60_000;
    const startTime = new Date(time).toISOString();
    const fault =
      index % 20 === 0 ? { code: 'File.NotFound', reason: 'There is no such file.', detail: null } : undefined;
    return writeRun(table, {
      ...{ runId: firstIdAt(time) + '0'.repeat(25), name: `Process${index % 10}`, kind: 'process', machine: 'none' },
      ...{ mode: 'EXPRESS', user: null, startedBy: 'request', startTime, endTime: startTime, resumes: 0, fault },
      ...{ status: fault ? 'FAILED' : 'SUCCESS', output: { message: 'Hello' } },
    });
  }),
);
table.close();
console.log(count);
