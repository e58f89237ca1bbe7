import { isDiverted } from '#compiler/asl/diversions.ts';
import { readReports, type TaskReport } from '#mappings/task/report/report.ts';
import { type Fault, toFault } from '#model/fault.ts';
import { isObject, type Json } from '#model/json.ts';
import type { Build } from '#model/manifest.ts';
import { own } from '#model/names.ts';
import type { HistoryStep } from '#platform/machines.ts';
import { inputKey } from '#runs/concurrency.ts';
import { onFailureOf } from '#runs/on-failure.ts';
import { executionOf, isResumable, processOf, type Run, type RunPlatform } from '#runs/run.ts';
import { type LogLine, readLog } from '../local/log.ts';

/** Where a step is written now, which is not where it was if the file has changed since the run. */
export interface StepLocation {
  readonly file?: string;
  readonly line?: number;
}

/** A run as users see it. */
export interface RunReport
  extends Pick<Run, 'runId' | 'name' | 'kind' | 'status' | 'mode' | 'user' | 'startedBy' | 'startTime' | 'resumes'> {
  readonly environment: string;
  /** It is `RUNNING`, but waits for its turn. */
  readonly queued?: true;
  readonly endTime: string | null;
  /** The id of the run whose step started it. */
  readonly parent: string | null;
  readonly resumable: boolean;
  readonly output: Json;
  readonly fault: (Fault & StepLocation) | null;
  /** The fault of its `onFailure` steps, if they failed too. */
  readonly onFailureFault?: Fault & StepLocation;
}

export interface RunStepReport
  extends StepLocation,
    Pick<HistoryStep, 'name' | 'type' | 'status' | 'attempts' | 'exit' | 'assigned'> {
  readonly startTime: string;
  readonly endTime: string | null;
  readonly sent?: Json;
  readonly received?: Json;
  readonly fault?: Fault;
}

export interface RunDetails extends RunReport {
  /** Null where no history is kept: on AWS, that of an Express run is in its log. */
  readonly input: Json;
  readonly steps: readonly RunStepReport[];
  readonly onFailureSteps: readonly RunStepReport[];
  readonly tasks: readonly TaskReport[];
  readonly log: readonly LogLine[];
  readonly consoleUrl?: string;
}

export function reportRun(build: Build, run: Run): RunReport {
  const { runId, name, kind, status, mode, user, startedBy, startTime, resumes, fault } = run;
  const later = run.onFailure?.fault;
  const laterMachine = processOf(build.manifest, run)?.onFailure;
  return {
    runId,
    name,
    kind,
    environment: build.manifest.environment.name,
    status,
    ...(run.queued && { queued: true }),
    mode,
    user,
    startedBy,
    parent: run.parent?.runId ?? null,
    startTime,
    endTime: run.endTime ?? null,
    resumes,
    resumable: isResumable(run) && !run.lost,
    output: run.output ?? null,
    fault: fault ? { ...fault, ...placeOf(build, run.machine, fault.step) } : null,
    ...(later && { onFailureFault: { ...later, ...placeOf(build, laterMachine, later.step) } }),
  };
}

export async function reportDetails(build: Build, platform: RunPlatform, run: Run): Promise<RunDetails> {
  const { machines, table } = platform;
  const id = executionOf(run);
  const onFailure = onFailureOf(platform, run);
  const [execution, steps, onFailureSteps, tasks, log] = await Promise.all([
    machines.describe(id),
    machines.history(id),
    onFailure ? machines.history(onFailure) : [],
    readReports(table, run.runId),
    readLog(table, run.runId),
  ]);
  const given = execution?.input ?? (await table.get(inputKey(run.runId)))?.value;
  return {
    ...reportRun(build, run),
    input: (isObject(given) && given.input) || null,
    steps: steps.map((step) => reportStep(step, placeOf(build, id.machine, step.name))),
    onFailureSteps: onFailureSteps.map((step) => reportStep(step, placeOf(build, onFailure?.machine, step.name))),
    tasks,
    log,
    consoleUrl: machines.consoleUrl(id),
  };
}

function reportStep(step: HistoryStep, place: StepLocation): RunStepReport {
  const { name, type, attempts, exit, startedAt, endedAt, sent, received, assigned } = step;
  const { status, failure } = isDiverted(step) ? ({ status: 'SUCCEEDED', failure: undefined } as const) : step;
  return {
    name,
    type,
    status,
    attempts,
    exit,
    ...place,
    startTime: new Date(startedAt).toISOString(),
    endTime: endedAt === undefined ? null : new Date(endedAt).toISOString(),
    // A task token lets its holder answer for the step, so it is hidden.
    sent: isObject(sent) && 'token' in sent ? { ...sent, token: '…' } : sent,
    received,
    assigned,
    fault: failure && toFault(failure),
  };
}

function placeOf({ machines }: Build, machine = '', step = ''): StepLocation {
  const source = own(own(machines, machine)?.sources ?? {}, step);
  return source ? { file: source.file, line: source.line } : {};
}
