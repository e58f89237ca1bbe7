import { setImmediate as nextTurn } from 'node:timers/promises';
import { LocalTable } from '#platform/local/table.ts';
import { logContract } from '#platform/log.contract.ts';
import { localLog, readLog } from './log.ts';

logContract(() => {
  const table = new LocalTable(':memory:');
  return { log: localLog(table, () => {}), linesOf: (runId) => nextTurn().then(() => readLog(table, runId)) };
});
