import { BOOLEAN, type ColumnType, INTEGER, isNumeric, isTextual, TEXT, UNKNOWN } from '#model/column-types.ts';
import { asCondition, coerce, commonTextType, comparedType, resultType } from '../coerce.ts';
import { convert } from '../convert.ts';
import { compare } from '../operators.ts';
import { ordersDiffer, unlessAmbiguous } from '../text-order.ts';
import {
  ABORTED,
  around,
  bind,
  choose,
  computed,
  EMPTY,
  FALSE,
  literal,
  NULL,
  quoteText,
  raise,
  type SqlValue,
  share,
  TRUE,
  ZERO,
} from '../value.ts';
import type { FunctionDefinition } from './definition.ts';

type Branch = readonly [when: SqlValue, result: SqlValue];

function pick(branches: readonly Branch[], otherwise: SqlValue): SqlValue {
  const type = resultType([...branches.map(([, result]) => result), otherwise]);
  return choose(
    branches.map(([when, result]) => [when, coerce(result, type)]),
    coerce(otherwise, type),
  );
}

/** What IIF gives when it has no third argument. */
function blank({ type }: SqlValue): SqlValue {
  if (isTextual(type)) return EMPTY;
  if (type.kind === 'boolean') return FALSE;
  return isNumeric(type) ? ZERO : NULL;
}

/** Unlike with `=`, NULL matches NULL. */
function matches(value: SqlValue, search: SqlValue): SqlValue {
  return value.sql === TRUE.sql && search.type.kind === 'boolean'
    ? search
    : compare(value, 'IS NOT DISTINCT FROM', search);
}

function pairs(values: readonly SqlValue[]): Branch[] {
  return values.flatMap((value, index) => (index % 2 ? [[values[index - 1] as SqlValue, value] as const] : []));
}

/**
 * Converts all values to one comparable type. A list of texts may end in a number that is the case-sensitivity flag.
 */
function comparable(all: readonly SqlValue[]): { values: SqlValue[]; keys: SqlValue[]; type: ColumnType } {
  const last = all.at(-1) as SqlValue;
  const flagged =
    all.length > 2 &&
    ['integer', 'boolean'].includes(last.type.kind) &&
    last.constant !== undefined &&
    all.slice(0, -1).every(({ type }) => isTextual(type) || type.kind === 'unknown');
  const given = flagged ? all.slice(0, -1) : all;
  const type = comparedType(given);
  const values = given.map((value) => coerce(value, type));
  const loose = flagged && !Number(last.constant);
  return { values, type, keys: loose ? values.map((value) => around([value], TEXT, `lower(${value.sql})`)) : values };
}

function position(all: readonly SqlValue[]): SqlValue {
  return computed(
    comparable(all).keys,
    INTEGER,
    (value, ...list) =>
      `CASE ${list.map((item, index) => `WHEN ${value} = ${item} THEN ${index + 1}`).join(' ')} WHEN ${value} IS NOT NULL THEN 0 END`,
  );
}

function extreme(which: 'greatest' | 'least', all: readonly SqlValue[]): SqlValue {
  const { values, keys, type } = comparable(all);
  const isText = type.kind === 'text';
  const result = computed(values, isText ? commonTextType(all) : type, (...names) => {
    const best =
      keys === values
        ? `${which}(${names})`
        : `${which}(${names.map((name) => `{'key': lower(${name}), 'value': ${name}}`)})['value']`;
    return `CASE WHEN ${names.map((name) => `${name} IS NOT NULL`).join(' AND ')} THEN ${best} END`;
  });
  const isAmbiguous = (): string =>
    bind([result.sql], (best) =>
      values
        .map((value) =>
          ordersDiffer({ ...result, sql: value.sql }, which === 'greatest' ? '>' : '<', { ...result, sql: best }),
        )
        .join(' OR '),
    );
  return isText ? unlessAmbiguous(all, isAmbiguous, result) : result;
}

function failing(prefix: string, message: SqlValue): SqlValue {
  const reason = bind(
    [message.sql],
    (text) => `${quoteText(prefix)} || coalesce(nullif(${text}, ''), 'no reason given')`,
  );
  const failure = message.failure ? `coalesce(${message.failure}, ${reason})` : reason;
  return { ...NULL, sql: raise(reason, UNKNOWN), failure };
}

export const CHOICE_FUNCTIONS: readonly FunctionDefinition[] = [
  {
    signature: 'IIF(test: condition, ifTrue, otherwise?)',
    summary:
      'One of two values; a NULL test counts as false. Without `otherwise` that is 0 for a number, empty text for text and NULL for a date. Only the chosen value is computed.',
    examples: {
      "IIF(2 > 1, 'yes', 'no')": 'yes',
      "IIF(NULL, 'yes', 'no')": 'no',
      'IIF(1 = 2, 5)': '0',
      "IIF(1 = 2, 'yes')": '',
      "IIF(IS_DATE('soon'), TO_DATE('soon'))": null,
    },
    reaches: ([test = NULL, ...rest]) =>
      choose([[asCondition(test), rest.length ? FALSE : TRUE]], rest.length ? TRUE : FALSE),
    lower: (test, ifTrue, otherwise = blank(ifTrue)) => pick([[test, ifTrue]], otherwise),
  },
  {
    signature: 'DECODE(value, search, result, ...more?)',
    summary:
      'The result that follows the first search equal to the value; NULL finds NULL. An odd last argument is the default, and without one that is NULL. `DECODE(TRUE, …)` tries conditions in turn.',
    examples: {
      "DECODE('B', 'A', 1, 'B', 2, 0)": '2',
      "DECODE(TRUE, 5 > 9, 'high', 5 > 3, 'middle', 'low')": 'middle',
      "DECODE(NULL, NULL, 'unset', 'set')": 'unset',
      "DECODE(3, 1, 'one')": null,
    },
    reaches: ([value = NULL, ...before]) =>
      share(value, (shared) =>
        choose(
          [[FALSE, FALSE], ...pairs(before).map(([search]): Branch => [matches(shared, search), FALSE])],
          before.length % 2 ? matches(shared, before.at(-1) as SqlValue) : TRUE,
        ),
      ),
    lower: (value, ...rest) =>
      share(value, (shared) =>
        pick(
          pairs(rest).map(([search, result]) => [matches(shared, search), result]),
          rest.length % 2 ? (rest.at(-1) as SqlValue) : NULL,
        ),
      ),
  },
  {
    signature: 'CHOOSE(index: integer, ...value)',
    summary: 'The value at a position, counted from 1, or NULL if there is none.',
    examples: { "CHOOSE(2, 'knife', 'fork')": 'fork', "CHOOSE(3, 'knife', 'fork')": null },
    reaches: ([index = NULL, ...before]) => compare(index, '=', literal(String(before.length + 1), INTEGER)),
    lower: (index, ...values) =>
      share(index, (shared) =>
        pick(
          values.map((value, at) => [compare(shared, '=', literal(String(at + 1), INTEGER)), value]),
          NULL,
        ),
      ),
  },
  {
    signature: 'IN(value, ...candidate, caseFlag?)',
    summary:
      'Whether the value is among the candidates. After texts, a last argument of 0 makes letter case not count.',
    examples: {
      "IN('b', 'a', 'b')": 'true',
      "IN('B', 'a', 'b')": 'false',
      "IN('B', 'a', 'b', 0)": 'true',
      'IN(0, 1, 0)': 'true',
      'IN(NULL, 1, 2)': null,
    },
    lower: (...all) => convert(position(all), BOOLEAN),
  },
  {
    signature: 'INDEXOF(value, ...candidate, caseFlag?)',
    summary: "The position of the first candidate that equals the value, or 0. The flag is IN's.",
    examples: { "INDEXOF('fork', 'knife', 'fork')": '2', "INDEXOF('spoon', 'knife', 'fork')": '0' },
    lower: (...all) => position(all),
  },
  {
    signature: 'GREATEST(...value, caseFlag?)',
    summary: "The greatest of the values, or NULL if one is NULL. The flag is IN's.",
    examples: { 'GREATEST(3, 12.5, 7)': '12.5', 'GREATEST(3, NULL)': null, "GREATEST('a', 'B', 0)": 'B' },
    lower: (...all) => extreme('greatest', all),
  },
  {
    signature: 'LEAST(...value, caseFlag?)',
    summary: "The least of the values, or NULL if one is NULL. The flag is IN's.",
    examples: { 'LEAST(3, 12, 7)': '3', "LEAST('pear', 'fig')": 'fig' },
    lower: (...all) => extreme('least', all),
  },
  {
    signature: 'IFERROR(value, fallback)',
    summary:
      "`fallback` where `value` would fail the row, as with an output port's default value in Informatica. ABORT still fails the task.",
    examples: {
      "IFERROR(TO_INTEGER('12 kg'), 0)": '0',
      "IFERROR(TO_INTEGER('12'), 0)": '12',
      "IFERROR(ABORT('No rates'), 'none')": `fails: ${ABORTED}No rates`,
    },
    lower(value, fallback) {
      if (value.failure === undefined) return value;
      const aborts = { sql: `starts_with(${value.failure}, ${quoteText(ABORTED)})`, type: BOOLEAN };
      const fails = { sql: `(${value.failure} IS NOT NULL)`, type: BOOLEAN };
      const branches: Branch[] = value.failure.includes(ABORTED)
        ? [
            [aborts, value],
            [fails, fallback],
          ]
        : [[fails, fallback]];
      return pick(branches, { ...value, failure: undefined });
    },
  },
  {
    signature: 'ERROR(message: text)',
    summary: 'Fails the row. It goes to the rejects, or fails the task if the mapping has none.',
    examples: {
      "IIF(-5 < 0, ERROR('Negative salary'), -5)": 'fails: Negative salary',
      "IIF(5 < 0, ERROR('Negative salary'), 5)": '5',
    },
    lower: (message) => failing('', message),
  },
  {
    signature: 'ABORT(message: text)',
    summary: 'Fails the task, even if the mapping has rejects.',
    examples: { "ABORT('No pay period')": `fails: ${ABORTED}No pay period` },
    lower: (message) => failing(ABORTED, message),
  },
];
