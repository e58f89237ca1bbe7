import { expect, test } from 'vitest';
import { RunPrinter } from './run-printer.ts';

const run = { runId: 'r1', name: 'Hello', status: 'SUCCESS', startTime: '2027-01-31T10:00:00.000Z' };

test('a flood of runs is counted, and its failures are still shown on one line each', () => {
  const written = [];
  const log = new RunPrinter((text) => written.push(text));
  for (let count = 0; count < 1000; count++) log.add(run);
  log.add({ ...run, status: 'FAILED', fault: { code: 'NoStock', reason: 'none\n\x1bleft' } });
  log.flush();
  log.add({ ...run, endTime: '2027-01-31T10:00:01.500Z' });
  log.flush();
  expect(written.map((text) => text.replace(/^\d\d:\d\d:\d\d {2}/gm, ''))).toEqual([
    'FAILED   Hello  0 ms  r1  NoStock: none↵�left\n1001 runs ended, 1 of them without success\n',
    'SUCCESS  Hello  1.5 s  r1\n',
  ]);
});
