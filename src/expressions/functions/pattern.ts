import { BOOLEAN, type ColumnType, INTEGER, TEXT } from '#model/column-types.ts';
import { messageOf } from '#model/fault.ts';
import { FormulaError } from '#model/formula-error.ts';
import { fixedInteger, madeFrom } from '../coerce.ts';
import { attempted, bind, computed, failureReason, ONE, type SqlValue } from '../value.ts';
import type { FunctionDefinition } from './definition.ts';

/** Validates a literal pattern, and returns its number of groups. DuckDB uses RE2, which runs in linear time. */
function groupsOf({ constant, span }: SqlValue): number {
  if (typeof constant !== 'string') return 9;
  const bare = constant.replace(/\\[^1-9]|\[\^?\]?(?:\\.|[^\]\\])*\]/gs, '_');
  if (/\(\?<?[=!]|\\[1-9]/.test(bare)) {
    throw new FormulaError('arguments', 'A pattern cannot look ahead, look behind or refer back to a group.', span);
  }
  try {
    const javascript = bare
      .replace(/\(\?[imsU-]+\)/g, '')
      .replace(/\(\?[imsU-]+:/g, '(?:')
      .replaceAll('(?P<', '(?<');
    if (javascript.includes('[')) throw new Error('Unterminated character class');
    return (new RegExp(`${javascript}|`).exec('')?.length ?? 1) - 1;
  } catch (error) {
    const cause = messageOf(error).split(': ').at(-1);
    throw new FormulaError('arguments', `This is not a regular expression: ${cause}.`, span);
  }
}

/** A pattern from a field may be malformed, which fails that row. `body` is NULL only for NULL input. */
function matching(
  subject: SqlValue,
  pattern: SqlValue,
  more: readonly SqlValue[],
  type: ColumnType,
  body: (...names: string[]) => string,
): SqlValue {
  groupsOf(pattern);
  const valid =
    pattern.constant !== undefined
      ? pattern
      : attempted(
          [pattern],
          TEXT,
          (regex) => `CASE WHEN try(regexp_matches('', ${regex})) IS NOT NULL THEN ${regex} END`,
          (regex) => failureReason(pattern, regex, 'is not a regular expression'),
        );
  const result = computed([subject, valid, ...more], type, body);
  return type.kind === 'text' ? rewritten(subject, result) : result;
}

function rewritten(source: SqlValue, result: SqlValue): SqlValue {
  return madeFrom(source, result, { rewritten: true });
}

function find(text: string, search: string, start: string, occurrence: string): string {
  const from = `greatest(${start}, 1)`;
  const next = bind(
    [`instr(substr(${text}, ${from}), ${search})`],
    (at) => `CASE ${at} WHEN 0 THEN 0 ELSE ${at} + ${from} - 1 END`,
  );
  const places = `CASE WHEN ${start} < 0 THEN range(length(${text}) + ${start} + 1, 0, -1) ELSE range(${from}, length(${text}) + 1) END`;
  const found = `list_filter(${places}, lambda "#at": substr(${text}, "#at", length(${search})) = ${search})`;
  return `CASE WHEN ${text} IS NULL OR ${search} IS NULL OR ${start} IS NULL OR ${occurrence} IS NULL THEN NULL
    WHEN ${search} = '' OR ${occurrence} < 1 THEN 0
    WHEN ${start} >= 0 AND ${occurrence} = 1 THEN ${next} ELSE coalesce(${found}[${occurrence}], 0) END::INTEGER`;
}

export const PATTERN_FUNCTIONS: readonly FunctionDefinition[] = [
  {
    signature: 'INSTR(string: text, search: text, start?: integer, occurrence?: integer, comparison?)',
    summary:
      'The position of a text in another, or 0. A negative `start` counts from the end and searches backwards. `comparison` has no effect.',
    examples: {
      "INSTR('a-b-c', '-')": '2',
      "INSTR('a-b-c', '-', 3)": '4',
      "INSTR('a-b-c', '-', 1, 2)": '4',
      "INSTR('a-b-c', '-', -1)": '4',
      "INSTR('a-b-c', 'B')": '0',
    },
    lower: (string, search, start = ONE, occurrence = ONE) =>
      computed([string, search, start, occurrence], INTEGER, find),
  },
  {
    signature: 'REPLACECHR(matchCase: condition, string: text, characters: text, replacement: text)',
    summary:
      'Replaces each of the characters with the first one of `replacement`, or removes them if that is empty or NULL.',
    examples: {
      "REPLACECHR(0, '1,234.50', ',.', NULL)": '123450',
      "REPLACECHR(0, 'Banana', 'bN', '*')": '*a*a*a',
      "REPLACECHR(1, 'Banana', 'bn', '*')": 'Ba*a*a',
    },
    lower: (matchCase, string, characters, replacement) =>
      rewritten(
        string,
        computed([matchCase, string, characters, replacement], TEXT, (exact, text, old, fresh) => {
          const set = `CASE WHEN ${exact} THEN concat(${old}) ELSE concat(${old}, upper(${old}), lower(${old})) END`;
          return `translate(${text}, ${set}, repeat(left(concat(${fresh}), 1), length(${set})))`;
        }),
      ),
  },
  {
    signature: 'REPLACESTR(matchCase: condition, string: text, ...old: text, replacement: text)',
    summary: 'Replaces each of the old texts, in one pass, or removes them if `replacement` is empty or NULL.',
    examples: {
      "REPLACESTR(1, 'Mr. and Mrs. Li', 'Mrs. ', 'Mr. ', NULL)": 'and Li',
      "REPLACESTR(0, 'a.B.b', '.b', '\\1')": 'a\\1\\1',
      "REPLACESTR(1, 'abc', NULL, 'x')": 'abc',
    },
    lower: (matchCase, string, ...rest) =>
      rewritten(
        string,
        computed([matchCase, string, ...rest], TEXT, (exact, text, ...others) => {
          const fresh = String.raw`replace(concat(${others.at(-1)}), '\', '\\')`;
          const any = `concat_ws('|', ${others.slice(0, -1).map((old) => `nullif(regexp_escape(${old}), '')`)})`;
          const pattern = `CASE WHEN ${exact} THEN '' ELSE '(?i)' END || ${any}`;
          return `CASE ${any} WHEN '' THEN ${text} ELSE regexp_replace(${text}, ${pattern}, ${fresh}, 'g') END`;
        }),
      ),
  },
  {
    signature: 'REG_MATCH(subject: text, pattern: text)',
    summary: 'Whether the whole text matches a regular expression.',
    examples: {
      "REG_MATCH('555-0100', '\\d{3}-\\d{4}')": 'true',
      "REG_MATCH('tel 555-0100', '\\d{3}-\\d{4}')": 'false',
    },
    lower: (subject, pattern) =>
      matching(subject, pattern, [], BOOLEAN, (text, regex) => `regexp_full_match(${text}, ${regex})`),
  },
  {
    signature: 'REG_EXTRACT(subject: text, pattern: text, group?, fromStart?: condition)',
    summary:
      'A group of the match: the first by default, and all of it for 0. NULL if the pattern does not match at the start or, with `fromStart` 0, anywhere.',
    examples: {
      "REG_EXTRACT('Ada King', '(\\w+) (\\w+)', 2)": 'King',
      "REG_EXTRACT('order 42', '(\\d+)')": null,
      "REG_EXTRACT('order 42', '(\\d+)', 1, 0)": '42',
    },
    lower: (subject, pattern, group?: SqlValue, fromStart = ONE) => {
      const groups = groupsOf(pattern);
      const index = group ? fixedInteger(group, 'group', 0, groups) : Math.min(groups, 1);
      return matching(subject, pattern, [fromStart], TEXT, (text, regex, anchored) => {
        // The empty groups pad a pattern from a field, which may have too few.
        const whole = `CASE WHEN ${anchored} THEN '^' ELSE '' END || '(?:' || ${regex} || ')${'()'.repeat(index)}'`;
        return `regexp_extract_all(${text}, ${whole}, ${index})[1]`;
      });
    },
  },
  {
    signature: 'REG_REPLACE(subject: text, pattern: text, replacement: text, count?)',
    summary: 'Replaces every match, or the first `count`. In the replacement, `$1` is the first group.',
    examples: {
      "REG_REPLACE('a   b  c', '\\s+', ' ')": 'a b c',
      "REG_REPLACE('King, Ada', '(\\w+), (\\w+)', '$2 $1')": 'Ada King',
      "REG_REPLACE('a-b-c-d', '-', '\\', 2)": 'a\\b\\c-d',
    },
    lower: (subject, pattern, replacement, count?: SqlValue) => {
      const most = count ? fixedInteger(count, 'count', 0, 1000) : 0;
      return matching(subject, pattern, [replacement], TEXT, (text, regex, fresh) => {
        const rewrite = String.raw`regexp_replace(replace(concat(${fresh}), '\', '\\'), '\$(\d)', '\\\1', 'g')`;
        if (most < 2) return `regexp_replace(${text}, ${regex}, ${rewrite}${most ? '' : ", 'g'"})`;
        return bind(
          [`regexp_extract(${text}, '^(?:(?s:.*?)(?:' || ${regex} || ')){1,${most}}')`],
          (head) => `regexp_replace(${head}, ${regex}, ${rewrite}, 'g') || substr(${text}, length(${head}) + 1)`,
        );
      });
    },
  },
];
