import { keyOfText, keyText, localTime, offsetText } from './instants.ts';
import { Mistake } from './mistake.ts';
import {
  ANY_DATETIME,
  asDecimal,
  type ColumnType,
  DATETIME,
  isNumeric,
  isTemporal,
  isWhole,
  isZoned,
  keepsInstant,
  sqlType,
  TEXT,
  typeName,
} from './types.ts';
import { around, attempted, bind, complaint, computed, type Value } from './value.ts';

/**
 * A value as another type, the way that files and tables want it: dates are ISO 8601, and blank text is NULL.
 * A row fails if its value does not fit. Throws a `Mistake` if no value could, as from a date to a number.
 */
export function convert(value: Value, to: ColumnType): Value {
  return { ...converted(value, to), label: value.label, span: value.span };
}

function converted(value: Value, to: ColumnType): Value {
  const from = value.type;
  const cast = (sql = value.sql): Value => around([value], to, `${sql}::${sqlType(to)}`);
  if (to.kind === 'unknown') return around([value], to, value.sql);
  if (from.kind === 'unknown') return cast();
  if (keepsInstant(from) || keepsInstant(to)) return convertedInstant(value, to);
  if (sqlType(from) === sqlType(to)) return { ...value, type: to };
  if (to.kind === 'text') return computed([value], TEXT, (sql) => written(sql, from));
  if (to.kind === 'json' && from.kind !== 'text') return cast(`to_json(${value.sql})`);
  if (from.kind === 'json') return convert(convert(value, TEXT), to);
  if (from.kind === 'text') return fromText(value, to);
  if (isTemporal(from) !== isTemporal(to)) {
    const message = `This is ${described(from)}, and ${described(to)} is needed here.`;
    throw new Mistake('type', `${message} Convert it with TO_CHAR, TO_DATE or GET_DATE_PART.`, value.span);
  }
  if (to.kind === 'boolean') return cast(`(${value.sql} <> 0)`);
  if (from.kind === 'boolean') return cast(`${value.sql}::INTEGER`);
  if (!isNumeric(to) || alwaysFits(value, to)) return cast();
  const rounded = (sql: string): string => {
    if (from.kind !== 'double') return sql;
    return isWhole(to) ? `round(${sql})` : `${sql}::VARCHAR`;
  };
  return attempted(
    [value],
    to,
    (sql) => `try_cast(${rounded(sql)} AS ${sqlType(to)})`,
    (sql) => complaint(value, sql, `is too large for ${described(to)}`),
  );
}

function convertedInstant(value: Value, to: ColumnType): Value {
  const from = value.type;
  if (keepsInstant(from)) {
    if (keepsInstant(to)) return { ...value, type: to };
    if (to.kind === 'text') return computed([value], TEXT, (key) => keyText(key, isZoned(from)));
    if (to.kind !== 'json') return convert({ ...computed([value], DATETIME, localTime), span: value.span }, to);
    return around([value], to, `to_json(${convert(value, TEXT).sql})`);
  }
  return withInstant(value, convert(value, DATETIME), to);
}

/** The DATETIME that was read from a value, as a type that keeps the instant which an offset in its text gives it. */
export function withInstant(value: Value, local: Value, to: ColumnType): Value {
  if (isTemporal(value.type)) return around([local], to, `${local.sql}::VARCHAR`);
  return computed([convert(value, TEXT), local], to, keyOfText);
}

/** A date or a datetime as the project's clock shows it. */
export function onClock(value: Value): Value {
  return keepsInstant(value.type) ? convert(value, DATETIME) : value;
}

/** A datetime as ISO 8601 with its offset, for a system that does not know the project's clock. Others stay as they are. */
export function withOffset(value: Value): Value {
  if (value.type.kind !== 'datetime') return value;
  return computed(
    [convert(value, ANY_DATETIME)],
    TEXT,
    (key) => `replace(replace(${offsetText(key)}, ' ', 'T'), '+00:00', 'Z')`,
  );
}

/** The narrowest decimal for an exact value: a whole literal needs only its own digits. */
export function exactType({ type, constant }: Value): ReturnType<typeof asDecimal> {
  const exact = asDecimal(type);
  return isWhole(type) && constant ? { ...exact, precision: constant.replace('-', '').length } : exact;
}

function alwaysFits(value: Value, to: ColumnType): boolean {
  if (to.kind === 'double' || (to.kind === 'bigint' && isWhole(value.type))) return true;
  if (value.type.kind === 'double') return false;
  const [have, room] = [exactType(value), asDecimal(to)];
  const carry = have.scale > room.scale || isWhole(to) ? 1 : 0;
  return have.precision - have.scale + carry <= room.precision - room.scale;
}

function written(sql: string, type: ColumnType): string {
  if (type.kind === 'json') return `${sql} ->> '$'`;
  if (type.kind === 'double') return `regexp_replace(${sql}::VARCHAR, '\\.0$', '')`;
  if (type.kind === 'decimal' && type.loose && type.scale > 0) return withoutZeros(sql);
  return `${sql}::VARCHAR`;
}

/** The text of a decimal that has a fraction, without its trailing zeros. */
export function withoutZeros(sql: string): string {
  return `rtrim(rtrim(${sql}::VARCHAR, '0'), '.')`;
}

function fromText(value: Value, to: ColumnType): Value {
  const advice = isTemporal(to) ? ' in the form 2027-01-31; for another, give a dateFormat or use TO_DATE' : '';
  return attempted(
    [value],
    to,
    (sql) => spelled(sql, to),
    (sql) => complaint(value, sql, `is not ${described(to)}${advice}`),
    (sql) => `trim(${sql}) <> ''`,
  );
}

const ISO_DATE = String.raw`\s*\d{4}[-/]\d\d?[-/]\d\d?([T ]\d\d?:\d\d(:\d\d(\.\d+)?)?)?\s*`;
const ZONED_DATE = String.raw`\s*\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)\s*`;
const NAMED_MONTHS = `['%d-%b-%Y', '%d %b %Y', '%d %B %Y', '%b %d, %Y', '%B %d, %Y']`;

/**
 * SQL for the value that a text spells, or NULL. DuckDB's own casts are too kind: they take `1_000`, `0x1F`,
 * `infinity`, the year `24`, and `2.5` for an integer. A time with an offset moves to the connection's `TimeZone`.
 */
export function spelled(sql: string, type: ColumnType): string {
  const cast = `try_cast(${sql} AS ${sqlType(type)})`;
  const plain = `NOT contains(${sql}, '_')`;
  const double = `try_cast(${sql} AS DOUBLE)`;
  switch (type.kind) {
    case 'integer':
    case 'bigint':
      return bind([cast], (whole) => `CASE WHEN ${whole} = ${double} AND ${plain} THEN ${whole} END`);
    case 'decimal':
      return `CASE WHEN ${plain} THEN ${cast} END`;
    case 'double':
      return bind([cast], (number) => `CASE WHEN isfinite(${number}) AND ${plain} THEN ${number} END`);
    case 'boolean':
      return `coalesce(try_cast(trim(${sql}) AS BOOLEAN), ${spelled(sql, { kind: 'double' })} <> 0)`;
    case 'date':
    case 'datetime':
      return `(CASE WHEN regexp_full_match(${sql}, '${ISO_DATE}') THEN try_cast(trim(${sql}) AS TIMESTAMP)
        WHEN regexp_full_match(${sql}, '${ZONED_DATE}') THEN try_cast(${sql} AS TIMESTAMPTZ)::TIMESTAMP
        WHEN regexp_matches(${sql}, ${String.raw`'\d{4}\s*$'`}) THEN try_strptime(${sql}, ${NAMED_MONTHS}) END)::${sqlType(type)}`;
    default:
      return cast;
  }
}

function described(type: ColumnType): string {
  if (type.kind === 'json') return 'JSON';
  return `${type.kind === 'integer' ? 'an' : 'a'} ${typeName(type)}`;
}
