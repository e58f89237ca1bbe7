import { expect, test } from 'vitest';
import { toSteps } from './machine-history.ts';

/** Events numbered from 1, each given as the number of the one before it, its type and its details. */
const steps = (...events) =>
  toSteps(
    events.map(([previousEventId, type, details], index) => ({
      id: index + 1,
      previousEventId,
      type,
      timestamp: new Date(index + 1),
      ...details,
    })),
  );
const entered = (name, input = '{}') => ({ stateEnteredEventDetails: { name, input } });
const exited = (name, output, assignedVariables) => ({ stateExitedEventDetails: { name, output, assignedVariables } });
const scheduled = (Payload) => ({
  taskScheduledEventDetails: { resourceType: 'lambda', parameters: JSON.stringify({ Payload }) },
});
const succeeded = (Payload) => ({ taskSucceededEventDetails: { output: JSON.stringify({ Payload }) } });
const failed = (error) => ({ taskFailedEventDetails: { error, cause: 'why' } });

test('a retried task is one step, with what its last attempt sent and received', () => {
  const history = steps(
    [0, 'ExecutionStarted'],
    [0, 'TaskStateEntered', entered('A')],
    [2, 'TaskScheduled', scheduled(1)],
    [3, 'TaskFailed', failed('X')],
    [4, 'TaskScheduled', scheduled(2)],
    [5, 'TaskSucceeded', succeeded('ok')],
    [6, 'TaskStateExited', exited('A', '"out"', { x: '[1]' })],
  );
  const times = { startedAt: 2, endedAt: 7, attempts: 2 };
  const data = { input: {}, sent: 2, received: 'ok', output: 'out', assigned: { x: [1] } };
  expect(history).toEqual([{ name: 'A', type: 'Task', status: 'SUCCEEDED', exit: 'next', ...times, ...data }]);
});

test('interleaved iterations of one state stay apart', () => {
  const history = steps(
    [0, 'MapStateEntered', entered('M')],
    [1, 'MapStateStarted'],
    [2, 'MapIterationStarted'],
    [2, 'MapIterationStarted'],
    [3, 'WaitStateEntered', entered('W', '1')],
    [4, 'WaitStateEntered', entered('W', '2')],
    [5, 'WaitStateExited', exited('W', '1')],
    [6, 'WaitStateExited', exited('W', '2')],
    [8, 'MapStateSucceeded'],
    [8, 'MapStateExited', exited('M', '[1,2]')],
  );
  expect(history.map(({ input, output }) => [input, output])).toEqual([
    [{}, [1, 2]],
    [1, 1],
    [2, 2],
  ]);
});

const FAILING_BRANCH = [
  [0, 'ParallelStateEntered', entered('P')],
  [1, 'ParallelStateStarted'],
  [2, 'WaitStateEntered', entered('W')],
  [2, 'TaskStateEntered', entered('A')],
  [4, 'TaskScheduled', scheduled(1)],
  [5, 'TaskFailed', failed('X')],
  [6, 'WaitStateAborted'],
  [6, 'ParallelStateFailed'],
];

test.each([
  ['caught', [8, 'ParallelStateExited', exited('P', '{}')]],
  ['not caught', [8, 'ExecutionFailed', { executionFailedEventDetails: { error: 'X', cause: 'why' } }]],
])('a failure in a branch that is %s fails the state around it, and aborts the other branch', (_, last) => {
  const history = steps(...FAILING_BRANCH, last).map(({ status, failure }) => [status, failure?.error]);
  expect(history).toEqual([
    ['FAILED', 'X'],
    ['ABORTED', undefined],
    ['FAILED', 'X'],
  ]);
});

test('a redrive is one more attempt at the step that failed', () => {
  const history = steps(
    [0, 'TaskStateEntered', entered('A')],
    [1, 'TaskScheduled', scheduled(1)],
    [2, 'TaskFailed', failed('X')],
    [3, 'ExecutionFailed', { executionFailedEventDetails: { error: 'X' } }],
    [4, 'ExecutionRedriven'],
    [5, 'TaskScheduled', scheduled(1)],
    [6, 'TaskSucceeded', succeeded(2)],
    [7, 'TaskStateExited', exited('A', '2')],
  );
  expect(history).toMatchObject([{ status: 'SUCCEEDED', attempts: 2, received: 2 }]);
});
