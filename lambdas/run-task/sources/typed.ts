import type { Spelling } from '../../runtime/model/files.ts';
import { convert, spelled, withInstant } from '../../runtime/model/transform/convert.ts';
import { formattedDate } from '../../runtime/model/transform/date-reading.ts';
import {
  type ColumnType,
  DATETIME,
  isNumeric,
  isTemporal,
  isTextual,
  isWhole,
  isZoned,
  keepsInstant,
  sqlType,
  TEXT,
  typeName,
} from '../../runtime/model/transform/types.ts';
import { attempted, bind, complaint, computed, quoteText, type Value } from '../../runtime/model/transform/value.ts';

const given = (text: string): string => `trim(${text}) <> ''`;

/** A source's value as its declared type. What could mean two things fails, and says which key settles it. */
export function readTyped(value: Value, type: ColumnType, spelling: Spelling): Value {
  if (!isTextual(value.type)) return isZoned(value.type) && keepsInstant(type) ? value : convert(value, type);
  if (keepsInstant(type)) return withInstant(value, readTyped(value, DATETIME, spelling), type);
  const text = convert(value, TEXT);
  if (isTemporal(type)) return readMoment(text, type, spelling);
  if (!isNumeric(type)) return convert(value, type);
  const isRespelt = value.type.kind === 'json' && spelling.decimalSeparator === ',';
  return readNumber(isRespelt ? withComma(value) : text, type, spelling);
}

/** A number of JSON has a point, however the texts beside it spell theirs. */
function withComma(value: Value): Value {
  const text = computed(
    [value],
    TEXT,
    (json) =>
      `CASE json_type(${json}) WHEN 'VARCHAR' THEN (${json} ->> '$') ELSE replace(${json} ->> '$', '.', ',') END`,
  );
  return { ...text, label: value.label };
}

/** Wherever dates have dots, the day comes first. */
const DOTTED = ['%d.%m.%Y', '%Y.%m.%d'].flatMap((day) => [day, `${day} %H:%M`, `${day} %H:%M:%S`]).map(quoteText);

function readMoment(text: Value, type: ColumnType, { dateFormat }: Spelling): Value {
  const moment = (sql: string): string => {
    const other = dateFormat
      ? formattedDate(sql, dateFormat)
      : String.raw`CASE WHEN regexp_matches(${sql}, '\d{4}') THEN try_strptime(${sql}, [${DOTTED}]) END`;
    // A spreadsheet's real dates arrive in ISO 8601, whatever the form of those that were typed as text.
    return dateFormat
      ? `coalesce(${other}, ${spelled(sql, DATETIME)})`
      : `coalesce(${spelled(sql, DATETIME)}, ${other})`;
  };
  const wrong = dateFormat
    ? `is no real ${type.kind} of the form ${dateFormat}`
    : `is no real ${type.kind} in a form that can mean only one day, such as 2027-01-31. For another form, set "dateFormat", such as DD/MM/YYYY or MM/DD/YYYY`;
  const timed = 'has a time of day. Declare the field as datetime';
  const read = (sql: string): string =>
    type.kind === 'datetime'
      ? moment(sql)
      : bind([moment(sql)], (at) => `CASE WHEN ${at}::DATE = ${at} THEN ${at}::DATE END`);
  return attempted(
    [text],
    type,
    // Nearly all dates are spelt just as DuckDB writes them, and that is several times quicker to tell.
    (sql) => (dateFormat ? read(sql) : `coalesce(${canonical(sql, type)}, ${read(sql)})`),
    (sql) =>
      `CASE WHEN ${moment(sql)} IS NULL THEN ${complaint(text, sql, wrong)} ELSE ${complaint(text, sql, timed)} END`,
    given,
  );
}

function canonical(sql: string, type: ColumnType): string {
  const form = type.kind === 'date' ? '____-__-__' : '____-__-__ __:__:__';
  return `CASE WHEN ${sql} LIKE '${form}' AND ${sql} >= '1' THEN try_cast(${sql} AS ${sqlType(type)}) END`;
}

function readNumber(text: Value, type: ColumnType, { decimalSeparator, delimiter }: Spelling): Value {
  // As a whole number, or where a spreadsheet writes semicolons, 1.000 is usually a thousand.
  const mayGroup = delimiter === ';' || (delimiter !== undefined && isWhole(type));
  const doubtful = (sql: string): string => String.raw`regexp_full_match(${sql}, '\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*')`;
  // Looking for a point first spares nearly every whole number the pattern.
  const plain = (sql: string): string => `CASE WHEN contains(${sql}, '.') THEN NOT ${doubtful(sql)} ELSE true END`;
  const read = (sql: string): string => {
    if (decimalSeparator === undefined)
      return mayGroup ? `CASE WHEN ${plain(sql)} THEN ${spelled(sql, type)} END` : spelled(sql, type);
    const grouping = String.raw`[${decimalSeparator === '.' ? ',' : '.'}'’\pZ]`;
    const form = String.raw`(?i)\s*[+-]?([1-9]\d{0,2}(${grouping}\d{3})+|\d*)([${decimalSeparator}]\d*)?(e[+-]?\d+)?\s*`;
    const bare = `replace(regexp_replace(${sql}, ${quoteText(grouping)}, '', 'g'), ',', '.')`;
    return `CASE WHEN regexp_full_match(${sql}, ${quoteText(form)}) THEN ${bind([bare], (number) => spelled(number, type))} END`;
  };
  const wrong = `is not ${type.kind === 'bigint' ? 'an integer' : `a ${typeName(type)}`}`;
  const advice = `${wrong} as it stands. Set "decimalSeparator" to "," or "." to say which one is before the fraction`;
  const grouped = (sql: string): string =>
    decimalSeparator
      ? 'false'
      : `${mayGroup ? doubtful(sql) : false} OR regexp_full_match(${sql}, ${quoteText(String.raw`\s*[+-]?\d[\d.]*([,'’\pZ]\d[\d.]*|\.\d+\.\d+)+\s*`)})`;
  return attempted(
    [text],
    type,
    read,
    (sql) => `CASE WHEN ${grouped(sql)} THEN ${complaint(text, sql, advice)} ELSE ${complaint(text, sql, wrong)} END`,
    given,
  );
}
