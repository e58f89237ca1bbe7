import type { BusEvent, EVENT_SOURCE } from '#platform/events.ts';

export interface ScheduleEvent {
  readonly source: 'schedule';
  readonly process: string;
  /**
   * Its index among the process's triggers. The user's input is not included, since Scheduler would substitute any
   * `<…>` in it.
   */
  readonly trigger: number;
  /** The time that it was due, which is the same when it is delivered again. */
  readonly time: string;
  /** The event replaces a time in the hour that daylight saving skips, and counts only if that has just happened. */
  readonly afterSkippedHour?: boolean;
}

/** What a rule on the stack's bus hands over. */
export interface OwnEvent {
  readonly source: typeof EVENT_SOURCE;
  readonly detail: BusEvent;
}

/** The input of a schedule's target. EventBridge Scheduler fills in the time. */
export function scheduleEvent(
  process: string,
  trigger: number,
  time = '<aws.scheduler.scheduled-time>',
): ScheduleEvent {
  return { source: 'schedule', process, trigger, time };
}
