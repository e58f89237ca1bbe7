import type { JsonObject } from '#model/json.ts';
import type { Table } from '#platform/table.ts';
import { changeRun, recordExpiry, runKey } from './record.ts';
import type { Run } from './run.ts';

/** What a `reply` step said. */
export interface Reply {
  readonly status: number;
  readonly output: JsonObject;
}

/** A `reply` is the answer whatever became of the run. With none, `run.status` tells: `RUNNING` if time ran out. */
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

/** The first reply stands, since the caller has left with it. */
export async function saveReply(table: Table, runId: string, reply: Reply): Promise<void> {
  await table.put(runKey(runId, 'reply'), reply, { ifVersion: 0, expiresAt: recordExpiry() });
  await changeRun(table, runId, (run) => (run.replied ? run : { ...run, replied: true }));
}
