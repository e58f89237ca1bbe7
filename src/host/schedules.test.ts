import { expect, onTestFinished, test, vi } from 'vitest';
import { hostProject } from '#test/support/host.ts';
import { dueTest } from './local/triggers/schedules.ts';
import { processSchedules } from './schedules.ts';

/** The UTC times at which a schedule starts a run, in the 72 hours from `from`. */
async function started(schedule, timezone, from) {
  vi.setSystemTime('2027-01-01');
  onTestFinished(() => vi.useRealTimers());
  const { host, build, list } = await hostProject(
    `{ kind: taskflow, name: Job, triggers: [{ schedule: "${schedule}", timezone: ${timezone} }], steps: [] }`,
    { store: 'memory' },
  );
  const schedules = processSchedules(build.manifest).map((each) => ({ ...each, isDue: dueTest(each) }));
  vi.useRealTimers();
  const times = [];
  for (let quarter = 0; quarter < 72 * 4; quarter++) {
    const time = new Date(Date.parse(from) + quarter * 900_000);
    for (const { event } of schedules.filter(({ isDue }) => isDue(time.getTime()))) {
      await host.invoke('start-run', { ...event, time: time.toISOString() });
      await host.idle();
      if ((await list('Job')).length > times.length) times.push(time.toISOString().slice(8, 16));
    }
  }
  return times;
}

test.each([
  ['30 2 * * *', 'Europe/Berlin', '2027-03-27', ['27T01:30', '28T01:30', '29T00:30']],
  ['0 2 * * SUN', 'America/New_York', '2027-03-13', ['14T07:00']],
  ['0 2 * * MON', 'America/New_York', '2027-03-13', ['15T06:00']],
  ['0 1 * * *', 'Europe/London', '2027-03-27', ['27T01:00', '28T01:00', '29T00:00']],
  ['0 0 * * *', 'America/Santiago', '2027-09-04', ['04T04:00', '05T04:00', '06T03:00']],
  ['30 2 * * *', 'Australia/Adelaide', '2027-10-01', ['01T17:00', '02T17:00', '03T16:00']],
  ['30 2,3 * * SUN', 'Europe/Berlin', '2027-03-27', ['28T01:30']],
  ['30 2 * * *', 'Europe/Berlin', '2027-10-30', ['30T00:30', '31T00:30', '01T01:30']],
])('%s in %s runs once a night across the clock change after %s', async (schedule, timezone, from, times) => {
  expect(await started(schedule, timezone, from)).toEqual(times);
});

test.each([
  ['cron(0 6 * * ? *)', 'Europe/Berlin'],
  ['cron(0 * * * ? *)', 'Europe/Berlin'],
  ['cron(0 2 * * ? *)', 'Asia/Tokyo'],
  ['rate(1 day)', 'Europe/Berlin'],
])('%s in %s needs no second schedule', (expression, timezone) => {
  const triggers = [{ kind: 'schedule', expression, timezone }];
  expect(processSchedules({ processes: { Job: { name: 'Job', triggers } } })).toHaveLength(1);
});
