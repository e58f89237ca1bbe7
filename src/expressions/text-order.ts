// As text, 9 sorts after 10. Undeclared text may be sorted only if its order would be the same as numbers or dates.

import { readsIso, withoutTime } from '#formats/values/dates.ts';
import { valueParser } from '#formats/values/parse.ts';
import { type ColumnType, DATETIME, DOUBLE, notationOf } from '#model/column-types.ts';
import type { Notation } from '#model/files.ts';
import { ISO_DAY, ISO_TIME } from './parse-text.ts';
import { ABORTED, around, bind, quoteText, raise, type SqlValue } from './value.ts';

/** The SQL function, of a text and a `Notation` in JSON, that calls `orderKeyParser`. */
export const ORDER_KEYS_FUNCTION = 'order_keys';

/** The ways to interpret a text. Only keys of the same interpretation are compared. */
const INTERPRETATIONS = ['decimalPoint', 'decimalComma', 'dayFirst', 'monthFirst', 'instant', 'timeOfDay'] as const;
type OrderKeys = Record<(typeof INTERPRETATIONS)[number], string | undefined>;

const KEY = 'DECIMAL(38,9)';

/** A function from a text to the list of its sort keys, one for each interpretation, as DuckDB casts it from text. */
export function orderKeyParser(notation: Notation): (text: string) => string {
  const { decimalSeparator, delimiter, dateFormat } = notation;
  const parser = (type: ColumnType, ...notations: Notation[]): ((text: string) => string | undefined) => {
    const parsers = notations.map((each) => valueParser(type, { ...notation, ...each }));
    return (text) => {
      for (const parse of parsers) {
        const value = parse(text);
        if (typeof value === 'string') return value;
      }
      return undefined;
    };
  };
  const number = (...separators: ('.' | ',')[]): ReturnType<typeof parser> =>
    parser(DOUBLE, ...(decimalSeparator ? [{}] : separators.map((each) => ({ decimalSeparator: each }))));
  const date = (...formats: string[]): ReturnType<typeof parser> =>
    parser(DATETIME, ...(dateFormat ? [{}] : formats.map((each) => ({ dateFormat: each }))));
  const [pointFirst, commaFirst] = [number('.', ','), number(',', '.')];
  const dayFirst = date('DD/MM/YYYY', 'DD/MM/RR', 'DD-MON-RR');
  const monthFirst = date('MM/DD/YYYY', 'MM/DD/RR');
  const iso = parser(DATETIME, { dateFormat: undefined });

  return (text) => {
    const amount = notation.currency ? text : text.replace(/[\p{Sc}%]/u, '');
    const moment = dayFirst(text);
    const hasOffset = moment !== undefined && /(Z|[+-]\d\d:\d\d)$/.test(moment);
    const keys: OrderKeys = {
      decimalPoint: pointFirst(amount),
      // As in the parser, the point in 1.250 can be a thousands separator only in a semicolon-delimited file.
      decimalComma: (text.includes(',') || delimiter === ';' ? commaFirst : pointFirst)(amount),
      dayFirst: hasOffset ? undefined : microseconds(moment, 'Z'),
      monthFirst: hasOffset ? undefined : microseconds(monthFirst(text), 'Z'),
      instant: hasOffset ? microseconds(moment) : undefined,
      timeOfDay: /^\s*\d\d?:/.test(text) ? microseconds(iso(`1970-01-01 ${text}`), 'Z') : undefined,
    };
    return `[${INTERPRETATIONS.map((each) => keys[each] ?? 'NULL')}]`;
  };
}

function microseconds(iso: string | undefined, zone = ''): string | undefined {
  const milliseconds = iso ? Date.parse(iso.replace(/\.\d+/, '') + zone) : Number.NaN;
  if (!iso || Number.isNaN(milliseconds)) return undefined;
  const fraction = /\.(\d{1,6})/.exec(iso)?.[1] ?? '';
  return String(BigInt(milliseconds) * 1000n + BigInt(fraction.padEnd(6, '0')));
}

/** SQL for the list of a text's sort keys. Plain numbers, ISO dates and words do not leave DuckDB. */
export function orderKeys({ sql, type }: Pick<SqlValue, 'sql' | 'type'>): string {
  const notation = notationOf(type);
  const { decimalSeparator, delimiter, dateFormat, currency } = notation;
  const fraction = (decimalSeparator ?? (delimiter === ';' ? ',' : '.')) === '.' ? String.raw`(\.\d+)?` : '';
  const digitsMayBeDate = dateFormat !== undefined && /^\w+$/.test(withoutTime(dateFormat));
  const start = dateFormat || currency ? '' : String.raw`^\s*(\PL|(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec))`;
  return bind([sql], (text) => {
    const [number, moment] = [`try_cast(${text} AS ${KEY})`, `epoch_us(try_cast(${text} AS TIMESTAMP))::${KEY}`];
    const cases = [
      String.raw`WHEN NOT (regexp_matches(${text}, '\d') AND regexp_matches(${text}, '${start}')) THEN NULL`,
      !digitsMayBeDate && String.raw`WHEN regexp_full_match(${text}, '-?\d+${fraction}') THEN [${number}, ${number}]`,
      readsIso(notation) &&
        `WHEN regexp_full_match(${text}, '${ISO_DAY}(${ISO_TIME})?') THEN [NULL, NULL, ${moment}, ${moment}]`,
    ];
    const rest = `try_cast(${ORDER_KEYS_FUNCTION}(${text}, ${quoteText(JSON.stringify(notation))}) AS ${KEY}[])`;
    return `CASE ${cases.filter(Boolean).join(' ')} ELSE ${rest} END`;
  });
}

/** SQL that is true if `test` is for any interpretation. It gets the subscript of that key in a list of `orderKeys`. */
export function forAnyKey(test: (subscript: string) => string): string {
  return INTERPRETATIONS.map((_, index) => test(`[${index + 1}]`)).join(' OR ');
}

/** A part of JSON has no declared type either. */
export function isUndeclared(type: ColumnType): boolean {
  return type.kind === 'json' || 'undeclared' in type;
}

export function ambiguousOrder({ label, type }: Pick<SqlValue, 'label' | 'type'>): string {
  const cause = `${label ?? 'This value'} has no declared type, and its values have another order as text than as numbers or dates.`;
  const advice =
    type.kind === 'json'
      ? 'Convert it with TO_DECIMAL, TO_DATE or TO_CHAR.'
      : `Give it a type under "fields" where it is read: number, date, or text to keep the order of text.`;
  return `${cause} ${advice}`;
}

/**
 * SQL that is true if `operator` gives different results for two texts and for the numbers or dates that they contain.
 */
export function ordersDiffer(
  a: Pick<SqlValue, 'sql' | 'type'>,
  operator: string,
  b: Pick<SqlValue, 'sql' | 'type'>,
): string {
  return bind([orderKeys(a), orderKeys(b), `(${a.sql} ${operator} ${b.sql})`], (x, y, asText) =>
    forAnyKey((key) => `(${x}${key} ${operator} ${y}${key}) <> ${asText}`),
  );
}

/** `result`, unless one of the `ordered` values is undeclared and the SQL `isAmbiguous` holds. */
export function unlessAmbiguous(ordered: readonly SqlValue[], isAmbiguous: () => string, result: SqlValue): SqlValue {
  const undeclared = ordered.find(({ type }) => isUndeclared(type));
  if (!undeclared) return result;
  // It ends the task: the mapping is at fault, so the row does not belong in the rejects.
  const [condition, reason] = [isAmbiguous(), quoteText(ABORTED + ambiguousOrder(undeclared))];
  const check = { ...result, failure: `(CASE WHEN ${condition} THEN ${reason} END)` };
  const sql = `(CASE WHEN ${condition} THEN ${raise(reason, result.type)} ELSE ${result.sql} END)`;
  return around([result, check], result.type, sql);
}
