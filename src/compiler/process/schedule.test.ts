import { expect, it } from 'vitest';
import { schedule } from './schedule.ts';

it.each([
  ['0 6 * * 1', 'cron(0 6 ? * MON *)'],
  ['0 6 * * 0', 'cron(0 6 ? * SUN *)'],
  ['0 6 * * 7', 'cron(0 6 ? * SUN *)'],
  ['0 6 * * mon-fri', 'cron(0 6 ? * MON-FRI *)'],
  ['0 6 * * 5-7', 'cron(0 6 ? * SUN,FRI-SAT *)'],
  ['0 6 * * */2', 'cron(0 6 ? * SUN,TUE,THU,SAT *)'],
  ['*/15 9-17 * * *', 'cron(0/15 9-17 * * ? *)'],
  ['10-40/10 0 1,15 JAN,jul *', 'cron(10,20,30,40 0 1,15 1,7 ? *)'],
  ['0 0 */10 * *', 'cron(0 0 1/10 * ? *)'],
  ['30 23 L * *', 'cron(30 23 L * ? *)'],
  ['0 0 29 2 *', 'cron(0 0 29 2 ? *)'],
  ['every 15 minutes', 'rate(15 minutes)'],
  ['every 1 minutes', 'rate(1 minute)'],
  ['Every hour', 'rate(1 hour)'],
])('%s is %s on AWS', (written, expression) => {
  expect(schedule.parse(written)).toBe(expression);
});

it.each([
  ['0 0 6 * * *', 'five fields'],
  ['every 30 seconds', 'five fields'],
  ['0 25 * * *', 'out of range'],
  ['0 6 1 * MON', 'two schedules'],
  ['0 6 30 2 *', 'no such day'],
])('%s is refused', (written, says) => {
  expect(schedule.safeParse(written).error?.issues[0].message).toContain(says);
});
