import { type Piece, piecesOf } from '#formats/values/date-format.ts';
import { DAY_MS } from '#model/time.ts';
import { failure } from '../items.ts';
import { type Moment, readMoment } from './moment.ts';

// Informatica's date formats, such as MM/DD/YYYY HH24:MI:SS. They have the codes that a mapping's have.

export const DEFAULT_MASK = 'MM/DD/YYYY HH24:MI:SS';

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
  return piecesOf(mask, undefined)
    .map(({ code, text }) => (code === undefined ? text : written[code]))
    .join('');
}

/** How many digits each code that is read as a number has at most. */
// biome-ignore format: a table
const WIDTHS: Readonly<Record<string, number>> = {
  YYYY: 4, YY: 2, RR: 2, MM: 2, DD: 2, DDD: 3, HH24: 2, HH: 2, MI: 2, SS: 2, MS: 3, US: 6, NS: 9,
};

const WORDS: Readonly<Record<string, string>> = {
  MONTH: MONTHS.join('|'),
  MON: MONTHS.map((name) => name.slice(0, 3)).join('|'),
  DAY: '[a-z]+',
  DY: '[a-z]{3}',
  AM: '[AP]\\.?M\\.?',
};

/** A leading zero may be missing only where no other number touches this one: 2027111 could be two days. */
function patternOf({ code, text }: Piece, index: number, pieces: readonly Piece[]): string {
  if (code === undefined) return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const width = WIDTHS[code];
  if (width === undefined) {
    if (WORDS[code]) return `(${WORDS[code]})`;
    throw failure('FORG0001', `${code} can be written into a date, but not read from one.`);
  }
  const touched = [pieces[index - 1], pieces[index + 1]].some((other) => other?.code && WIDTHS[other.code]);
  return `(\\d{${touched || /^[YR]/.test(code) ? width : 1},${width}})`;
}

type Found = Readonly<Record<string, string | undefined>>;

/** A year of two digits is in this century for YY, and from 1950 to 2049 for RR. */
function dateOf({ YYYY, YY, RR, MONTH, MON = MONTH, MM = '1', DD = '1', DDD }: Found): string {
  const year = YYYY ?? (Number(RR) >= 50 ? 1900 : 2000) + Number(YY ?? RR);
  if (DDD) {
    const date = new Date(Date.parse(`${year}-01-01`) + (Number(DDD) - 1) * DAY_MS).toISOString();
    return date.startsWith(`${year}`) ? date.slice(0, 10) : '';
  }
  const month = MON ? MONTHS.findIndex((name) => name.toLowerCase().startsWith(MON.toLowerCase())) + 1 : MM;
  return `${year}-${padded(month)}-${padded(DD)}`;
}

function timeOf({ HH24, HH = '0', AM, MI = '0', SS = '0', MS, US, NS }: Found): string {
  const hours = HH24 ?? (AM && Number(HH) <= 12 ? (Number(HH) % 12) + (/p/i.test(AM) ? 12 : 0) : HH);
  return `${padded(hours)}:${padded(MI)}:${padded(SS)}.${MS ?? US ?? NS ?? 0}`;
}

export function readMask(text: string, mask: string): Moment {
  const pieces = piecesOf(mask, undefined);
  const match = new RegExp(`^${pieces.map(patternOf).join('')}$`, 'i').exec(text.trim());
  const codes = pieces.flatMap(({ code }) => code ?? []);
  const found = Object.fromEntries(codes.map((code, index) => [code, match?.[index + 1]]));
  try {
    return readMoment(`${dateOf(found)}T${timeOf(found)}`);
  } catch {
    throw failure('FORG0001', `"${text}" is not a real date of the form ${mask}.`);
  }
}
