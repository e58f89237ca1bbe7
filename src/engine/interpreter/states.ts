import { z } from 'zod';
import type { Choice, Fail, State, Wait } from '#model/asl.ts';
import { runInlineMap, runParallel } from './branches.ts';
import { runDistributedMap } from './distributed-map.ts';
import { StateFailure } from './failure.ts';
import { withRetryAndCatch } from './retry-catch.ts';
import type { StateRun } from './state-run.ts';
import { runTaskState } from './task.ts';
import type { Exit } from './visit.ts';

const timestamp = z.iso.datetime({ offset: true });

export function runState(state: State, step: StateRun): Promise<Exit> {
  switch (state.Type) {
    case 'Pass':
      return step.leave(state, state.Next, step.visit.input);
    case 'Succeed':
      return step.leave(state, undefined, step.visit.input);
    case 'Fail':
      return runFail(state, step);
    case 'Choice':
      return runChoice(state, step);
    case 'Wait':
      return runWait(state, step);
    case 'Task':
      return withRetryAndCatch(state, step, runTaskState);
    case 'Parallel':
      return withRetryAndCatch(state, step, runParallel);
    case 'Map':
      return withRetryAndCatch(
        state,
        step,
        state.ItemProcessor.ProcessorConfig?.ExecutionType ? runDistributedMap : runInlineMap,
      );
  }
}

async function runFail(state: Fail, step: StateRun): Promise<never> {
  throw new StateFailure(await step.typed(state, 'Error', 'string'), await step.typed(state, 'Cause', 'string'));
}

async function runChoice(state: Choice, step: StateRun): Promise<Exit> {
  for (const [index, rule] of state.Choices.entries()) {
    if (!(await step.typed(rule, 'Condition', 'boolean'))) continue;
    return { ...(await step.leave(rule, rule.Next, step.visit.input)), by: `rule${index}` };
  }
  if (state.Default !== undefined) return step.leave(state, state.Default, step.visit.input);
  throw step.failure(
    'States.Runtime',
    'Failed to transition out of the state. The state does not point to a next state.',
  );
}

async function runWait(state: Wait, step: StateRun): Promise<Exit> {
  const until = step.visit.attempt?.until ?? (await endOfWait(state, step));
  step.visit.attempt = { until };
  step.save();
  await step.sleepUntil(until);
  return step.leave(state, state.Next, step.visit.input);
}

async function endOfWait(state: Wait, step: StateRun): Promise<number> {
  const seconds = await step.whole(state, 'Seconds', 0);
  if (seconds !== undefined) return step.execution.runtime.clock.now() + seconds * 1000;
  const written = await step.typed(state, 'Timestamp', 'string');
  const { data } = timestamp.safeParse(written);
  if (data) return Date.parse(data);
  throw step.evaluationFailure(`The field 'Timestamp' must be an RFC 3339 time with a zone, but was: ${written}`);
}
