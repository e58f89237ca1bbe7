// A formula's implicit conversions. Unlike those of convert.ts, they format values as Informatica does.

import {
  ANY_DATETIME,
  BOOLEAN,
  type ColumnType,
  DATETIME,
  DOUBLE,
  INTEGER,
  isNumeric,
  isTemporal,
  isTextual,
  isWhole,
  NUMBER,
  notationOf,
  OFFSET_DATETIME,
  parsedType,
  TEXT,
  UNDECLARED,
  UNKNOWN,
  widerNumber,
  widestTime,
  withNotation,
} from '#model/column-types.ts';
import type { Notation } from '#model/files.ts';
import { FormulaError } from '#model/formula-error.ts';
import { DEFAULT_DATE_FORMAT } from '#model/time.ts';
import { asLocalTime, convert, exactType, inNotation, withoutZeros } from './convert.ts';
import { isFilled, parsed } from './parse-text.ts';
import { isUndeclared } from './text-order.ts';
import { attempted, computed, failureReason, type SqlValue } from './value.ts';

export function asText(value: SqlValue): SqlValue {
  const { kind } = value.type;
  if (kind === 'boolean') return convert(convert(value, INTEGER), TEXT);
  if (isTemporal(value.type))
    return computed([asLocalTime(value)], TEXT, (date) => `strftime(${date}, '%m/%d/%Y %H:%M:%S')`);
  if (kind !== 'double') return convert(value, TEXT);
  return computed([value], TEXT, (number) => {
    const digits = `printf('%.15g', ${number})`;
    const small = withoutZeros(`try_cast(${digits} AS DECIMAL(38,31))`);
    return `CASE WHEN abs(${number}) BETWEEN 1e-16 AND 1e-4 THEN ${small} ELSE ${digits} END`;
  });
}

export function asNumber(value: SqlValue): SqlValue {
  if (isNumeric(value.type)) return value;
  return convert(value, value.type.kind === 'boolean' ? INTEGER : NUMBER);
}

export function asInteger(value: SqlValue): SqlValue {
  return convert(asNumber(value), INTEGER);
}

/** Unlike a declared boolean, a condition may be any number. */
export function asCondition(value: SqlValue): SqlValue {
  if (!isTextual(value.type)) return convert(value, BOOLEAN);
  return attempted(
    [convert(value, TEXT)],
    BOOLEAN,
    (text) => `coalesce(${parsed(text, BOOLEAN)}, ${parsed(text, DOUBLE, notationOf(value.type))} <> 0)`,
    (text) => failureReason(value, text, 'is not true or false'),
    isFilled,
  );
}

const EITHER_ORDER = String.raw`^\s*((0?[1-9]|1[0-2])/){2}`;
const DEFAULT_DATES: Notation = { dateFormat: DEFAULT_DATE_FORMAT };

/**
 * SQL that parses text as a date, or gives NULL. If the source has no `dateFormat`, Informatica's default is accepted
 * too.
 */
export function anyDate(sql: string, notation: Notation, type = DATETIME): string {
  const own = parsed(sql, type, notation);
  if (notation.dateFormat) return own;
  return String.raw`CASE WHEN regexp_matches(${sql}, '^\s*\d\d?/') THEN ${parsed(sql, type, DEFAULT_DATES)} ELSE ${own} END`;
}

export function asDate(value: SqlValue): SqlValue {
  if (isTemporal(value.type)) return value;
  if (!isTextual(value.type)) return convert(value, DATETIME);
  const type = datetimeTypeOf(value);
  if (notationOf(value.type).dateFormat) return convert(value, type);
  const reason = 'is not a date in the form MM/DD/YYYY or YYYY-MM-DD; give TO_DATE its format';
  // An undeclared field of a file cannot be assumed to have the month first.
  const isAmbiguous = (text: string): string =>
    'undeclared' in value.type ? `regexp_matches(${text}, '${EITHER_ORDER}')` : 'false';
  const advice = 'could have the day or the month first. Set "dateFormat" where it is read, such as DD/MM/YYYY';
  return attempted(
    [convert(value, TEXT)],
    type,
    (text) => `CASE WHEN NOT ${isAmbiguous(text)} THEN ${anyDate(text, {}, type)} END`,
    (text) =>
      `CASE WHEN ${isAmbiguous(text)} THEN ${failureReason(value, text, advice)} ELSE ${failureReason(value, text, reason)} END`,
    isFilled,
  );
}

function datetimeTypeOf({ type, constant }: SqlValue): ColumnType {
  if (typeof constant !== 'string') return parsedType(type, ANY_DATETIME);
  return hasOffset(constant) ? OFFSET_DATETIME : DATETIME;
}

/** Whether a text ends in a time with an offset. */
export function hasOffset(text: string): boolean {
  return /\d:\d\d[\d:.,apm\s]*(Z|UTC|GMT|[+-][\d:]+)\s*$/i.test(text);
}

export function coerce(value: SqlValue, to: ColumnType): SqlValue {
  if (to.kind === 'text') return inNotation(value, asText(value), to);
  return convert(isTemporal(to) ? asDate(value) : value, to);
}

/** The type in which values are compared. Text is converted to the type of any other value. */
export function comparedType(values: readonly SqlValue[]): ColumnType {
  const typed = values.filter(({ type, constant }) => type.kind !== 'unknown' || constant !== null);
  if (typed.length === 0) return TEXT;
  const nonText = typed.filter(({ type }) => !isTextual(type) && type.kind !== 'unknown');
  const [first] = nonText;
  const mismatch = first && nonText.find(({ type }) => isTemporal(type) !== isTemporal(first.type));
  if (mismatch)
    throw new FormulaError('type', 'Dates and numbers do not mix. Convert one with TO_CHAR or TO_DATE.', mismatch.span);
  if (typed.some(({ type }) => type.kind === 'unknown')) return UNKNOWN;
  if (!first) return TEXT;
  if (isTemporal(first.type)) return widestTime(typed.map((value) => asDate(value).type));
  if (nonText.every(({ type }) => type.kind === 'boolean')) return BOOLEAN;
  const numbers = typed.map(asNumber);
  const whole = numbers.every(({ type }) => isWhole(type));
  return numbers
    .map((number) => (!whole && isWhole(number.type) ? exactType(number) : number.type))
    .reduce(widerNumber);
}

/** The result type of a conditional. Text stays text, unless the other values are dates and it may be one too. */
export function resultType(values: readonly SqlValue[]): ColumnType {
  const texts = values.filter(({ type }) => isTextual(type));
  const type = comparedType(values);
  if (texts.length === 0 || type.kind === 'unknown') return type;
  const mayBeDates = texts.every(({ constant }) => typeof constant !== 'string' || /^\d/.test(constant));
  return isTemporal(type) && mayBeDates ? type : commonTextType(values);
}

/** The type of text that is taken unchanged from any of these values. */
export function commonTextType(values: readonly Pick<SqlValue, 'type' | 'constant'>[]): ColumnType {
  const [only] = values;
  if (values.length === 1 && only?.type.kind === 'text') return only.type;
  const text = values.some(({ type }) => isUndeclared(type)) ? UNDECLARED : TEXT;
  // A literal such as '' or '0' means the same in every notation.
  const notations = values
    .filter(({ type, constant }) => isTextual(type) && !/^[-\w ]*$/.test(constant ?? '.'))
    .map(({ type }) => notationOf(type));
  const [first = {}] = notations;
  if (notations.every((notation) => JSON.stringify(notation) === JSON.stringify(first)))
    return Object.keys(first).length > 0 ? withNotation(text, first) : text;
  // When notations are mixed, 1.234 is ambiguous, as it is in a semicolon-delimited file.
  const mayGroup = notations.some(({ decimalSeparator, delimiter }) => decimalSeparator === ',' || delimiter === ';');
  return mayGroup ? withNotation(text, { delimiter: ';' }) : text;
}

/** Marks a function's `result` as undeclared if its `source` is. `rewritten`: the notation may have changed. */
export function madeFrom(source: SqlValue, result: SqlValue, { rewritten = false } = {}): SqlValue {
  if (!isUndeclared(source.type)) return result;
  return { ...result, type: rewritten ? UNDECLARED : source.type, label: source.label };
}

/** The text of an argument that must be constant. Returns `placeholder` while a parameter's value is not yet known. */
export function fixedText(value: SqlValue, what: string, placeholder: string): string {
  if (value.deferred) return placeholder;
  if (typeof value.constant === 'string') return value.constant;
  throw new FormulaError('arguments', `The ${what} must be a literal or a parameter.`, value.span);
}

export function fixedInteger(value: SqlValue, what: string, least: number, most: number): number {
  const number = Number(fixedText(value, what, String(least)));
  if (Number.isInteger(number) && number >= least && number <= most) return number;
  throw new FormulaError('arguments', `The ${what} must be a whole number from ${least} to ${most}.`, value.span);
}
