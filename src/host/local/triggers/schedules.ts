import type { ScheduleEvent } from '#lambdas/start-run/events.ts';
import type { Manifest, ScheduleTrigger } from '#model/manifest.ts';
import { MINUTE_MS } from '#model/time.ts';
import { parseCron, processSchedules } from '../../schedules.ts';

const UNIT_MINUTES: Record<string, number> = { minute: 1, hour: 60, day: 1440 };

/** How far clocks go back anywhere when daylight saving time ends. */
const SHIFT_MINUTES = [30, 60, 120];

/** A busy event loop only delays a schedule. Times that passed during a longer pause, such as sleep, are dropped. */
const CATCH_UP_MS = 5 * MINUTE_MS;

/** Fires the current manifest's schedules at each whole minute. Returns a function that stops it. */
export function fireSchedules(current: () => Manifest, fire: (event: ScheduleEvent) => void): () => void {
  let manifest: Manifest | undefined;
  let schedules: { event: ScheduleEvent; isDue(minute: number): boolean }[] = [];
  let next = Math.ceil(Date.now() / MINUTE_MS) * MINUTE_MS;
  let timer = setTimeout(tick, next - Date.now());

  function tick(): void {
    if (manifest !== current()) {
      manifest = current();
      schedules = processSchedules(manifest).map((each) => ({ event: each.event, isDue: dueTest(each) }));
    }
    const now = Date.now();
    for (
      next = Math.max(next, Math.ceil((now - CATCH_UP_MS) / MINUTE_MS) * MINUTE_MS);
      next <= now;
      next += MINUTE_MS
    ) {
      for (const { event, isDue } of schedules) if (isDue(next)) fire({ ...event, time: new Date(next).toISOString() });
    }
    timer = setTimeout(tick, Math.min(next - now, MINUTE_MS));
  }
  return () => clearTimeout(timer);
}

/**
 * Whether a schedule is due at a whole minute, given in milliseconds since 1970. As in EventBridge Scheduler, a local
 * time that daylight saving skips is never due, and one that occurs twice is due the first time.
 */
export function dueTest({
  expression,
  timezone,
}: Pick<ScheduleTrigger, 'expression' | 'timezone'>): (minute: number) => boolean {
  const [, count, unit = ''] = /^rate\((\d+) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  // Counted from 1970, so that a restart neither repeats nor postpones it.
  if (count) return (minute) => minute % (Number(count) * (UNIT_MINUTES[unit] ?? 1) * MINUTE_MS) === 0;

  const cron = parseCron(expression, timezone);
  const clock = new Intl.DateTimeFormat('en', { timeZone: timezone, timeStyle: 'short' });
  const isRepeat = (minute: number): boolean =>
    SHIFT_MINUTES.some((shift) => clock.format(minute - shift * MINUTE_MS) === clock.format(minute));
  return (minute) => cron.match(new Date(minute)) && !isRepeat(minute);
}
