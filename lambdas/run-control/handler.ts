import { findTask } from '../run-task/task-name.ts';
import { FaultError, toFault } from '../runtime/model/fault.ts';
import { byteSize } from '../runtime/model/json.ts';
import { INPUT_BYTES } from '../runtime/model/limits.ts';
import type { Process, Task } from '../runtime/model/manifest.ts';
import { own } from '../runtime/model/names.ts';
import type { ControlPayload, TaskResult } from '../runtime/model/payloads.ts';
import { executionId } from '../runtime/platform/machines.ts';
import type { Platform } from '../runtime/platform/platform.ts';
import { saveReply } from '../runtime/runs/answer.ts';
import { joinChild, leaveChild } from '../runtime/runs/child.ts';
import { digest } from '../runtime/runs/claim.ts';
import { saveState } from '../runtime/runs/kept-state.ts';
import { awaitMessage } from '../runtime/runs/messages.ts';
import type { RunPlatform } from '../runtime/runs/run.ts';
import { Sealer } from '../runtime/sealing.ts';
import { type Handler, stepHandler } from '../runtime/step-handler.ts';
import { controlPayload } from './payload.ts';

type ControlPlatform = RunPlatform & Pick<Platform, 'events'>;
type Payload<Action> = Extract<ControlPayload, { action: Action }>;

/** The steps that act on runs. Any of them may be repeated, and then has no further effect. */
export function createHandler(platform: ControlPlatform): Handler {
  return stepHandler(platform, controlPayload, (payload) => control(platform, payload));
}

async function control(platform: ControlPlatform, payload: ControlPayload): Promise<unknown> {
  const { manifest, table, machines } = platform;
  switch (payload.action) {
    case 'process': {
      const process = own(manifest.processes, payload.process);
      if (!process) throw new FaultError('Platform.Failed', `${payload.process} was removed after this run began.`);
      const needsExpress = payload.wait && payload.token === undefined;
      return runChild(platform, (needsExpress && process.asExpress) || process, payload);
    }
    case 'task':
      return runChild(platform, findTask(manifest, payload), payload);
    case 'reply':
      return saveReply(table, payload.runId, { status: payload.status, output: payload.output });
    case 'receive':
      return awaitMessage(platform, payload.runId, payload.message, { token: payload.token, visit: payload.visit });
    case 'publish':
      return publish(platform, payload);
    case 'saveState':
      return saveState(table, payload.process, payload.runId, payload);
    case 'raise':
      if (payload.fault) throw FaultError.of(payload.fault);
      return null;
    case 'raiseRoundFault': {
      const failure = await machines.roundFailure(executionId(payload.execution));
      throw FaultError.of(toFault(failure ?? { cause: 'A round of the loop failed, and its fault cannot be found.' }));
    }
  }
}

async function runChild(
  platform: ControlPlatform,
  runnable: Process | Task,
  payload: Payload<'process' | 'task'>,
): Promise<unknown> {
  const { runId, step, token, user } = payload;
  // All attempts share one key: one that failed on the way here may have left a child that is going.
  const [visit = '', retries = '0'] = payload.visit.split('/');
  const input = await new Sealer(platform.secrets).refit(runnable, payload.with);
  const key = digest([runId, step, visit]);
  const parent = { runId, step, token };
  const request = { runnable, input, user, key, parent, startedBy: 'parent', retried: retries !== '0' } as const;
  if (!payload.wait) {
    const RunId = await leaveChild(platform, request);
    const running: TaskResult = { TaskStatus: 'Running', RunId, SourceRows: 0, TargetRows: 0, ErrorRows: 0 };
    return runnable.kind === 'task' ? running : { RunId };
  }
  if (token === undefined && runnable.mode === 'STANDARD') {
    const reason = `${runnable.name} has become a Standard process since this run began. Start a new run.`;
    throw new FaultError('Platform.Failed', reason);
  }
  const child = await joinChild(platform, request);
  if (token !== undefined) return null;
  if (child.fault) throw FaultError.of({ ...child.fault, step });
  return child.output;
}

async function publish({ events }: ControlPlatform, payload: Payload<'publish'>): Promise<void> {
  const { runId, step, visit, topic, with: message } = payload;
  if (byteSize(message) > INPUT_BYTES) {
    const reason = `A message can be at most ${INPUT_BYTES / 1024} KB. Write the data to a file, and publish its path.`;
    throw new FaultError('Data.TooLarge', reason);
  }
  await events.send({ kind: 'message', id: digest([runId, step, visit]), topic, message });
}
