import { Cron } from 'croner';
import { type ScheduleEvent, scheduleEvent } from '#lambdas/start-run/events.ts';
import type { Manifest, ScheduleTrigger } from '#model/manifest.ts';
import { DAY_MS, MINUTE_MS, offsetsOf } from '#model/time.ts';

const HOUR_MS = 60 * MINUTE_MS;

/** A schedule of EventBridge Scheduler, which `serve` emulates. */
export interface ProcessSchedule extends Pick<ScheduleTrigger, 'expression' | 'timezone'> {
  readonly name: string;
  readonly event: ScheduleEvent;
}

/**
 * Scheduler omits a local time that daylight saving skips, so a nightly job would miss a night. Such a trigger gets a
 * second schedule an hour later, which `start-run` ignores on every other night.
 */
export function processSchedules({ processes }: Pick<Manifest, 'processes'>): ProcessSchedule[] {
  return Object.values(processes).flatMap(({ name, triggers }) =>
    triggers.flatMap((trigger, index) => {
      if (trigger.kind !== 'schedule') return [];
      const { expression, timezone } = trigger;
      const regular = { name: `${name}-${index + 1}`, expression, timezone, event: scheduleEvent(name, index) };
      const later = anHourAfterSkipped(trigger);
      if (later === undefined) return [regular];
      const event = { ...regular.event, afterSkippedHour: true };
      return [regular, { name: `${regular.name}-dst`, expression: later, timezone, event }];
    }),
  );
}

/** Parses the `cron(…)` of EventBridge Scheduler. */
export function parseCron(expression: string, timezone: string): Cron {
  const pattern = `0 ${expression.slice('cron('.length, -1)}`;
  return new Cron(pattern, { timezone, alternativeWeekdays: true, sloppyRanges: true });
}

/** Undefined unless the schedule has a time in the skipped hour, and none an hour later on the same day. */
function anHourAfterSkipped({ expression, timezone }: ScheduleTrigger): string | undefined {
  if (!expression.startsWith('cron(')) return undefined;
  const [minutes, hours, ...days] = expression.split(' ');
  const skipped = skippedHour(timezone);
  const daily = parseCron(`cron(0 ${hours} * * ? *)`, 'UTC');
  const includes = (hour: number): boolean => daily.match(new Date(Date.UTC(2030, 0, 1, hour)));
  if (skipped === undefined || skipped === 23 || !includes(skipped) || includes(skipped + 1)) return undefined;
  return [minutes, skipped + 1, ...days].join(' ');
}

/** The local hour at which the zone's clocks next go forward, if they do so within a year. */
function skippedHour(timezone: string): number | undefined {
  const offsetAt = offsetsOf(timezone);
  const now = Math.floor(Date.now() / HOUR_MS) * HOUR_MS;
  const firstRise = (from: number, until: number, step: number): number | undefined => {
    for (let time = from; time < until; time += step) if (offsetAt(time + step) > offsetAt(time)) return time;
    return undefined;
  };
  // It begins a day ago, so that a deploy within the skipped hour keeps that night's schedule.
  const week = firstRise(now - DAY_MS, now + 380 * DAY_MS, 7 * DAY_MS);
  const before = week && firstRise(week, week + 7 * DAY_MS, HOUR_MS / 2);
  return before && new Date(before + HOUR_MS / 2 + offsetAt(before)).getUTCHours();
}
