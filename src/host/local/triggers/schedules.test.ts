import { expect, onTestFinished, test, vi } from 'vitest';
import { dueTest, fireSchedules } from './schedules.ts';

/** The times, in UTC, at which a schedule is due in some hours. Every expression here is due at a quarter hour. */
function due(expression, timezone, from, hours) {
  const minutes = Array.from({ length: hours * 4 }, (_, quarter) => Date.parse(from) + quarter * 900_000);
  return minutes.filter(dueTest({ expression, timezone })).map((minute) => new Date(minute).toISOString().slice(5, 16));
}

test.each([
  ['cron(0 6 ? * MON *)', ['02-01T06:00']],
  ['cron(0 6 ? * 2 *)', ['02-01T06:00']],
  ['cron(0 6 ? * 1,7 *)', ['01-30T06:00', '01-31T06:00']],
  ['cron(0 6 ? * SUN-MON *)', ['01-31T06:00', '02-01T06:00']],
  ['cron(0 6 L * ? *)', ['01-31T06:00']],
  ['cron(0 6 ? * 2#1 *)', ['02-01T06:00']],
  ['cron(15/30 6 1 FEB ? *)', ['02-01T06:15', '02-01T06:45']],
  ['cron(0 6 * * ? 2028)', []],
  ['rate(1 day)', ['01-30T00:00', '01-31T00:00', '02-01T00:00']],
  ['rate(36 hours)', ['01-30T12:00', '02-01T00:00']],
])('%s is due as on AWS', (expression, times) => {
  expect(due(expression, 'UTC', '2027-01-30T00:00Z', 72)).toEqual(times);
});

test('a weekday is that of the time zone', () => {
  expect(due('cron(30 0 ? * MON *)', 'Asia/Kolkata', '2027-01-30T00:00Z', 72)).toEqual(['01-31T19:00']);
});

test('as on AWS, a time that daylight saving skips is never due', () => {
  expect(due('cron(30 2 * * ? *)', 'Europe/Berlin', '2027-03-27T00:00Z', 72)).toEqual(['03-27T01:30', '03-29T00:30']);
});

test('a time that the clocks pass twice is due once', () => {
  const times = ['10-30T00:30', '10-31T00:30', '11-01T01:30'];
  expect(due('cron(30 2 * * ? *)', 'Europe/Berlin', '2027-10-30T00:00Z', 72)).toEqual(times);
  expect(due('cron(45 1 * * ? *)', 'Australia/Lord_Howe', '2027-04-03T12:00Z', 6)).toEqual(['04-03T14:45']);
});

test('each due minute fires once, even if the clock is set back, and a long sleep is not made up for', () => {
  vi.useFakeTimers({ now: Date.parse('2027-02-01T06:00:30Z') });
  onTestFinished(() => vi.useRealTimers());
  const triggers = [{ kind: 'topic' }, { kind: 'schedule', expression: 'rate(2 minutes)', timezone: 'UTC' }];
  const fired = [];
  onTestFinished(
    fireSchedules(
      () => ({ processes: { P: { name: 'P', triggers } } }),
      (event) => fired.push(event),
    ),
  );
  vi.advanceTimersByTime(4 * 60_000);
  vi.setSystemTime(Date.parse('2027-02-01T06:01:30Z'));
  vi.advanceTimersByTime(4 * 60_000);
  vi.setSystemTime(Date.parse('2027-02-01T09:00:30Z'));
  vi.advanceTimersByTime(40_000);
  expect(fired[0]).toEqual({ source: 'schedule', process: 'P', trigger: 1, time: '2027-02-01T06:02:00.000Z' });
  expect(fired.map(({ time }) => time.slice(11, 16))).toEqual(['06:02', '06:04', '08:56', '08:58', '09:00']);
});
