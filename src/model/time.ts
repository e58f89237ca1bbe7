export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

/** How Informatica formats a date unless it is told otherwise. */
export const DEFAULT_DATE_FORMAT = 'MM/DD/YYYY HH24:MI:SS';

/** How many milliseconds a zone is ahead of UTC at an instant. To the minute, since ISO 8601 has no seconds for it. */
export function offsetsOf(timeZone: string): (instant: number) => number {
  if (timeZone === 'UTC') return () => 0;
  const names = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  return (instant) => readOffset(/[+-]\d\d:\d\d/.exec(names.format(instant))?.[0] ?? 'Z');
}

/** `Z`, `+02`, `-0330` or `+00:53:28`, in milliseconds. */
export function readOffset(text: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
  return (text.startsWith('-') ? -1000 : 1000) * (hours * 3600 + minutes * 60 + seconds) || 0;
}

/** Milliseconds as `+02:00`. */
export function offsetText(offset: number): string {
  return (offset < 0 ? '-' : '+') + new Date(Math.abs(offset)).toISOString().slice(11, 16);
}
