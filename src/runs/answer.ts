import type { JsonObject } from '#model/json.ts';
import type { Table } from '#platform/table.ts';
import { changeRun, recordExpiry, runKey } from './record.ts';
import type { Run } from './run.ts';

/** The response of a `reply` step. */
export interface Reply {
  readonly status: number;
  readonly output: JsonObject;
}

/** A `reply` takes precedence over the run's status, which is `RUNNING` if the wait timed out. */
export interface RunAnswer {
  readonly run: Run;
  readonly reply?: Reply;
}

/** Waits until a run replies or ends, for at most `ms`. */
export async function awaitAnswer(table: Table, started: Run, ms: number): Promise<RunAnswer> {
  const hasAnswered = ({ status, replied }: Run): boolean => status !== 'RUNNING' || replied === true;
  const run = hasAnswered(started)
    ? started
    : ((await table.watch(runKey(started.runId), hasAnswered, ms))?.value ?? started);
  if (!run.replied) return { run };
  return { run, reply: (await table.get<Reply>(runKey(run.runId, 'reply')))?.value };
}

/** Only the first reply counts, since the caller has already received it. */
export async function saveReply(table: Table, runId: string, reply: Reply): Promise<void> {
  await table.put(runKey(runId, 'reply'), reply, { ifVersion: 0, expiresAt: recordExpiry() });
  await changeRun(table, runId, (run) => (run.replied ? run : { ...run, replied: true }));
}
