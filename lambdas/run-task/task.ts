import { FaultError } from '../runtime/model/fault.ts';
import type { JsonObject } from '../runtime/model/json.ts';
import type { TaskResult } from '../runtime/model/payloads.ts';
import { interrupted } from '../runtime/platform/notes.ts';
import { readRun } from '../runtime/runs/record.ts';
import { inStep } from './engine/failure.ts';
import { Ledger } from './ledger.ts';
import { type Request, withWork } from './open-work.ts';
import { shownParameters } from './parameters.ts';
import { replicate } from './replicate.ts';
import { describeReport, saveReport, type TaskReport } from './report.ts';
import { runSteps } from './run-steps.ts';
import { refuseUnfinished } from './steps/todo.ts';
import { faultOf } from './task-fault.ts';
import type { Work } from './work.ts';

const PROGRESS_MS = 5000;

/** A task's note until it has a result. */
const PUBLISHING = 'publishing';

/** Runs a task, or one part of it, to its end. Either all that it writes is there afterwards, or none of it. */
export async function runTask(request: Request): Promise<TaskResult> {
  const { platform, plan, runId, notes } = request;
  const earlier = notes?.read<TaskResult | typeof PUBLISHING>(plan.name);
  if (earlier === PUBLISHING) throw interrupted(`the task ${plan.name} committed its rows and published its files`);
  if (earlier) return earlier;
  const ledger = new Ledger();
  const started = new Date();
  const seconds = (): number => Math.round((Date.now() - started.getTime()) / 100) / 10;
  let parameters: JsonObject = {};
  let status: TaskReport['status'] = 'Failed';
  try {
    await refuseUnfinished(plan.mapping?.steps ?? []);
    const rest = await withWork(request, ledger, async (work) => {
      parameters = work.parameters;
      const progress = setInterval(
        () => platform.log.info(`${plan.name}: ${describeProgress(work)}, after ${Math.round(seconds())} s`, { runId }),
        PROGRESS_MS,
      );
      await carryOut(work, request).finally(() => clearInterval(progress));
      const values = { ...parameters, ...work.variables.changed };
      const kept = work.mapping.kept.map((name) => [name, values[name] ?? null]);
      return { ErrorRows: work.rejected.count, ...(kept.length > 0 && { Variables: Object.fromEntries(kept) }) };
    });
    status = ledger.warnings.length > 0 ? 'Warning' : 'Success';
    const result: TaskResult = {
      TaskStatus: status,
      RunId: runId,
      SourceRows: ledger.read,
      TargetRows: ledger.written,
      ...rest,
    };
    // The work stands, even if the run has been stopped meanwhile.
    await notes?.write(plan.name, result).catch(() => {});
    return result;
  } catch (error) {
    throw faultOf(error, request);
  } finally {
    const part = request.part && `${request.part.index + 1} of ${request.part.of}`;
    const { steps, warnings } = ledger;
    await report(request, {
      format: 1,
      task: plan.name,
      part,
      startedAt: started.toISOString(),
      seconds: seconds(),
      status,
      parameters: shownParameters(request, parameters),
      steps,
      warnings,
    });
  }
}

async function carryOut(work: Work, request: Request): Promise<void> {
  const { replication } = request.plan;
  await (replication ? replicate(work, replication) : runSteps(work));
  await inStep('rejects', () => work.rejected.settle(work));
  await publish(work, request);
}

function describeProgress({ ledger, duck: { percent } }: Work): string {
  return percent > 0 && percent < 100 ? `${ledger.doing}, ${Math.floor(percent)}%` : ledger.doing;
}

async function publish(
  { platform, runId, signal, outputs, variables, ledger }: Work,
  { plan, notes }: Request,
): Promise<void> {
  ledger.doing = 'publishing';
  await outputs.publish(signal, async () => {
    // Step Functions cannot end a Lambda, so this is where a task learns that nobody wants its work any more.
    if ((await readRun(platform.table, runId))?.status === 'STOPPED')
      throw new FaultError('Run.Stopped', 'The run was stopped.');
    await variables.refuseConflict();
    if (!outputs.onlyReplaces) await notes?.write(plan.name, PUBLISHING);
    signal.throwIfAborted();
  });
  const saved = await variables.save().catch(() => false);
  if (!saved)
    ledger.warn(
      'The rows were written, but the mapping variables could not be saved. The next run begins from their older values.',
    );
}

/** The task's outcome stands, whether or not its report can be kept. */
async function report({ platform: { table, log }, runId }: Request, content: TaskReport): Promise<void> {
  log.info(describeReport(content), { runId });
  await saveReport(table, runId, content).catch((error: Error) =>
    log.error(`The report of ${content.task} was not kept: ${error.message}`, { runId }),
  );
}
