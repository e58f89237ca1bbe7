// Instants and local times, as ISO text. A Date holds only whole seconds here, so fractions keep all their digits.

import { DAY_MS, offsetsOf, offsetText, readOffset } from '#model/time.ts';

const DATETIME = /^(\d{4,5}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?)? ?(Z|[+-]\d\d(?::?\d\d){0,2})?( BC)?$/;

export class ZoneClock {
  /** In milliseconds. */
  readonly offsetAt: (instant: number) => number;

  constructor(timeZone: string) {
    this.offsetAt = offsetsOf(timeZone);
  }

  /** The local time of an instant. Text with no offset is left as it is. */
  local(text: string): string {
    const parsed = parse(text);
    return parsed?.offset === undefined ? text : formatAt(parsed, this.offsetAt(parsed.time - parsed.offset));
  }

  /** Whether the text has no offset, and daylight saving time repeats or skips that local time. */
  isAmbiguous(text: string): boolean {
    const parsed = parse(text);
    return parsed !== undefined && parsed.offset === undefined && this.offsetsShowing(parsed.time).length !== 1;
  }

  /** Whether the text has an offset without which its local time would be ambiguous. */
  needsOffset(text: string): boolean {
    return hasOffset(text) && this.isAmbiguous(this.local(text));
  }

  /** An instant or a local time, with this zone's offset. */
  zoned(text: string): string {
    const parsed = parse(text);
    if (!parsed) return text;
    const offset = this.offsetOf(parsed);
    const own = this.offsetAt(parsed.time - offset);
    // ISO 8601 has the years 1 to 9999, and their first and last hours in UTC are common placeholders.
    const year = new Date(parsed.time - offset + own).getUTCFullYear();
    const to = year >= 1 && year <= 9999 ? own : 0;
    return formatAt({ ...parsed, offset }, to) + (to === 0 ? 'Z' : offsetText(to));
  }

  /** An instant or a local time, as the local time at the fixed offset `to`. */
  shifted(text: string, to: number): string {
    const parsed = parse(text);
    return parsed ? formatAt({ ...parsed, offset: this.offsetOf(parsed) }, to) : text;
  }

  /** A local time that is skipped takes the offset from before the change. */
  private offsetOf({ time, offset }: Parsed): number {
    return offset ?? this.offsetsShowing(time)[0] ?? this.offsetAt(time - DAY_MS);
  }

  private offsetsShowing(time: number): number[] {
    const [before, after] = [this.offsetAt(time - DAY_MS), this.offsetAt(time + DAY_MS)];
    return before === after ? [before] : [before, after].filter((offset) => this.offsetAt(time - offset) === offset);
  }
}

export function hasOffset(text: string): boolean {
  return parse(text)?.offset !== undefined;
}

/** Whether the text is a date, or a date and a time, in ISO 8601. */
export function isIsoTime(text: string): boolean {
  return parse(text) !== undefined;
}

interface Parsed {
  /** The digits, read as if they were UTC. */
  readonly time: number;
  readonly fraction: string;
  readonly offset: number | undefined;
}

function parse(text: string): Parsed | undefined {
  const [, written = '', minutes = '00:00', seconds = ':00', fraction = '', zone, bc] = DATETIME.exec(text) ?? [];
  if (bc && !written.startsWith('0001-12-31')) return undefined;
  const day = bc ? '0000-12-31' : written.replace(/^\d{5}/, '+0$&');
  const time = Date.parse(`${day}T${minutes}${seconds}Z`);
  // Date.parse rolls 30 February over to 2 March.
  if (Number.isNaN(time) || !new Date(time).toISOString().startsWith(day)) return undefined;
  return { time, fraction, offset: zone === undefined ? undefined : readOffset(zone) };
}

function formatAt({ time, fraction, offset = 0 }: Parsed, to: number): string {
  return new Date(time - offset + to).toISOString().slice(0, -5) + fraction;
}

/** A database's `2027-02-01 00:15:00.250000` as `2027-02-01T00:15:00.25`. It does for a time alone too. */
export function isoText(text: string): string {
  return text.replace(/(?<=^\d{4,}-\d\d-\d\d) /, 'T').replace(/(\.\d*[1-9])0*(?!\d)|\.0+(?!\d)/, '$1');
}
