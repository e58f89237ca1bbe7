import { Cron } from 'croner';
import { type ScheduleEvent, scheduleEvent } from '#lambdas/start-run/events.ts';
import type { Manifest, ScheduleTrigger } from '#model/manifest.ts';

const MINUTE = 60_000;
const UNIT_MINUTES: Record<string, number> = { minute: 1, hour: 60, day: 1440 };

/** How far clocks go back anywhere. */
const SHIFT_MINUTES = [30, 60, 120];

/** A busy moment delays a schedule. What came due while the machine slept for longer than this is left out. */
const CATCH_UP_MS = 5 * MINUTE;

/** Fires the schedules of the current manifest, each whole minute, until the function that it gives is called. */
export function fireSchedules(current: () => Manifest, fire: (event: ScheduleEvent) => void): () => void {
  const tests = new WeakMap<ScheduleTrigger, (minute: number) => boolean>();
  let next = Math.ceil(Date.now() / MINUTE) * MINUTE;
  let timer = setTimeout(tick, next - Date.now());

  function tick(): void {
    const now = Date.now();
    for (next = Math.max(next, Math.ceil((now - CATCH_UP_MS) / MINUTE) * MINUTE); next <= now; next += MINUTE) {
      for (const { name, triggers } of Object.values(current().processes)) {
        for (const [index, trigger] of triggers.entries()) {
          if (trigger.kind !== 'schedule') continue;
          const isDue = tests.get(trigger) ?? dueTest(trigger);
          tests.set(trigger, isDue);
          if (isDue(next)) fire(scheduleEvent(name, index, new Date(next).toISOString()));
        }
      }
    }
    timer = setTimeout(tick, Math.min(next - now, MINUTE));
  }
  return () => clearTimeout(timer);
}

/**
 * Whether a schedule is due at a whole minute, given in milliseconds since 1970. As in EventBridge Scheduler, a time of
 * day that the clocks jump over is left out, and one that they pass twice counts the first time.
 */
export function dueTest({
  expression,
  timezone,
}: Pick<ScheduleTrigger, 'expression' | 'timezone'>): (minute: number) => boolean {
  const [, count, unit = ''] = /^rate\((\d+) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  // Counted from 1970, so that a restart neither repeats nor postpones it.
  if (count) return (minute) => minute % (Number(count) * (UNIT_MINUTES[unit] ?? 1) * MINUTE) === 0;

  const cron = new Cron(`0 ${expression.slice('cron('.length, -1)}`, {
    timezone,
    alternativeWeekdays: true,
    sloppyRanges: true,
  });
  const clock = new Intl.DateTimeFormat('en', { timeZone: timezone, timeStyle: 'short' });
  const isRepeat = (minute: number): boolean =>
    SHIFT_MINUTES.some((shift) => clock.format(minute - shift * MINUTE) === clock.format(minute));
  return (minute) => cron.match(new Date(minute)) && !isRepeat(minute);
}
