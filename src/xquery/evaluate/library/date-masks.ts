import { tokenizeDateFormat } from '#formats/values/date-format.ts';
import { dateParser } from '#formats/values/dates.ts';
import { DAY_MS } from '#model/time.ts';
import { failure } from '../items.ts';
import { type Moment, readMoment } from './moment.ts';

// Informatica's date formats, such as MM/DD/YYYY HH24:MI:SS. They have the codes that a mapping's have.

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

/** The Julian day of 1 January 1970. */
const JULIAN_EPOCH = 2_440_588;

const padded = (part: string | number, width = 2): string => String(part).padStart(width, '0');

export function writeMask({ clock }: Moment, mask: string): string {
  const [year = '', month, day, hours, minutes, seconds, milliseconds] = clock.toISOString().split(/\D/);
  const [monthName = '', dayName = ''] = [MONTHS[clock.getUTCMonth()], DAYS[clock.getUTCDay()]];
  const days = Math.floor(clock.getTime() / DAY_MS);
  const ordinal = days - Date.parse(`${year}-01-01`) / DAY_MS + 1;
  // biome-ignore format: a table
  const written: Record<string, string | number | undefined> = {
    YYYY: year, YYY: year.slice(1), YY: year.slice(2), RR: year.slice(2), Y: year.slice(3),
    Q: Math.ceil(Number(month) / 3), MONTH: monthName, MON: monthName.slice(0, 3), MM: month,
    WW: padded(Math.ceil(ordinal / 7)), W: Math.ceil(Number(day) / 7), J: days + JULIAN_EPOCH,
    DDD: padded(ordinal, 3), DD: day, DAY: dayName, DY: dayName.slice(0, 3), D: clock.getUTCDay() + 1,
    HH24: hours, HH: padded(Number(hours) % 12 || 12), AM: Number(hours) < 12 ? 'AM' : 'PM', MI: minutes,
    SS: seconds, SSSSS: padded(Math.floor((clock.getTime() - days * DAY_MS) / 1000), 5),
    MS: milliseconds, US: `${milliseconds}000`, NS: `${milliseconds}000000`,
  };
  return tokenizeDateFormat(mask, undefined)
    .map(({ code, text }) => (code === undefined ? text : written[code]))
    .join('');
}

export function readMask(text: string, mask: string, thisYear: number): Moment {
  const parsed = dateParser('datetime', { dateFormat: mask, strict: true }, thisYear)(text.trim());
  if (typeof parsed !== 'string') throw failure('FORG0001', `"${text}" is not a real date of the form ${mask}.`);
  return readMoment(parsed);
}
