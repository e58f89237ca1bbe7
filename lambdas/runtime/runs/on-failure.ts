import { fitInput } from '../model/input.ts';
import { byteSize } from '../model/json.ts';
import { STATE_BYTES } from '../model/limits.ts';
import type { MachineInput } from '../model/payloads.ts';
import type { ExecutionId } from '../platform/machines.ts';
import { sealedState } from './kept-state.ts';
import { processOf, type Run, type RunPlatform } from './run.ts';

const NAME = /^(\w+)-onFailure-(\d+)$/;

/** The execution of the `onFailure` steps for the run's latest attempt, if that calls for them. */
export function onFailureOf({ manifest }: Pick<RunPlatform, 'manifest'>, run: Run): ExecutionId | undefined {
  const machine = run.status === 'FAILED' ? processOf(manifest, run)?.onFailure : undefined;
  return machine === undefined ? undefined : { machine, name: `${run.runId}-onFailure-${run.resumes}` };
}

/** The attempt whose `onFailure` steps an execution runs. Undefined for any other execution. */
export function attemptBehind({ name }: ExecutionId): Pick<Run, 'runId' | 'resumes'> | undefined {
  const [, runId, resumes] = NAME.exec(name) ?? [];
  return runId === undefined ? undefined : { runId, resumes: Number(resumes) };
}

/** Starts them once for each failure, and says whether there are any. `input` is absent if the run never began. */
export async function startOnFailure(platform: RunPlatform, run: Run, input?: MachineInput): Promise<boolean> {
  const execution = onFailureOf(platform, run);
  if (!execution) return false;
  const { fault } = run;
  const journal = { id: execution.name, execution: execution.name };
  // An alert matters more than the input that it might quote.
  const given =
    input && byteSize({ ...input, fault, journal }) <= STATE_BYTES ? input : await blankInput(platform, run);
  const withFault: MachineInput = { ...given, fault, journal };
  await platform.machines.start(execution, withFault);
  return true;
}

async function blankInput(platform: RunPlatform, run: Run): Promise<MachineInput> {
  const { input = {}, state } = processOf(platform.manifest, run) ?? {};
  return {
    run: { id: run.runId, name: run.name, user: run.user, url: null, messagesUrl: null, method: null },
    input: fitInput(input, {}).value,
    ...(state && { state: await sealedState(platform, run.name, state) }),
  };
}
