import { type DateUnit, unitOf } from '#formats/values/date-format.ts';
import {
  ANY_DATETIME,
  BIGINT,
  type ColumnType,
  DATETIME,
  DOUBLE,
  INTEGER,
  isInstant,
  keepsInstant,
  sqlType,
  widestTime,
} from '#model/column-types.ts';
import { toPlaces } from '../arithmetic.ts';
import { fixedText } from '../coerce.ts';
import { asLocalTime, convert } from '../convert.ts';
import { instantOf, keyOf, localTime, needsOffset } from '../instants.ts';
import { attempted, bind, computed, failureReason, literal, type SqlValue, share, ZERO } from '../value.ts';
import type { FunctionDefinition } from './definition.ts';

const MONTHS: Partial<Record<DateUnit, number>> = { year: 12, quarter: 3, month: 1 };
const HALVES: Partial<Record<DateUnit, string>> = { year: '6 months', quarter: '1 month 15 days', month: '15 days' };
const MICROSECONDS: Partial<Record<DateUnit, number>> = {
  day: 864e8,
  hour: 36e8,
  minute: 6e7,
  second: 1e6,
  millisecond: 1e3,
  microsecond: 1,
  nanosecond: 1e-3,
};

const unit = (format: SqlValue): DateUnit => unitOf(fixedText(format, 'part of the date', 'DD'), format.span);

function isTimeOfDay(part: DateUnit): boolean {
  return !MONTHS[part] && part !== 'day';
}

/** Hours and smaller parts count the time that elapses, where a value is known to be an instant. */
function countsElapsed({ type }: SqlValue, key: string): string {
  return isInstant(type) ? 'true' : needsOffset(key);
}

/** Applies `change` to the local time in the project's zone. An instant is shifted by the same amount. */
function changed(date: SqlValue, part: DateUnit, change: (local: SqlValue) => SqlValue): SqlValue {
  if (!keepsInstant(date.type) || !isTimeOfDay(part)) return change(asLocalTime(date));
  return share(date, (shared) =>
    computed([shared, change(asLocalTime(shared))], date.type, (key, local) => {
      const instant = `${instantOf(key)} + to_microseconds(epoch_us(${local}) - epoch_us(${localTime(key)}))`;
      return `CASE WHEN ${countsElapsed(date, key)} THEN ${keyOf(`(${instant})`)} ELSE ${local}::VARCHAR END`;
    }),
  );
}

/** A date stays a date unless its time is touched. */
function typeAfter(date: SqlValue, part: DateUnit): ColumnType {
  return isTimeOfDay(part) ? DATETIME : asLocalTime(date).type;
}

function moved(date: string, part: DateUnit, amount: string): string {
  const months = MONTHS[part];
  const interval = months
    ? `to_months((${amount} * ${months})::INTEGER)`
    : `to_microseconds((${amount}::BIGINT * ${MICROSECONDS[part]})::BIGINT)`;
  return `(${date}::TIMESTAMP + ${interval})`;
}

function partOf(date: string, part: DateUnit): string {
  const fraction = `microsecond(${date}) % 1000000`;
  if (part === 'millisecond') return `${fraction} // 1000`;
  if (part === 'microsecond') return fraction;
  return part === 'nanosecond' ? `${fraction} * 1000` : `${part}(${date})`;
}

/** Wraps SQL that may raise an error, so that it gives a date in the years 1 to 9999, or NULL. */
function within(sql: string, type: ColumnType): string {
  return bind(
    [`try(${sql})`],
    (date) => `CASE WHEN year(${date}) BETWEEN 1 AND 9999 THEN ${date}::${sqlType(type)} END`,
  );
}

/** Truncates or rounds a date to a unit. */
export function toUnit(how: 'round' | 'trunc', value: SqlValue, format?: SqlValue): SqlValue {
  const named = format ? unit(format) : 'day';
  const part = named === 'nanosecond' ? 'microsecond' : named;
  return changed(value, part, (local) =>
    computed([local], local.type, (date) => {
      const start = `date_trunc('${part}', ${date}::TIMESTAMP)`;
      const half = HALVES[part] ?? `${Math.ceil((MICROSECONDS[part] ?? 0) / 2)} microseconds`;
      const nearest = `CASE WHEN ${date} >= ${start} + INTERVAL '${half}' THEN ${moved(start, part, '1')} ELSE ${start} END`;
      return `(${how === 'round' ? nearest : start})::${sqlType(local.type)}`;
    }),
  );
}

/** Whole months, plus the remaining days as a fraction of the later date's month. The fraction is capped at 1. */
function monthsBetween(a: string, b: string): string {
  const intoMonth = (date: string): string => `(epoch_us(${date}) - epoch_us(date_trunc('month', ${date})))`;
  const share = `(${intoMonth(a)} - ${intoMonth(b)}) / ${MICROSECONDS.day} / day(last_day(greatest(${a}, ${b})))`;
  return `date_diff('month', ${b}, ${a}) + greatest(-1, least(1, ${share}))`;
}

function elapsed(first: SqlValue, second: SqlValue, part: DateUnit): SqlValue {
  return computed([convert(first, ANY_DATETIME), convert(second, ANY_DATETIME)], DOUBLE, (a, b) => {
    const between = (time: (key: string) => string): string => `epoch_us(${time(a)}) - epoch_us(${time(b)})`;
    const instants = `${countsElapsed(first, a)} OR ${countsElapsed(second, b)}`;
    return `CASE WHEN ${instants} THEN ${between(instantOf)} ELSE ${between(localTime)} END / ${MICROSECONDS[part]}`;
  });
}

function getPart(date: SqlValue, part: DateUnit): SqlValue {
  return computed([asLocalTime(date)], INTEGER, (sql) => `(${partOf(sql, part)})::INTEGER`);
}

export const DATE_FUNCTIONS: readonly FunctionDefinition[] = [
  {
    signature: 'ADD_TO_DATE(date: date, part, amount: number)',
    summary: 'A date moved by a whole number of some part. A day that the new month lacks becomes its last.',
    examples: {
      "ADD_TO_DATE(TO_DATE('2024-01-31'), 'MM', 1)": '2024-02-29 00:00:00',
      "ADD_TO_DATE(TO_DATE('2027-01-01'), 'HH', -1)": '2026-12-31 23:00:00',
      "ADD_TO_DATE(TO_DATE('2027-01-01'), 'YYYY', 8000)": 'fails: "8000" moves the date out of the years 1 to 9999',
    },
    lower: (date, format, amount) => {
      const part = unit(format);
      const type = typeAfter(date, part);
      return changed(date, part, (local) =>
        attempted(
          [local, convert(toPlaces('trunc', amount, 0), BIGINT)],
          type,
          (sql, count) => within(moved(sql, part, count), type),
          (_, count) => failureReason(amount, count, 'moves the date out of the years 1 to 9999'),
        ),
      );
    },
  },
  {
    signature: 'DATE_DIFF(first: date, second: date, part)',
    summary: 'The first date less the second, in some part, with its fraction.',
    examples: {
      "DATE_DIFF('2027-03-01 12:00:00', '2027-02-01', 'DD')": '28.5',
      "DATE_DIFF('2027-01-15', '2027-03-15', 'MM')": '-2',
      "DATE_DIFF('2027-04-16', '2027-01-01', 'MM')": '3.5',
      "DATE_DIFF('2027-07-01', '2025-01-01', 'YYYY')": '2.5',
    },
    lower: (first, second, format) => {
      const part = unit(format);
      if (isTimeOfDay(part) && [first, second].some(({ type }) => keepsInstant(type)))
        return elapsed(first, second, part);
      return computed([convert(first, DATETIME), convert(second, DATETIME)], DOUBLE, (a, b) =>
        MONTHS[part]
          ? `(${monthsBetween(a, b)}) / ${MONTHS[part]}`
          : `(epoch_us(${a}) - epoch_us(${b})) / ${MICROSECONDS[part]}`,
      );
    },
  },
  {
    signature: 'DATE_COMPARE(first: date, second: date)',
    summary: '-1 if the first date is earlier, 1 if it is later, and 0 if they are equal.',
    examples: { "DATE_COMPARE('2027-01-01', '2027-01-02')": '-1' },
    lower: (first, second) => {
      const type = widestTime([first.type, second.type]);
      return computed(
        [convert(first, type), convert(second, type)],
        INTEGER,
        (a, b) => `(${a} > ${b})::INTEGER - (${a} < ${b})::INTEGER`,
      );
    },
  },
  {
    signature: 'GET_DATE_PART(date: date, part)',
    summary: 'One part of a date. Every format of a day gives the day of the month, and every one of an hour 0 to 23.',
    examples: {
      "GET_DATE_PART('2027-02-01 15:04:05', 'HH')": '15',
      "GET_DATE_PART('2027-02-01', 'MON')": '2',
      "GET_DATE_PART('2027-02-01 15:04:05.25', 'MS')": '250',
    },
    lower: (date, format) => getPart(date, unit(format)),
  },
  {
    signature: 'YEAR(date: date)',
    summary: 'The year of a date.',
    examples: { "YEAR('2027-02-01')": '2027' },
    lower: (date) => getPart(date, 'year'),
  },
  {
    signature: 'SET_DATE_PART(date: date, part, value: integer)',
    summary: 'A date with one part changed. The row fails if there is no such date.',
    examples: {
      "SET_DATE_PART('2027-02-10 08:00:00', 'DD', 1)": '2027-02-01 08:00:00',
      "SET_DATE_PART('2027-01-31', 'MM', 2)": 'fails: "2" cannot be the month of that date',
    },
    lower: (date, format, value) => {
      const part = unit(format);
      const type = typeAfter(date, part);
      const set = (local: SqlValue): SqlValue =>
        attempted(
          [local, value],
          type,
          (old, wanted) =>
            bind([within(moved(old, part, `(${wanted} - ${partOf(old, part)})`), type)], (fresh) => {
              const sameDay = part === 'day' ? '' : ` AND day(${fresh}) = day(${old})`;
              return `CASE WHEN ${partOf(fresh, part)} = ${wanted}${sameDay} THEN ${fresh} END`;
            }),
          (_, wanted) => failureReason(value, wanted, `cannot be the ${part} of that date`),
        );
      // Setting a unit smaller than an hour keeps a time in the same occurrence of a repeated (daylight saving) hour.
      return isTimeOfDay(part) && part !== 'hour' ? changed(date, part, set) : set(asLocalTime(date));
    },
  },
  {
    signature: 'LAST_DAY(date: date)',
    summary: 'The last day of the month, at the same time of day.',
    examples: { "LAST_DAY('2028-02-10 08:00:00')": '2028-02-29 08:00:00' },
    lower: (date) => {
      const local = asLocalTime(date);
      return computed(
        [local],
        local.type,
        (sql) => `(last_day(${sql}) + ${sql}::TIMESTAMP::TIME)::${sqlType(local.type)}`,
      );
    },
  },
  {
    signature:
      'MAKE_DATE_TIME(year: integer, month: integer, day: integer, hour?: integer, minute?: integer, second?: integer, nanosecond?: integer)',
    summary: 'A datetime from its parts.',
    examples: {
      'MAKE_DATE_TIME(2027, 2, 1, 6, 30)': '2027-02-01 06:30:00',
      'MAKE_DATE_TIME(2027, 2, 30)': 'fails: there is no date 2027-2-30 0:0:0',
    },
    lower: (year, month, day, hour = ZERO, minute = ZERO, second = ZERO, nanosecond = ZERO) =>
      attempted(
        [year, month, day, hour, minute, second, nanosecond],
        DATETIME,
        (y, m, d, h, mi, s, ns) =>
          within(`make_timestamp(${y}, ${m}, ${d}, ${h}, ${mi}, ${s}) + to_microseconds(${ns} // 1000)`, DATETIME),
        (y, m, d, h, mi, s) => `format('there is no date {}-{}-{} {}:{}:{}', ${y}, ${m}, ${d}, ${h}, ${mi}, ${s})`,
      ),
  },
  {
    signature: 'SYSTIMESTAMP(part?)',
    summary: 'SYSDATE, cut to a part such as `SS`.',
    examples: { 'SYSTIMESTAMP() = SYSDATE': 'true', "GET_DATE_PART(SYSTIMESTAMP('SS'), 'MS')": '0' },
    lowerIn: ({ scope }, format?: SqlValue) => {
      const now = literal(scope.startedAt, ANY_DATETIME);
      return format ? toUnit('trunc', now, format) : now;
    },
  },
];
