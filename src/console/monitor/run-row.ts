import type { RunTarget } from '#host/runs/target.ts';
import { executionOf, type Run } from '#runs/run.ts';

/** Lists truncate a fault's reason to this length. */
const REASON_LENGTH = 200;

/** A run as lists show it: with no output, which may be large, and no token. */
export interface RunRow
  extends Pick<Run, 'runId' | 'name' | 'kind' | 'status' | 'user' | 'startedBy' | 'startTime' | 'resumes' | 'queued'> {
  readonly endTime: string | null;
  readonly fault?: { readonly code: string; readonly reason: string };
  readonly consoleUrl?: string;
}

export function runRowOf({ platform }: RunTarget, run: Run): RunRow {
  const { runId, name, kind, status, user, startedBy, startTime, endTime = null, resumes, queued, fault } = run;
  return {
    runId,
    name,
    kind,
    status,
    user,
    startedBy,
    startTime,
    endTime,
    resumes,
    queued,
    fault: fault && { code: fault.code, reason: fault.reason.slice(0, REASON_LENGTH) },
    consoleUrl: platform.machines.consoleUrl(executionOf(run)),
  };
}
