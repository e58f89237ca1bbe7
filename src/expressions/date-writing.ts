import { tokenizeDateFormat } from '#formats/values/date-format.ts';
import { TEXT } from '#model/column-types.ts';
import type { Span } from '#model/formula-error.ts';
import { asLocalTime } from './convert.ts';
import { computed, quoteText, type SqlValue } from './value.ts';

const STRFTIME: Readonly<Record<string, string>> = {
  YYYY: '%Y',
  YY: '%y',
  RR: '%y',
  MM: '%m',
  MON: '%b',
  MONTH: '%B',
  DD: '%d',
  DDD: '%j',
  DY: '%a',
  DAY: '%A',
  HH: '%I',
  HH24: '%H',
  MI: '%M',
  SS: '%S',
  MS: '%g',
  US: '%f',
  NS: '%f000',
  AM: '%p',
};

const padded = (sql: string, width: number): string => `lpad((${sql})::VARCHAR, ${width}, '0')`;

const COMPUTED: Readonly<Record<string, (date: string) => string>> = {
  Y: (date) => `year(${date}) % 10`,
  YYY: (date) => padded(`year(${date}) % 1000`, 3),
  Q: (date) => `quarter(${date})`,
  D: (date) => `dayofweek(${date}) + 1`,
  W: (date) => `(day(${date}) + 6) // 7`,
  WW: (date) => padded(`(dayofyear(${date}) + 6) // 7`, 2),
  J: (date) => `julian(${date}::DATE)::BIGINT`,
  SSSSS: (date) => padded(`hour(${date}) * 3600 + minute(${date}) * 60 + second(${date})`, 5),
};

/** Formats a date with an Informatica format string. Throws a `FormulaError` for a bad format. */
export function writeDate(value: SqlValue, format: string, span?: Span): SqlValue {
  const pieces = tokenizeDateFormat(format, span);
  return computed([asLocalTime(value)], TEXT, (date) => {
    const parts: string[] = [];
    let pattern = '';
    const flush = (): void => {
      if (pattern) parts.push(`strftime(${date}, ${quoteText(pattern)})`);
      pattern = '';
    };
    for (const { code, text } of pieces) {
      const compute = code && COMPUTED[code];
      if (compute) {
        flush();
        parts.push(`(${compute(date)})::VARCHAR`);
      } else {
        pattern += code === undefined ? text.replaceAll('%', '%%') : STRFTIME[code];
      }
    }
    flush();
    return parts.join(' || ') || "''";
  });
}
