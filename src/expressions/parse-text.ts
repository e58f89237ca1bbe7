// SQL access to the shared text parser. DuckDB parses canonical forms itself, and calls JavaScript for the rest. A
// property test checks that the two agree.

import { tokenizeDateFormat } from '#formats/values/date-format.ts';
import { isPacked, readsIso, withoutTime } from '#formats/values/dates.ts';
import { valueParser } from '#formats/values/parse.ts';
import { type ColumnType, isTemporal, isWhole, keepsInstant, sqlType, typeName } from '#model/column-types.ts';
import type { Notation } from '#model/files.ts';
import { keyOf } from './instants.ts';
import { attempted, bind, failureReason, quoteText, type SqlValue } from './value.ts';

/**
 * SQL functions that take a text and a JSON `ParseRequest`, and return the canonical text or the reason for refusal.
 */
export const PARSE_FUNCTIONS = { value: 'parse_value', refusal: 'parse_refusal' };

export type ParseRequest = readonly [ColumnType, Notation];

/** What JavaScript's `trim` removes. */
const BLANK = String.raw`[\s\v\pZ\x{feff}]`;

/** Parses text as a type. Blank text is NULL. A row with invalid text fails, with `reason` if one is given. */
export function parseText(text: SqlValue, type: ColumnType, notation: Notation, reason?: string): SqlValue {
  const tooLarge = `is too large for ${isWhole(type) ? 'an integer' : `a ${typeName(type)}`}`;
  const refusal = (sql: string): string =>
    reason
      ? quoteText(reason)
      : `coalesce(${call(PARSE_FUNCTIONS.refusal, sql, type, notation)}, ${quoteText(tooLarge)})`;
  return attempted(
    [text],
    type,
    (sql) => parsed(sql, type, notation),
    (sql) => `concat(${failureReason(text, sql, '')}, ${refusal(sql)})`,
    isFilled,
  );
}

export function isFilled(text: string): string {
  return `NOT regexp_full_match(${text}, '${BLANK}*')`;
}

/** SQL that parses a text, or gives NULL. Throws a `FormulaError` for a bad `dateFormat`. */
export function parsed(text: string, type: ColumnType, notation: Notation = {}): string {
  if (notation.dateFormat) valueParser(type, notation);
  const canonical = call(PARSE_FUNCTIONS.value, text, type, notation);
  const rest =
    type.kind === 'datetime'
      ? datetime(`coalesce(${where(text, ISO_ZONED, readsIso(notation) ? text : 'NULL')}, ${canonical})`, type)
      : cast(canonical, type);
  return `coalesce(${[...fastPaths(text, type, notation), `CASE WHEN ${text} <> '' THEN ${rest} END`].join(', ')})`;
}

function call(name: string, text: string, type: ColumnType, notation: Notation): string {
  return `${name}(${text}, ${quoteText(JSON.stringify([type, notation] satisfies ParseRequest))})`;
}

function cast(text: string, type: ColumnType): string {
  return keepsInstant(type) ? `try_cast(${text} AS TIMESTAMP)::VARCHAR` : `try_cast(${text} AS ${sqlType(type)})`;
}

function where(text: string, pattern: string, sql: string): string {
  return `CASE WHEN regexp_full_match(${text}, ${quoteText(pattern)}) THEN ${sql} END`;
}

/** Parses ISO 8601. A time with an offset is converted to the connection's `TimeZone`. */
function datetime(iso: string, type: ColumnType): string {
  return bind([iso], (text) => {
    const instant = `try_cast(${text} AS TIMESTAMPTZ)`;
    const zoned = keepsInstant(type) ? keyOf(instant) : `${instant}::TIMESTAMP`;
    return String.raw`CASE WHEN regexp_matches(${text}, '(Z|[+-]\d\d:\d\d)$') THEN ${zoned} ELSE ${cast(text, type)} END`;
  });
}

/** DuckDB's casts are too lenient to be used alone: they take `1_000`, `0x1F`, `infinity`, the year `24`, and `2.5` for an integer. */
function fastPaths(text: string, type: ColumnType, notation: Notation): string[] {
  if (type.kind === 'boolean') return [cast(text, type)];
  if (isTemporal(type)) {
    const { dateFormat, strict } = notation;
    const formats = dateFormat ? new Set([dateFormat, strict ? dateFormat : withoutTime(dateFormat)]) : [];
    const own = [...formats].flatMap((format) => {
      const known = strptimeFormat(format, type);
      return known ? where(text, known.pattern, cast(`try_strptime(${text}, ${quoteText(known.format)})`, type)) : [];
    });
    if (!readsIso(notation)) return own;
    if (type.kind === 'date') return [...own, `CASE WHEN ${text} GLOB '${ISO_DAY}' THEN ${cast(text, type)} END`];
    return [...own, where(text, `${ISO_DAY}(${ISO_TIME})?`, cast(text, type))];
  }
  const { decimalSeparator: point, delimiter } = notation;
  const places = delimiter === ';' && !point ? '(\\d\\d?|\\d{4,18})' : '\\d{1,18}';
  const fraction = isWhole(type) ? '' : `([${point ?? '.'}]${places})?`;
  const number = (digits: string): string => cast(point === ',' ? `replace(${digits}, ',', '.')` : digits, type);
  const plain = where(text, ` *[+-]?\\d{1,20}${fraction} *`, number(text));
  if (!point) return [plain];
  const group = point === ',' ? '.' : ',';
  const grouped = `-?[1-9]\\d{0,2}([${group}]\\d{3}){1,5}${fraction}`;
  return [plain, where(text, grouped, number(`replace(${text}, '${group}', '')`))];
}

export const ISO_DAY = '[1-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]';
export const ISO_TIME = String.raw`[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?`;
const ISO_ZONED = String.raw`${ISO_DAY}${ISO_TIME}(Z|[+-](0\d|1[0-4]):[0-5]\d)`;

/**
 * Maps each format code to DuckDB's, with a pattern for the text on which both agree. A `?` is dropped next to other
 * digits.
 */
const STRPTIME: Readonly<Record<string, readonly [string, string]>> = {
  YYYY: ['%Y', '[1-9]\\d{3}'],
  MM: ['%m', '\\d?\\d'],
  MON: ['%b', '[A-Za-z]{3}'],
  DD: ['%d', '\\d?\\d'],
  HH24: ['%H', '([01]?\\d|2[0-3])'],
  MI: ['%M', '[0-5]\\d'],
  SS: ['%S', '[0-5]\\d'],
  MS: ['%g', '\\d{3}'],
  US: ['%f', '\\d{6}'],
};

/**
 * Translates a date format to DuckDB's, with a pattern for the texts that it may parse. Undefined for an unusual
 * format.
 */
function strptimeFormat(dateFormat: string, { kind }: ColumnType): { format: string; pattern: string } | undefined {
  const pieces = tokenizeDateFormat(dateFormat.trim(), undefined);
  const known = pieces.flatMap(({ code, text }, index) => {
    if (code === undefined) return /^[-/.:, T]$/.test(text) ? [{ format: text, pattern: `[${text}]` }] : [];
    const [format, pattern = ''] = STRPTIME[code] ?? [];
    return format ? [{ format, pattern: isPacked(pieces, index) ? pattern.replace('?', '') : pattern }] : [];
  });
  const format = known.map((each) => each.format).join('');
  const isUsual = known.length === pieces.length && format.includes('%Y');
  if (!isUsual || (kind === 'date' && /%[HMSgf]/.test(format))) return undefined;
  return { format, pattern: known.map(({ pattern }) => pattern).join('') };
}
