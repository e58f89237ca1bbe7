import { SCALARS } from '#model/scalars.ts';
import { DAY_MS, MINUTE_MS, offsetsOf, offsetText, readOffset } from '#model/time.ts';
import { failure, Temporal } from '../items.ts';

/** A wall-clock date and time. */
export interface Moment {
  /** The wall-clock time, stored as if it were UTC. */
  readonly clock: Date;
  /** Minutes ahead of UTC. If absent, the time is in the project's zone. */
  readonly offset?: number | undefined;
}

const ZONE = /(?:Z|[+-]\d\d:\d\d)$/;

/** A date, or a date and time, in ISO form. */
export function readMoment(text: string): Moment {
  const full = SCALARS.datetime.read(text.trim().replace(/^(.{10})(Z|[+-]\d\d:\d\d)$/, '$1T00:00:00$2'));
  if (typeof full !== 'string')
    throw failure('FORG0001', `"${text}" is not ${SCALARS.datetime.wanted}. For other forms, use date:toDate.`);
  const zone = ZONE.exec(full)?.[0];
  return { clock: new Date(`${full.replace(ZONE, '')}Z`), offset: zone ? readOffset(zone) / MINUTE_MS : undefined };
}

/** A time of day, or that of a date and time. */
export function readTime(text: string): Moment {
  return readMoment(/^\s*\d\d:/.test(text) ? `1972-12-31T${text.trim()}` : text);
}

export function zoneText(offset: number | undefined): string {
  if (!offset) return offset === 0 ? 'Z' : '';
  return offsetText(offset * MINUTE_MS);
}

export function temporalOf(type: 'date' | 'dateTime' | 'time', { clock, offset }: Moment): Temporal {
  const iso = clock.toJSON();
  if (iso?.length !== 24) throw failure('FODT0001', 'The date is not within the years 0 to 9999.');
  const time = iso.slice(11, -1).replace(/\.?0*$/, '');
  const text = { date: iso.slice(0, 10), time, dateTime: `${iso.slice(0, 10)}T${time}` }[type];
  return new Temporal(type, text + zoneText(offset));
}

/** How many minutes a time zone is ahead of UTC at an instant. */
export type Zone = (instant: number) => number;

export const UTC: Zone = () => 0;

/** Cached, because creating a zone is far slower than using it. */
export function zoneNamed(name: string): Zone {
  const offsets = offsetsOf(name);
  return (instant) => offsets(instant) / MINUTE_MS;
}

export function momentAt(instant: number, zone: Zone): Moment {
  const offset = zone(instant);
  return { clock: new Date(instant + offset * MINUTE_MS), offset };
}

/** In milliseconds since 1970. An ambiguous time at the end of daylight saving time means its first occurrence. */
export function instantOf({ clock, offset }: Moment, zone: Zone): number {
  const at = (minutes: number): number => clock.getTime() - minutes * MINUTE_MS;
  if (offset !== undefined) return at(offset);
  const [before, after] = [zone(clock.getTime() - DAY_MS), zone(clock.getTime() + DAY_MS)];
  const changed = before !== after && zone(at(before)) !== before && zone(at(after)) === after;
  return at(changed ? after : before);
}

/** The 31st of a month becomes the last day of a shorter one. */
export function addMonths(clock: Date, months: number): Date {
  const moved = new Date(clock);
  moved.setUTCMonth(clock.getUTCMonth() + months + 1, 0);
  moved.setUTCDate(Math.min(clock.getUTCDate(), moved.getUTCDate()));
  return moved;
}
