import { expect, test } from 'vitest';
import { processGraph } from '../../graph/process.ts';
import { takenEdges } from './trace.ts';

const graph = processGraph({ steps: [{ decide: [{ when: 'big', steps: [{ wait: '1s' }] }] }] });

test.each([
  [1, 1, ['big']],
  [1, 0, ['otherwise']],
  [5, 2, ['big', 'otherwise']],
])('a decision that was reached %i times, and its branch %i times, went by %j', (decided, waited, labels) => {
  const marks = new Map([['steps.0', { tone: 'success', times: decided }]]);
  if (waited) marks.set('steps.0.decide.0.steps.0', { tone: 'success', times: waited });
  expect([...takenEdges(graph, marks)].flatMap(({ label }) => label ?? [])).toEqual(labels);
});
