// SQL for a datetime that preserves its instant. Neither DuckDB type can hold every such value: a TIMESTAMP cannot
// distinguish the two occurrences of the hour that repeats when daylight saving time ends, and a TIMESTAMPTZ cannot
// hold a local time from the skipped hour. So the value is a key: the text of its local time, with a prefix where that
// is needed to sort chronologically. The second 01:10 of a night is `2026-10-25 01:59~2026-10-25 01:10:00`, after every
// first 01:59. Local time is in the connection's `TimeZone`. An ambiguous local time means its first occurrence.
import { bind } from './value.ts';

/** The local time of a key, as a TIMESTAMP. */
export function localTime(key: string): string {
  return `substr(${key}, instr(${key}, '~') + 1)::TIMESTAMP`;
}

/** Whether the local time alone would stand for another instant, or has a year that ISO 8601 lacks. */
export function needsOffset(key: string): string {
  return `contains(${key}, '~')`;
}

/** The TIMESTAMPTZ of a key. */
export function instantOf(key: string): string {
  return bind(
    [localTime(key)],
    (local) => `CASE WHEN ${needsOffset(key)} THEN ${local}::TIMESTAMPTZ ELSE ${firstOccurrence(local)} END`,
  );
}

/** DuckDB's own cast gives the second occurrence. The first has the offset of the day before. */
function firstOccurrence(local: string): string {
  return bind(
    [`((${local} - INTERVAL 24 HOUR)::TIMESTAMPTZ + INTERVAL 24 HOUR)`],
    (early) => `CASE WHEN ${early}::TIMESTAMP = ${local} THEN ${early} ELSE ${local}::TIMESTAMPTZ END`,
  );
}

/**
 * The key of a TIMESTAMPTZ. The last second of 9999 UTC, a common value for "never", is in the year 10000 east of UTC.
 */
export function keyOf(instant: string): string {
  return bind([instant], (at) =>
    bind([`${at}::TIMESTAMP`], (local) => {
      const minutes = `generate_series(date_trunc('minute', ${local}), ${local} + INTERVAL 3 HOUR, INTERVAL 1 MINUTE)`;
      const repeated = `list_filter(${minutes}, lambda m: ${firstOccurrence('m')} < m::TIMESTAMPTZ)`;
      return `CASE WHEN year(${local}) < 1 THEN '0000~' WHEN year(${local}) > 9999 THEN '9999~'
        WHEN ${firstOccurrence(local)} < ${at} THEN strftime(list_max(${repeated}), '%Y-%m-%d %H:%M~')
        ELSE '' END || ${local}::VARCHAR`;
    }),
  );
}

/** `2026-10-25 01:50:00+01:00`. It is in UTC where ISO 8601 cannot write the year or the offset. */
export function offsetText(key: string): string {
  return bind([localTime(key), instantOf(key)], (local, at) =>
    bind([`(epoch_us(${local}) - epoch_us(${at})) // 1000000`], (seconds) => {
      const offset = `printf('%s%02d:%02d', if(${seconds} < 0, '-', '+'), abs(${seconds}) // 3600, abs(${seconds}) // 60 % 60)`;
      return `CASE WHEN ${seconds} % 60 = 0 AND year(${local}) BETWEEN 1 AND 9999 THEN ${local}::VARCHAR || ${offset}
        ELSE make_timestamp(epoch_us(${at}))::VARCHAR || '+00:00' END`;
    }),
  );
}

/** The local time, with its offset where that is needed to read it back. `both` marks first occurrences too. */
export function keyText(key: string, both: boolean): string {
  const isFirst = both
    ? ` OR ${bind([localTime(key)], (local) => `${firstOccurrence(local)} < ${local}::TIMESTAMPTZ`)}`
    : '';
  return `CASE WHEN ${needsOffset(key)}${isFirst} THEN ${offsetText(key)} ELSE ${key} END`;
}
