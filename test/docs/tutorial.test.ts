import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { compile } from '#compiler/compile.ts';
import { formatProblem } from '#loader/problems/problem.ts';
import { failureText } from '#testing/failure.ts';
import { runTest } from '#testing/run-test.ts';
import { readPage, TUTORIAL } from '../support/manual.ts';

const page = readPage(TUTORIAL);
const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'stepgate-tutorial-'));
afterAll(() => fs.rmSync(dir, { recursive: true }));

// As a reader does: each block is saved as the file that is named above it.
const files = [...page.matchAll(/`definitions\/(\S+)`:\n\n```\w+\n([\s\S]*?)^```$/gm)];
for (const [, file, text] of files) {
  fs.mkdirSync(path.dirname(path.join(dir, file)), { recursive: true });
  fs.writeFileSync(path.join(dir, file), text);
}
const { build, tests } = compile({ dir });

test('every block but the commands names its file, and every test is found', () => {
  expect(files).toHaveLength(page.match(/^```(?!sh)\w+$/gm).length);
  expect(tests).toHaveLength(page.match(/^kind: test$/gm).length);
});

test.each(['local', 'prod'])('the tutorial has no problem in %s', (environment) => {
  expect(compile({ dir, environment }).problems.map(formatProblem)).toEqual([]);
});

test.each(tests)('its test $name passes', { timeout: 120_000 }, async (each) => {
  expect((await runTest(build, each)).result.failures.map(failureText)).toEqual([]);
});
