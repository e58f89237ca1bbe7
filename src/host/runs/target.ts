import { hint } from '#loader/problems/hint.ts';
import { CommandError, type Options } from '#model/command.ts';
import { FaultError } from '#model/fault.ts';
import { type Build, isDeployed, type Manifest, type Process, type Task } from '#model/manifest.ts';
import { getNamed } from '#model/names.ts';
import { readRun } from '#runs/record.ts';
import { type Run, type RunPlatform, RunRefusal } from '#runs/run.ts';
import { currentBuild } from '../build-cache.ts';
import { type LocalHost, openHost } from '../local/host.ts';

/** Where a command finds runs: the data folder, or the stack that `--env` names. */
export interface RunTarget {
  readonly build: Build;
  readonly platform: RunPlatform;
  /** Resolves when the runs that an ended run caused have ended too, as far as that can be known. */
  aftermath(run: Run): Promise<void>;
  /** Which other environment on this machine has the run. */
  environmentOf?(runId: string): Promise<string | undefined>;
  /** Only on this machine can a run lose the command that was running it. */
  readonly orphans?: Pick<LocalHost, 'isOrphan' | 'takeOver'>;
}

/**
 * Runs `work` on the target that the options name. With `lenient`, errors in the definitions do not block access to
 * local runs.
 */
export async function withTarget<Result>(
  options: Options & { readonly lenient?: boolean },
  work: (target: RunTarget) => Promise<Result>,
): Promise<Result> {
  const { project, data } = options;
  const build = await currentBuild(options);
  try {
    if (isDeployed(build.manifest)) return await (await import('../deployed/target.ts')).onStack(build, work);
    const host = await openHost({ build, project, data });
    const target: RunTarget = {
      build,
      platform: host.platform,
      aftermath: () => host.idle(),
      environmentOf: (runId) => host.environmentOf(runId),
      orphans: host,
    };
    return await work(target).finally(() => host.close());
  } catch (error) {
    if (error instanceof FaultError) throw new CommandError(error.message, 2);
    throw error instanceof RunRefusal ? new CommandError(error.message) : error;
  }
}

/** Does `work` on a run, in its own environment. */
export async function withRun<Result>(
  options: Options & { readonly lenient?: boolean },
  written: string,
  work: (target: RunTarget, run: Run) => Promise<Result>,
): Promise<Result> {
  const runId = written.trim().toLowerCase();
  const found = await withTarget(options, async (target): Promise<{ result: Result } | { env: string }> => {
    const env = (await readRun(target.platform.table, runId)) ? undefined : await target.environmentOf?.(runId);
    return env === undefined ? { result: await work(target, await findRun(target, written)) } : { env };
  });
  if ('result' in found) return found.result;
  if (options.env === undefined) return withRun({ ...options, env: found.env }, runId, work);
  throw new CommandError(`Run ${runId} belongs to the environment ${found.env}, not to ${options.env}.`, 2);
}

export async function findRun({ platform }: RunTarget, runId: string): Promise<Run> {
  const run = await readRun(platform.table, runId.trim().toLowerCase());
  if (run) return run;
  throw new CommandError(`There is no run ${runId}. "stepgate runs" lists them; mind --env and --data.`, 2);
}

/** A process takes precedence over a task of the same name, which `name [TYPE]` selects. */
export function findRunnable({ processes, tasks }: Manifest, wanted: string): Process | Task {
  const typed = Object.values(tasks).map((task) => [`${task.name} [${task.type}]`, task] as const);
  const known = new Map<string, Process | Task>([...typed, ...Object.entries({ ...tasks, ...processes })]);
  const found = getNamed(wanted, known);
  if (found) return found;
  const names = Object.keys({ ...processes, ...tasks });
  throw new CommandError(`There is no process, taskflow, task or mapping "${wanted}".${hint(wanted, names)}`, 2);
}
