import { expect, test } from 'vitest';

/** `open` gives `{ log, linesOf(runId) }`, which finds a run's lines as `{ level, message, fields }`. */
export function logContract(open) {
  test("a run's lines are found by its id, in order, with their level and fields", async () => {
    const { log, linesOf } = open();
    log.info('first\nof two lines', { runId: 'a', rows: 3 });
    log.info('of another run', { runId: 'b' });
    log.info('of no run');
    log.error('second', { runId: 'a' });
    expect(await linesOf('a')).toMatchObject([
      { level: 'info', message: 'first\nof two lines', fields: { rows: 3 } },
      { level: 'error', message: 'second' },
    ]);
  });
}
