// As text, 9 comes after 10. Text that nobody declared may be ordered only where its other meanings give the same order.
import type { ColumnType } from '#model/column-types.ts';
import { ABORTED, around, bind, quoteText, raise, type Value } from './value.ts';

const KEY = 'DECIMAL(38,9)';
const GROUPED = String.raw`\s*[+-]?\d{1,3}(,\d{3})+(\.\d+)?\s*`;
const DECIMAL_COMMA = String.raw`\s*[+-]?(\d{1,3}(\.\d{3})+|\d+),\d+\s*`;
const YEAR_LAST = String.raw`^\s*(\d\d?[-/. ]\w+|\w+ \d\d?,?)[-/. ]\d{4}`;

function dateKey(text: string, days: readonly string[]): string {
  const formats = days.flatMap((day) => [day, `${day} %H:%M`, `${day} %H:%M:%S`]).map(quoteText);
  const date = `try_strptime(regexp_replace(trim(${text}), '[-/., ]+', ' ', 'g'), [${formats}])`;
  return `CASE WHEN regexp_matches(${text}, '${YEAR_LAST}') THEN epoch(${date})::${KEY} END`;
}

function numberKey(text: string): string {
  const plain = `CASE WHEN regexp_full_match(${text}, '${GROUPED}') THEN replace(${text}, ',', '')
    WHEN regexp_full_match(${text}, '${DECIMAL_COMMA}') THEN replace(replace(${text}, '.', ''), ',', '.') END`;
  const time = String.raw`CASE WHEN regexp_full_match(${text}, '\d\d?(:\d\d){1,2}') THEN epoch(try_cast(${text} AS TIME)) END`;
  return `CASE WHEN NOT contains(${text}, '_') THEN coalesce(try_cast(${text} AS ${KEY}), try_cast(${plain} AS ${KEY}), (${time})::${KEY}) END`;
}

/** SQL for each sort key that a text may stand for, or NULL: a number, or a date with its day or its month first. */
export function otherOrders(text: string): string[] {
  return [
    `coalesce(${numberKey(text)}, ${dateKey(text, ['%d %m %Y', '%d %b %Y', '%d %B %Y'])})`,
    dateKey(text, ['%m %d %Y', '%b %d %Y', '%B %d %Y']),
  ];
}

/** A part of JSON has no declared type either. */
export function isUndeclared(type: ColumnType): boolean {
  return type.kind === 'json' || 'undeclared' in type;
}

export function ambiguousOrder({ label, type }: Pick<Value, 'label' | 'type'>): string {
  const cause = `${label ?? 'This value'} has no declared type, and its values have another order as text than as numbers or dates.`;
  const advice =
    type.kind === 'json'
      ? 'Convert it with TO_DECIMAL, TO_DATE or TO_CHAR.'
      : `Give it a type under "fields" where it is read: number, date, or text to keep the order of text.`;
  return `${cause} ${advice}`;
}

/** SQL that is true if `operator` has another answer for two texts than for what they may stand for. */
export function disagree(a: string, operator: string, b: string): string {
  return bind([a, b], (x, y) => {
    const theirs = otherOrders(y);
    const answers = otherOrders(x).map(
      (key, index) => `(${key} ${operator} ${theirs[index]}) <> (${x} ${operator} ${y})`,
    );
    return answers.join(' OR ');
  });
}

/** `result`, unless one of the `ordered` values is undeclared and the SQL `isAmbiguous` holds. */
export function unlessAmbiguous(ordered: readonly Value[], isAmbiguous: () => string, result: Value): Value {
  const undeclared = ordered.find(({ type }) => isUndeclared(type));
  if (!undeclared) return result;
  // It ends the task: the mapping is at fault, so the row does not belong in the rejects.
  const [condition, reason] = [isAmbiguous(), quoteText(ABORTED + ambiguousOrder(undeclared))];
  const check = { ...result, failure: `(CASE WHEN ${condition} THEN ${reason} END)` };
  const sql = `(CASE WHEN ${condition} THEN ${raise(reason, result.type)} ELSE ${result.sql} END)`;
  return around([result, check], result.type, sql);
}
