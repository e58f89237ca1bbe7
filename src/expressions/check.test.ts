import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CATALOGUE } from '#loader/problems/catalogue.ts';
import { BIGINT, DATE, DATETIME, INTEGER, TEXT, typeName } from '#model/column-types.ts';
import { checkFormula } from './check.ts';
import { FUNCTION_GROUPS } from './functions/table.ts';

const KNOWN = {
  fields: { name: TEXT, qty: INTEGER, day: DATE },
  open: false,
  parameters: { Since: DATETIME, Format: TEXT },
  lookups: { Rates: { arity: 1, type: BIGINT } },
};

function check(formula, known = {}) {
  const problems = [];
  const report = (code, facts, span) =>
    void problems.push({ code, message: CATALOGUE[code].message(facts), marked: formula.slice(span.start, span.end) });
  return { checked: checkFormula(formula, { report }, { ...KNOWN, ...known }), problems };
}

test.each([
  ["= 'a' || nmae", 'field', 'nmae', 'Did you mean "name"?'],
  ['name = "Ada"', 'field', '"Ada"', 'text goes in single ones'],
  ['day > $$Sinse', 'parameter', '$$Sinse', 'Did you mean "Since"?'],
  ['$input.name', 'parameter', '$input', 'a field is named bare'],
  ['UPPPER(name)', 'function', 'UPPPER', 'Did you mean "UPPER"?'],
  ['NVL(qty, 0)', 'function', 'NVL', 'IIF(ISNULL(x), other, x)'],
  ['1 + SUBSTR(name)', 'arguments', 'SUBSTR(name)', 'Too few arguments for SUBSTR(string'],
  ["TO_CHAR(day, 'yyyy-MM-dd HH:mm')", 'arguments', "'yyyy-MM-dd HH:mm'", 'Minutes are MI'],
  ['TO_DATE(name, name)', 'arguments', 'name', 'a literal or a parameter'],
  ["ADD_TO_DATE(day, 'week', 1)", 'arguments', "'week'", 'Choose from YYYY'],
  ["REG_MATCH(name, '(a')", 'arguments', "'(a'", 'not a regular expression'],
  ["REG_MATCH(name, 'a(?!b)')", 'arguments', "'a(?!b)'", 'cannot look ahead'],
  ['SETVARIABLE(qty, 1)', 'arguments', 'qty', 'a parameter of the mapping'],
  [':LKP.Rates(1, 2)', 'arguments', ':LKP.Rates(1, 2)', 'takes 1 argument, not 2'],
  [':LKP.Rate(1)', 'call', ':LKP.Rate(1)', 'Did you mean "Rates"?'],
  ['qty + (day)', 'type', '(day)', 'ADD_TO_DATE'],
  ['IIF(qty, day, 0)', 'type', '0', 'do not mix'],
  ['SUM(qty)', 'place', 'SUM(qty)', '"aggregate" step'],
  ['IIF(qty > 1, 2', 'syntax', '(', 'never closed'],
  ["name = 'Ada", 'syntax', "'", 'never closed'],
  ['name = ‘Ada’', 'syntax', '‘', 'curly quote'],
  ['qty == 1', 'syntax', '==', 'single ='],
  ['name IS NULL', 'syntax', 'IS', 'ISNULL(x)'],
  ['Order Date', 'syntax', 'Date', 'double ones'],
  ['qty +', 'syntax', '', 'ends where a value should follow'],
  ['NOT qty > 5', 'not', 'NOT qty > 5', 'NOT (qty > 5)'],
])('%s has one problem, in its place', (formula, kind, marked, words) => {
  expect(check(formula).problems).toEqual([
    { code: `mapping-formula-${kind}`, marked, message: expect.stringContaining(words) },
  ]);
});

test.each([
  ['qty * 1.50', 'decimal(13,2)'],
  ['qty / 2', 'number'],
  ['TO_DATE(name, $$Format)', 'datetime'],
  [':lkp.RATES(name)', 'bigint'],
  ['TRUNC(other)', 'unknown'],
  ['IIF(other.part > day, other, 0)', 'unknown'],
  ['UPPER(other)', 'text'],
])('%s is of the type %s, where there may be other fields', (formula, type) => {
  expect(typeName(check(formula, { open: true }).checked.type)).toBe(type);
});

test('it says which variables a formula sets, and that it depends on the order of rows', () => {
  expect(check('= IIF(:LKP.rates(name) > 0, SETMAXVARIABLE($$since, day))').checked).toMatchObject({
    formula: 'IIF(:LKP.rates(name) > 0, SETMAXVARIABLE($$since, day))',
    assigns: [{ variable: 'Since', how: 'max' }],
    ordered: true,
  });
});

test.each(['(', '- ', 'NOT ', 'ABS(', '1 + ', 'name.', 'name['])('"%s" 10,000 times is too deep', (piece) => {
  expect(check(`${piece.repeat(10_000)}1`).problems).toMatchObject([
    { message: expect.stringContaining('levels deep') },
  ]);
});

test('any text gives a type or one error, and never a crash', () => {
  const names = Object.values(FUNCTION_GROUPS).flatMap((group) =>
    group.map(({ signature }) => signature.split('(')[0]),
  );
  const leaf = fc.constantFrom(
    'name',
    'qty',
    'day',
    'other',
    'NULL',
    'TRUE',
    '0',
    '-1.5',
    '1e9',
    "''",
    "'MM'",
    '$$Since',
    '$$Format',
    'constructor',
  );
  const operator = fc.constantFrom('+', '*', '/', '%', '||', '=', '<', 'AND', 'OR');
  const { formula } = fc.letrec((again) => ({
    formula: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.tuple(again('formula'), operator, again('formula')).map((parts) => parts.join(' ')),
      fc
        .tuple(fc.constantFrom(...names), fc.array(again('formula'), { maxLength: 4 }))
        .map(([name, args]) => `${name}(${args})`),
    ),
  }));
  const damaged = fc
    .tuple(formula, fc.nat(30), fc.string({ maxLength: 2 }))
    .map(([text, at, noise]) => text.slice(0, at) + noise + text.slice(at + 1));
  fc.assert(
    fc.property(fc.oneof(formula, damaged), fc.boolean(), (text, grouped) => {
      const { checked, problems } = check(text, { open: true, groupedBy: grouped ? ['name'] : undefined });
      expect(problems.filter(({ code }) => code !== 'mapping-formula-not')).toHaveLength(checked ? 0 : 1);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
