import type { Notation } from '#model/files.ts';
import { FormulaError } from '#model/formula-error.ts';
import { DAY_MS } from '#model/time.ts';
import { type DateToken, tokenizeDateFormat } from './date-format.ts';
import type { ValueParser } from './parse.ts';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

/** By code: the part that it gives, and a pattern or the most digits. Fewer are allowed only between separators. */
const CODES: Readonly<Record<string, readonly [part: string, shape: string | number]>> = {
  YYYY: ['year', '\\d{4}'],
  YYY: ['year', '\\d{3}'],
  YY: ['year', '\\d\\d'],
  Y: ['year', '\\d'],
  RR: ['year', '\\d\\d'],
  MM: ['month', 2],
  MON: ['month', '[a-z]{3,9}'],
  MONTH: ['month', '[a-z]{3,9}'],
  DD: ['day', 2],
  DDD: ['ordinal', 3],
  J: ['julian', '\\d{7}'],
  DY: ['weekday', 'mon|tue|wed|thu|fri|sat|sun'],
  DAY: ['weekday', '(?:mon|tues|wednes|thurs|fri|satur|sun)day'],
  HH: ['hour', 2],
  HH24: ['hour', 2],
  MI: ['minute', 2],
  SS: ['second', 2],
  SSSSS: ['seconds', 5],
  MS: ['fraction', 3],
  US: ['fraction', 6],
  NS: ['fraction', 9],
  AM: ['meridian', '[ap]\\.?m\\.?'],
};

const ANY_TIME = String.raw`(?:(?:T|,?\s+)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?\s?(?<meridian>[ap]\.?m\.?)?\s?(?<zone>Z|UTC|GMT|[+-](?:0\d|1[0-5])(?::?[0-5]\d)?)?)?`;

/** The unambiguous date formats. */
const PLAIN_FORMATS = ['YYYY-MM-DD', 'YYYY/MM/DD', 'YYYY.MM.DD', 'DD-MON-YYYY', 'DD MON YYYY', 'MON DD, YYYY'];
/** Wherever dates have dots, the day comes first. */
const DOTTED = 'DD.MM.YYYY';

const ANY_SEPARATOR = '[^\\p{L}\\p{N}]';
const JULIAN_1970 = 2_440_588;

type Parts = Readonly<Record<string, string | undefined>>;

/**
 * Whether ISO 8601 is accepted besides the format. A spreadsheet's date cells arrive in it, whatever format its text
 * cells use.
 */
export function readsIso({ dateFormat = '', strict }: Notation): boolean {
  return !strict && !/^\s*YYYY\W*DD\W*MM/i.test(dateFormat);
}

/** The part of a format before its time: one format serves a file's dates as well as its datetimes. */
export function withoutTime(format: string): string {
  return format.trim().replace(/(?<=.)(\s*|"?T"?|\W)(HH|SSSSS)[^DY]*$/i, '');
}

/** Throws a `FormulaError` for a bad format. `thisYear` supplies the digits that a short year lacks. */
export function dateParser(kind: 'date' | 'datetime', notation: Notation, thisYear: number): ValueParser {
  const { dateFormat } = notation;
  const patterns = patternsOf(notation);
  const pivots = /RR/i.test(dateFormat ?? '');
  const fullYear = (digits = ''): number =>
    pivots && digits.length === 2
      ? ((Number(digits) + 50) % 100) + 1950
      : Number(String(thisYear).slice(0, 4 - digits.length) + digits);
  const wrong = {
    reason: dateFormat
      ? `is no real ${kind} of the form ${dateFormat}`
      : `is no real ${kind} in a form that can mean only one day, such as 2027-01-31. For another form, set "dateFormat", such as DD/MM/YYYY or MM/DD/YYYY`,
  };
  return (text) => {
    for (const pattern of patterns) {
      const parts = pattern.exec(text)?.groups;
      if (!parts) continue;
      const [day, time] = [dayOf(parts, fullYear(parts.year)), timeOf(parts)];
      if (!day || !time) return wrong;
      if (kind === 'datetime') return `${day}T${time}${offsetOf(parts.zone)}`;
      return /[1-9]/.test(time) ? { reason: 'has a time of day. Declare the field as datetime' } : day;
    }
    return wrong;
  };
}

function patternsOf(notation: Notation): RegExp[] {
  const { dateFormat, strict } = notation;
  const plain = readsIso(notation) ? PLAIN_FORMATS : [];
  const withAnyTime = (format: string, separator?: string): RegExp => patternOf(format, separator, ANY_TIME);
  if (dateFormat === undefined) return [...plain, DOTTED].map((format) => withAnyTime(format));
  // As in Informatica, any separator matches any other.
  if (strict) return [patternOf(dateFormat, ANY_SEPARATOR)];
  if (!/Y|RR|J/i.test(dateFormat.replace(/"[^"]*"|DA?Y/gi, '')))
    throw new FormulaError('arguments', `The date format "${dateFormat}" must name the year.`);
  // In a file, separators must match where another could imply another order: 27-01-31 as DD/MM/YY, 01.02.2027 as
  // MM/DD/YYYY.
  const others = /^\s*MM/i.test(dateFormat) ? `(?!\\.)${ANY_SEPARATOR}` : ANY_SEPARATOR;
  const separator = /YYYY/i.test(dateFormat) ? others : undefined;
  const day = withoutTime(dateFormat);
  return [
    ...plain.slice(0, 1).map((iso) => withAnyTime(iso)),
    patternOf(dateFormat, separator),
    ...(/HH|MI|SS|[MUN]S|[AP]\.?M/i.test(day) ? [] : [withAnyTime(day, separator)]),
    ...plain.slice(1).map((format) => withAnyTime(format)),
  ];
}

/** `separator` is a pattern for what may replace the format's own. */
function patternOf(format: string, separator: string | undefined, end = ''): RegExp {
  const tokens = tokenizeDateFormat(format.trim(), undefined);
  const named = new Set<string>();
  const patterns = tokens.map(({ code, text }, index) => {
    if (code === undefined) {
      return text.replace(/[^\p{L}\p{N}]/gu, (mark) => {
        const own = mark === ' ' ? '\\s+' : `\\u{${mark.codePointAt(0)?.toString(16)}}`;
        return separator ? `(?:${own}|${separator})` : own;
      });
    }
    const [part, shape] = CODES[code] ?? [];
    if (!part || named.has(part)) {
      const because = part ? `gives the ${part} twice` : `holds ${code}, which can only be written`;
      throw new FormulaError('arguments', `The date format "${format}" ${because}.`);
    }
    named.add(part);
    return `(?<${part}>${typeof shape === 'number' ? `\\d{${isPacked(tokens, index) ? shape : 1},${shape}}` : shape})`;
  });
  if (named.size === 0) throw new FormulaError('arguments', `The date format "${format}" names no part of a date.`);
  return new RegExp(`^${patterns.join('')}${end}$`, 'iu');
}

/** Whether digits are right next to a token. It then takes its full width: 2027111 could be January or November. */
export function isPacked(tokens: readonly DateToken[], index: number): boolean {
  return [tokens[index - 1], tokens[index + 1]].some((token) => /^\\?d|^\d/.test(`${CODES[token?.code ?? '']?.[1]}`));
}

function dayOf({ month = '1', day = '1', ordinal, julian }: Parts, year: number): string | undefined {
  const index = /\d/.test(month) ? Number(month) - 1 : MONTHS.findIndex((name) => name.startsWith(month.toLowerCase()));
  const date = new Date(julian ? (Number(julian) - JULIAN_1970) * DAY_MS : 0);
  if (!julian) date.setUTCFullYear(year, index, Number(ordinal ?? day));
  const isReal = julian || (ordinal ? date.getUTCFullYear() === year : date.getUTCMonth() === index);
  return isReal && date.getUTCFullYear() > 0 && date.getUTCFullYear() < 10_000
    ? date.toISOString().slice(0, 10)
    : undefined;
}

function timeOf({ hour = '0', minute = '0', second = '0', seconds, fraction, meridian }: Parts): string | undefined {
  if ((meridian && Number(hour) > 12) || Number(minute) > 59 || Number(second) > 59) return undefined;
  const hours = meridian ? (Number(hour) % 12) + (/p/i.test(meridian) ? 12 : 0) : Number(hour);
  const total = Number(seconds ?? hours * 3600 + Number(minute) * 60 + Number(second));
  if (total >= 86_400) return undefined;
  const clock = [total / 3600, (total / 60) % 60, total % 60].map((part) => String(Math.floor(part)).padStart(2, '0'));
  return clock.join(':') + (fraction ? `.${fraction}` : '');
}

function offsetOf(zone: string | undefined): string {
  if (zone === undefined) return '';
  return /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}` : 'Z';
}
