import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ID, named, testEngine } from '#test/support/engine.ts';

const folder = process.env.STEPGATE_TEST_DATA && join(process.env.STEPGATE_TEST_DATA, 'asl');
const files = folder ? readdirSync(folder).filter((file) => file.endsWith('.json')) : [];

/** Blanks what differs between any two calls: ids and dates in the envelope, and the runtime's wording of a stack. */
function steady(value) {
  return JSON.parse(JSON.stringify(value) ?? 'null', (key, item) => {
    if (/^(Date|RequestId|x-amzn-RequestId|X-Amzn-Trace-Id)$/.test(key)) return '';
    if (key === 'Content-Length') return Array.isArray(item);
    return key === 'Cause' ? [JSON.parse(item).errorType, JSON.parse(item).errorMessage] : item;
  });
}

describe('executions recorded on AWS (skipped without STEPGATE_TEST_DATA)', () => {
  test.skipIf(!folder)('are all there', () => expect(files.length).toBeGreaterThanOrEqual(106));

  test.each(files)('%s ends as it did on AWS', async (file) => {
    const { definition, input, expected, taskCalls = [] } = JSON.parse(readFileSync(join(folder, file), 'utf8'));
    const wrapped = ({ resource }) => resource.endsWith(':invoke');
    const sent = [];
    const { engine, run } = testEngine(definition, {
      async invoke(_name, payload) {
        const recorded = taskCalls[sent.push(payload) - 1];
        if (recorded.error) throw named(recorded.error, JSON.parse(recorded.cause).errorMessage);
        return wrapped(recorded) ? recorded.result.Payload : recorded.result;
      },
    });

    const { status, output, failure = {} } = await run(input);

    expect([status, failure.error, failure.cause]).toEqual([expected.status, expected.error, expected.cause]);
    expect(steady(output)).toEqual(steady(expected.output));
    expect(sent).toEqual(taskCalls.map((made) => (wrapped(made) ? made.arguments.Payload : made.arguments)));
    const steps = engine.history(ID);
    if (expected.statesEntered) expect(steps.map(({ name }) => name)).toEqual(expected.statesEntered);
    for (const { state, variables } of expected.assigned ?? []) {
      expect(steps.find(({ name }) => name === state).assigned).toEqual(variables);
    }
  });
});
