import { randomUUID } from 'node:crypto';
import { RESOURCES, type Task } from '#model/asl.ts';
import { messageOf } from '#model/fault.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import type { StoredCall } from '../options.ts';
import { StateFailure } from './failure.ts';
import { invokeFunction, invokeResponse } from './lambda.ts';
import type { StateRun } from './state-run.ts';
import type { ExecutionStorage } from './storage.ts';
import type { StateAttempt } from './visit.ts';

interface Limit {
  readonly ms: number;
  readonly error: string;
}

/**
 * One attempt at a Task. Nothing is called until all that led to it is durable. A call that a crash interrupted is made
 * again with the same arguments.
 */
export async function runTaskState(state: Task, step: StateRun): Promise<Json> {
  const limit = await timeLimit(state, step);
  const resumed = step.visit.attempt !== undefined;
  const attempt = step.visit.attempt ?? (await begin(state, step, limit));
  if (attempt.unended === undefined && !attempt.token) attempt.notes ??= {};
  const result = attempt.token
    ? await awaitAnswer(attempt, attempt.token, step, limit, resumed)
    : await step.execution.runtime.crashLoopGuard.watch(attempt, step, () =>
        call(state.Resource, attempt.request ?? null, step, limit),
      );
  step.checkSize(result, 'returned a result');
  attempt.result = result;
  attempt.notes = undefined;
  step.save();
  return result;
}

/** Nothing here sends a heartbeat, so `HeartbeatSeconds` is one more timeout. */
async function timeLimit(state: Task, step: StateRun): Promise<Limit> {
  const timeout = (await step.whole(state, 'TimeoutSeconds', 1)) ?? Infinity;
  const heartbeat = (await step.whole(state, 'HeartbeatSeconds', 1)) ?? Infinity;
  const error = heartbeat < timeout ? 'States.HeartbeatTimeout' : 'States.Timeout';
  return { ms: Math.min(timeout, heartbeat) * 1000, error };
}

async function begin(state: Task, step: StateRun, limit: Limit): Promise<StateAttempt> {
  const { history, storage, runtime } = step.execution;
  const token = state.Resource === RESOURCES.invokeAndWait ? randomUUID() : undefined;
  const given = await step.value(state, 'Arguments', token ? { context: { Task: { Token: token } } } : {});
  const request = given === undefined ? step.visit.input : given;
  step.checkSize(request, 'was given arguments');
  // Scheduled, Started, and its end. A task that is waited for is also Submitted.
  history.count(token || state.Resource === RESOURCES.job ? 4 : 3);
  const until = Math.min(runtime.clock.now() + limit.ms, Number.MAX_SAFE_INTEGER);
  if (storage && runtime.services.hasEffect?.(request)) storage.syncNextCommit();
  if (token) storage?.openToken(token, until);
  step.visit.attempt = token ? { request, token, until } : { request, unended: 0 };
  step.save();
  return step.visit.attempt;
}

async function call(resource: string, request: Json, step: StateRun, limit: Limit): Promise<Json> {
  const { services, clock } = step.execution.runtime;
  await checkpoint(step);
  const within = async (work: Promise<Json>): Promise<Json> => {
    const result = await step.thread.cancellation.until(clock, clock.now() + limit.ms, work);
    if (result === undefined) throw new StateFailure(limit.error, undefined);
    return result;
  };
  if (resource === RESOURCES.invoke) return invokeResponse(await within(invoke(request, step)), clock.now());
  if (resource !== RESOURCES.job) return within(invokeFunction(services, resource, request, storedCall(step)));
  const stop = new AbortController();
  try {
    return await within(runJob(request as JsonObject, stop.signal, step));
  } catch (error) {
    stop.abort();
    throw error;
  }
}

async function awaitAnswer(
  attempt: StateAttempt,
  token: string,
  step: StateRun,
  limit: Limit,
  resumed: boolean,
): Promise<Json> {
  const { cancellation } = step.thread;
  const { clock } = step.execution.runtime;
  const storage = step.execution.storage as ExecutionStorage;
  const answered = storage.answer(token);
  const submit = async (): Promise<void> => {
    await checkpoint(step);
    await invoke(attempt.request ?? null, step);
    attempt.submitted = true;
    step.save();
  };
  try {
    let answer = resumed ? await cancellation.race(storage.answerSoFar(token)) : undefined;
    if (!answer) {
      const waiting = attempt.submitted ? answered : submit().then(() => answered);
      answer = await cancellation.until(clock, attempt.until ?? Infinity, waiting);
    }
    // Another process may have taken an answer at the last moment.
    answer ??= await cancellation.race(storage.answerSoFar(token));
    if (!answer) throw new StateFailure(limit.error, undefined);
    if ('failure' in answer) throw StateFailure.of(answer.failure);
    return answer.output;
  } finally {
    storage.closeToken(token);
  }
}

async function checkpoint({ execution, thread }: StateRun): Promise<void> {
  const { storage, runtime } = execution;
  if (storage && runtime.services.ready) await thread.cancellation.race(runtime.services.ready());
  if (storage) await thread.cancellation.race(storage.checkpoint());
  thread.cancellation.check();
}

function storedCall({ execution: { id, storage }, visit }: StateRun): StoredCall | undefined {
  return storage && { visit: `${id.name}/${visit.seq}`, earlierNotes: visit.attempt?.notes };
}

function invoke(request: Json, step: StateRun): Promise<Json> {
  if (!isObject(request) || typeof request.FunctionName !== 'string') {
    throw step.failure('States.Runtime', "The field 'FunctionName' is required, and must be a string.");
  }
  const { FunctionName, Payload = {} } = request;
  return invokeFunction(step.execution.runtime.services, FunctionName, Payload, storedCall(step));
}

/** AWS gives the build's description as the result, or as the cause when the build fails. */
async function runJob(request: JsonObject, signal: AbortSignal, step: StateRun): Promise<Json> {
  const build = { Id: `${request.ProjectName}:${randomUUID()}`, ProjectName: request.ProjectName ?? null };
  try {
    await step.execution.runtime.services.runJob(request, signal, storedCall(step));
    return { Build: { ...build, BuildStatus: 'SUCCEEDED' } };
  } catch (error) {
    const Phases = [{ PhaseType: 'BUILD', PhaseStatus: 'FAILED', Contexts: [{ Message: messageOf(error) }] }];
    throw new StateFailure('States.TaskFailed', JSON.stringify({ Build: { ...build, BuildStatus: 'FAILED', Phases } }));
  }
}
