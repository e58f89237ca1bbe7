import { DAY_MS, MINUTE_MS } from '#model/time.ts';
import type { Evaluation, Library } from '../evaluation.ts';
import { failure, type Item, type Temporal } from '../items.ts';
import { instantOf, type Moment, momentAt, readMoment, temporalOf, type Zone, zoneNamed } from './moment.ts';
import { dayTimeDuration, readDuration } from './temporals.ts';

const present = ({ now, zone }: Evaluation): Moment => momentAt(now, zone);

/** A zone is a duration, as XQuery has it, or a name such as Europe/London. */
function readZone(written: string): Zone {
  if (/^-?P/.test(written)) {
    const offset = readDuration(written).milliseconds / MINUTE_MS;
    return () => offset;
  }
  try {
    return zoneNamed(written);
  } catch {
    throw failure('FODT0003', `"${written}" is not a time zone.`);
  }
}

/** A time without a zone keeps its wall-clock value, and is given this zone. */
function inZone(moment: Moment, zone: Zone): Moment {
  const instant = instantOf(moment, zone);
  return moment.offset === undefined ? { ...moment, offset: zone(instant) } : momentAt(instant, zone);
}

function adjusting(type: 'date' | 'dateTime' | 'time'): Library {
  return {
    [`adjust-${type}-to-timezone`](moment: Moment, zone?: string) {
      if (zone === '') return temporalOf(type, { clock: moment.clock });
      return temporalOf(type, inZone(moment, zone === undefined ? this.zone : readZone(zone)));
    },
    [`format-${type}`](moment: Moment, picture: string, language = '', _calendar = '', place = '') {
      if (!/^(en\b.*)?$/.test(language))
        throw failure('FOFD1340', `Dates can be written in English only, not in "${language}".`);
      return this.pictures.moment(
        place.includes('/') || place === 'UTC' ? inZone(moment, readZone(place)) : moment,
        picture,
      );
    },
  };
}

function casting(type: 'date' | 'dateTime'): (this: Evaluation, values: Item[]) => Temporal | null {
  return function cast(values) {
    const text = this.text(values);
    if (text.trim() === '') return null;
    const { clock, offset } = readMoment(text);
    // A moment's date is that of its own wall-clock time, whatever its offset.
    return temporalOf(type, { clock, offset: type === 'date' && /^\s*.{10}[T ]/.test(text) ? undefined : offset });
  };
}

const PARTS: Readonly<Record<string, (moment: Moment) => number>> = {
  year: ({ clock }) => clock.getUTCFullYear(),
  month: ({ clock }) => clock.getUTCMonth() + 1,
  day: ({ clock }) => clock.getUTCDate(),
  hours: ({ clock }) => clock.getUTCHours(),
  minutes: ({ clock }) => clock.getUTCMinutes(),
  seconds: ({ clock }) => (clock.getUTCSeconds() * 1000 + clock.getUTCMilliseconds()) / 1000,
};

const PART_FUNCTIONS = Object.entries(PARTS).flatMap(([part, read], index) =>
  ['dateTime', index < 3 ? 'date' : 'time'].map((type) => [`${part}-from-${type}`, read]),
);

export const DATES: Library = {
  ...adjusting('date'),
  ...adjusting('dateTime'),
  ...adjusting('time'),
  ...Object.fromEntries(PART_FUNCTIONS),
  'xs:date': casting('date'),
  'xs:dateTime': casting('dateTime'),
  'current-dateTime'() {
    return temporalOf('dateTime', present(this));
  },
  'date:now'() {
    return temporalOf('dateTime', present(this));
  },
  'current-date'() {
    return temporalOf('date', { clock: present(this).clock });
  },
  'current-time'() {
    return temporalOf('time', present(this));
  },
  'implicit-timezone'() {
    return dayTimeDuration(this.zone(this.now) * MINUTE_MS);
  },
  'timezone-from-dateTime': ({ offset }: Moment) => (offset === undefined ? null : dayTimeDuration(offset * MINUTE_MS)),
  dateTime(date: Moment, time: Moment) {
    const midnight = ({ clock }: Moment): number => Math.floor(clock.getTime() / DAY_MS) * DAY_MS;
    const clock = new Date(midnight(date) + time.clock.getTime() - midnight(time));
    return temporalOf('dateTime', { clock, offset: time.offset ?? date.offset });
  },
};
