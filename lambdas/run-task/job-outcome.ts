import { type Fault, FaultError } from '#model/fault.ts';
import type { TaskResult } from '#model/payloads.ts';
import type { WorkPayload } from '#model/plan.ts';
import type { Key, Table } from '#platform/table.ts';
import { recordExpiry, runKey } from '#runs/record.ts';

export type JobOutcome = { readonly format: 1 } & ({ readonly result: TaskResult } | { readonly fault: Fault });

function keyOf({ runId, part }: WorkPayload): Key {
  return runKey(runId, `job ${part?.index ?? 0}`);
}

/** A job can give its machine nothing but success or failure, so it leaves the rest in the table. */
export async function saveOutcome(table: Table, payload: WorkPayload, outcome: JobOutcome): Promise<void> {
  await table.put(keyOf(payload), outcome, { expiresAt: recordExpiry() });
}

/** The job's result, or its fault. A fault is raised once: after that this gives null, and the job runs again. */
export async function collect(table: Table, payload: WorkPayload): Promise<TaskResult | null> {
  const outcome = (await table.get<JobOutcome>(keyOf(payload)))?.value;
  if (!outcome || 'result' in outcome) return outcome?.result ?? null;
  await table.delete(keyOf(payload));
  throw FaultError.of(outcome.fault);
}
