import { FormulaError, type Span } from '#model/formula-error.ts';

/** Longest first, as they are matched. */
const CODES = /SSSSS|MONTH|YYYY|HH24|HH12|[AP]\.M\.|YYY|DDD|DAY|MON|YY|RR|MM|DD|DY|HH|MI|SS|MS|US|NS|[AP]M|WW|[YDJQW]/;
const TOKEN = new RegExp(`(${CODES.source})|"([^"]*)"|([^\\p{L}"]|[TZ])|(.)`, 'gisu');

export type DateToken =
  { readonly code: string; readonly text?: undefined } | { readonly code?: undefined; readonly text: string };

/** Splits an Informatica date format, in any letter case. `HH12` gives `HH`, and each meridian gives `AM`. */
export function tokenizeDateFormat(format: string, span: Span | undefined): DateToken[] {
  const tokens = [...format.matchAll(TOKEN)].map(([, code, quoted, mark, stray]): DateToken => {
    if (code)
      return {
        code: code
          .toUpperCase()
          .replace('HH12', 'HH')
          .replace(/^[AP]\.?M\.?$/, 'AM'),
      };
    if (stray === undefined) return { text: quoted ?? mark ?? '' };
    const advice = 'Write it like YYYY-MM-DD HH24:MI:SS, with other letters in double quotes.';
    throw new FormulaError('arguments', `"${stray}" means nothing in the date format "${format}". ${advice}`, span);
  });
  if (/HH(?:12|24)?:MM/i.test(format)) {
    throw new FormulaError('arguments', `In the date format "${format}", MM is the month. Minutes are MI.`, span);
  }
  return tokens;
}

export type DateUnit =
  'year' | 'quarter' | 'month' | 'day' | 'hour' | 'minute' | 'second' | 'millisecond' | 'microsecond' | 'nanosecond';

const UNITS: Readonly<Record<DateUnit, readonly string[]>> = {
  year: ['YYYY', 'YYY', 'YY', 'Y', 'RR'],
  quarter: ['Q'],
  month: ['MM', 'MON', 'MONTH'],
  day: ['DD', 'D', 'DDD', 'DY', 'DAY', 'J'],
  hour: ['HH', 'HH12', 'HH24'],
  minute: ['MI'],
  second: ['SS'],
  millisecond: ['MS'],
  microsecond: ['US'],
  nanosecond: ['NS'],
};

/** The part of a date that a format of one code means. */
export function unitOf(format: string, span: Span | undefined): DateUnit {
  const units = Object.keys(UNITS) as DateUnit[];
  const unit = units.find((name) => UNITS[name].includes(format.trim().toUpperCase()));
  if (unit) return unit;
  const known = units.map((name) => UNITS[name][0]).join(', ');
  throw new FormulaError('arguments', `"${format}" is not a part of a date. Choose from ${known}.`, span);
}
