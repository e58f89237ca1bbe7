import { isDiverted } from '#compiler/asl/diversions.ts';
import { CALLEE } from '#compiler/test/model.ts';
import { CommandError } from '#model/command.ts';
import { type Fault, toFault } from '#model/fault.ts';
import { ITERATION_FAILED } from '#model/fault-codes.ts';
import { isObject, type Json } from '#model/json.ts';
import type { Build } from '#model/manifest.ts';
import type { MachineInput } from '#model/payloads.ts';
import { SEALED } from '#model/secret-fields.ts';
import type { ExecutionId, HistoryStep } from '#platform/machines.ts';
import { onFailureOf } from '#runs/on-failure.ts';
import { executionOf, type Run, type RunPlatform } from '#runs/run.ts';
import { callOf, functionOfPayload, type StepCall } from './calls.ts';

/** A call that a run made, with the result of its last attempt. */
export interface Exchange extends StepCall {
  readonly result: Json;
  readonly fault?: Fault | undefined;
  readonly attempts: number;
}

export interface Recording {
  readonly given: MachineInput;
  readonly exchanges: readonly Exchange[];
}

/** Reads the input and the calls of an ended run, including those of its `onFailure` steps, from its history. */
export async function readRecording(build: Build, platform: RunPlatform, run: Run): Promise<Recording> {
  const { machines } = platform;
  const execution = await machines.describe(executionOf(run));
  if (!execution) {
    const why = run.mode === 'EXPRESS' ? 'On AWS, only a Standard run keeps one.' : 'It never began, or is too old.';
    throw new CommandError(`Run ${run.runId} has no history to make a test from. ${why}`);
  }
  const read = async (id: ExecutionId | undefined, end: Fault | undefined): Promise<Exchange[]> =>
    id && run.kind !== 'task' ? exchangesOf(await machines.history(id), end, build) : [];
  const main = await read(executionOf(run), run.fault);
  const later = await read(onFailureOf(platform, run), run.onFailure?.fault ?? undefined);
  return withMadeUpSecrets({ given: execution.input as MachineInput, exchanges: [...main, ...later] });
}

/** A test is committed, so each secret becomes `secret-1`, `secret-2` and so on. Equal secrets are sealed alike. */
function withMadeUpSecrets(recording: Recording): Recording {
  const numbers = new Map<string, number>();
  const madeUp = (sealed: string): string => {
    numbers.set(sealed, numbers.get(sealed) ?? numbers.size + 1);
    return `secret-${numbers.get(sealed)}`;
  };
  return JSON.parse(JSON.stringify(recording).replace(SEALED, madeUp));
}

/** `end` is the fault that the execution ended with. */
function exchangesOf(steps: readonly HistoryStep[], end: Fault | undefined, { manifest }: Build): Exchange[] {
  const exchanges: Exchange[] = [];
  // Iterations have no history, so an iteration's fault is attributed to the source of its loop.
  function failLoop(fault: Fault | undefined): void {
    const at = exchanges.findLastIndex(isLoop);
    const loop = exchanges[at];
    if (loop) exchanges[at] = { ...loop, fault };
  }

  for (const step of steps) {
    const { sent, received = null, failure, status, attempts } = step;
    if (status === 'FAILED' && failure?.error === ITERATION_FAILED) failLoop(end);
    if (!isObject(sent)) continue;
    // The history does not say why a step was aborted, so it is replayed as a timeout.
    const cut = status === 'ABORTED' ? { code: 'Timeout', reason: 'It was interrupted.', detail: null } : undefined;
    const fault = status === 'FAILED' && failure && !isDiverted(step) ? toFault(failure) : cut;
    if (sent.action === 'raiseRoundFault') failLoop(fault);
    const id = functionOfPayload(sent);
    const call = id && callOf(id, sent, manifest);
    if (call) exchanges.push({ ...call, result: resultOf(call, received), fault, attempts });
  }
  return exchanges;
}

export function isLoop({ callee, connection }: StepCall): boolean {
  return connection !== undefined && callee === CALLEE.rows(connection);
}

/** The result in the form that a mock uses. */
function resultOf(call: StepCall, received: Json): Json {
  if (isLoop(call)) return [];
  const isBare = call.background || call.callee === CALLEE.email || received === null;
  return isBare ? {} : received;
}
