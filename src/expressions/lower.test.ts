import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TEXT } from '#model/column-types.ts';
import { formulaRunner } from '#test/support/formula.ts';
import { fieldsOf } from './lower.ts';
import { around } from './value.ts';

const run = await formulaRunner();

const ROW = {
  nothing: [null],
  code: ['0042'],
  amount: ['0.10'],
  'price decimal(12,2)': ['0.10'],
  'qty integer': ['3'],
  'id bigint': ['9223372036854775807'],
  'ratio double': ['0.00001'],
  'day date': ['2027-01-31'],
  'Order Date text': ['2027-02-01'],
  'Response json': ['{"owner":"Ada","none":null,"n":1.5,"ok":true,"a/b":{"items":[{"id":9007199254740993}]}}'],
};

function gives(examples) {
  test.each(Object.entries(examples))('%s gives %s', async (formula, result) => {
    expect(await run(formula, ROW)).toEqual([result]);
  });
}

describe('NULL', () =>
  gives({
    "'a' || nothing": 'a',
    'nothing || nothing': null,
    'nothing + 1': null,
    'nothing = nothing': null,
    'code != NULL': 'true',
    'NULL = nothing': 'true',
    'qty > NULL': null,
    'NULL AND FALSE': 'false',
    'NULL AND TRUE': null,
    'NULL OR TRUE': 'true',
    'nothing > 1 OR amount > 1': null,
    'nothing > 1 AND amount > 1': 'false',
    'IIF(FALSE, day)': null,
    'SUBSTR(code, NULL)': null,
    'INITCAP(nothing)': null,
    'CRC32(nothing)': null,
    'DECODE(nothing, 1, 2, NULL, 3)': '3',
  }));

describe('precedence and notation', () =>
  gives({
    '8 + 5 - 2 * 8': '-3',
    "'n' || 1 + 2": 'n3',
    '1 < 2 = 3 < 4': 'true',
    'TRUE OR TRUE AND FALSE': 'true',
    'NOT 5 = 1': 'false',
    '! isnull(CODE) and qty ^= 4': 'true',
    '2 - -qty': '5',
    "= 1 -- one\r\n + 2 // two's": '3',
    "'-- kept // too'": '-- kept // too',
    DD_DELETE: '2',
    SESSSTARTTIME: '2027-02-01 06:00:00.25',
    'TO_CHAR("order date", $$format)': '01.02.2027',
  }));

describe('numbers', () =>
  gives({
    'price * 3 = 0.30': 'true',
    'price * qty': '0.30',
    'amount * 3': '0.3',
    'amount * amount': '0.01',
    'amount + 0.2': '0.3',
    '7 / 2': '3.5',
    '1 / 3': '0.333333333333333333',
    'amount / -amount': '-1',
    "'100000000000' / '1000000000000'": '0.1',
    '2147483647 + qty': '2147483650',
    'id - 1': '9223372036854775806',
    'id + 1': 'fails: 9.223372036854776e+18 + 1.0 is too large',
    'id / 1': '9223372036854775807',
    'id > 0.5': 'true',
    '1 / (qty - 3)': 'fails: division by zero',
    'ratio / 0': 'fails: division by zero',
    "'' || ratio": '0.00001',
    'ROUND(amount / 3, qty)': '0.033',
    'TO_INTEGER(2.5e0)': '3',
    'ISNULL(nothing) + 1': '2',
  }));

describe('conversions that nobody asked for', () =>
  gives({
    'code = 42': 'true',
    "code = '42'": 'false',
    'IIF(ISNULL(code), 0, code)': '0042',
    'IIF(qty, 1.5, 2)': '1.5',
    'day < "Order Date"': 'true',
    "day = '01/31/2027'": 'true',
    "ADD_TO_DATE(day, 'MM', 1)": '2027-02-28',
    "DATE_DIFF('2027-02-01', day, 'MM')": '0',
    "DATE_DIFF(nothing, day, 'MM')": null,
    "'on ' || day": 'on 01/31/2027 00:00:00',
    "IIF(FALSE, day, 'none')": 'none',
    "TO_DATE('2027-07-01T10:00:00Z')": '2027-07-01 12:00:00',
    '"Order Date" * 2': 'fails: Order Date: "2027-02-01" is not a number',
  }));

describe('nested values', () =>
  gives({
    'Response.owner': 'Ada',
    'response.OWNER || Response.missing': 'Ada',
    'Response.none != NULL': 'false',
    'Response.n * 2': '3',
    'IIF(Response.ok, 1, 2)': '1',
    'Response."a/b".items[0].id': '9007199254740993',
    'Response.owner + 1': 'fails: Response.owner: "Ada" is not a number',
  }));

describe('date formats', () =>
  gives({
    "TO_DATE('2451544', 'J')": '1999-12-31 00:00:00',
    "TO_CHAR(TO_DATE('1999-12-31 23:00:00'), 'J SSSSS D W WW')": '2451544 82800 6 5 53',
    "TO_DATE('2028 366 3661', 'YYYY DDD SSSSS')": '2028-12-31 01:01:01',
    "IS_DATE('2027 366', 'YYYY DDD')": 'false',
    "TO_DATE('February 1 2027 12:30 a.m.', 'month dd yyyy hh12:mi am')": '2027-02-01 00:30:00',
    "TO_DATE('2027-02-01T10:11:12.5Z', 'YYYY-MM-DD\"T\"HH24:MI:SS.MSZ')": '2027-02-01 10:11:12.5',
    "TO_DATE('2027/02/01', 'YYYY-MM-DD')": '2027-02-01 00:00:00',
    "IS_DATE('01/02/27', 'MM/DD/YYYY')": 'false',
    "IS_DATE('01/02/27')": 'false',
    "IS_DATE('00000000', 'YYYYMMDD')": 'false',
    "IS_DATE('2027-01-01 24:00', 'YYYY-MM-DD HH24:MI')": 'false',
    "IS_DATE('2027-01-01 10:60', 'YYYY-MM-DD HH24:MI')": 'false',
    "TO_CHAR(day, 'DD% \"it''s\"')": "31% it's",
  }));

test('what a condition guards is computed only for the rows that pass it', async () => {
  const x = ['5', 'five', null];
  expect(await run('IIF(IS_NUMBER(x), x * 2, -1)', { x })).toEqual(['10', '-1', '-1']);
  expect(await run('IS_NUMBER(x) AND x > 1 AND x < 9', { x })).toEqual(['true', 'false', null]);
  expect(await run('NOT IS_NUMBER(x) OR x > 9', { x })).toEqual(['false', 'true', null]);
  expect(await run("DECODE(TRUE, x = 'five', 5, x > 1, x + 1, ERROR('none'))", { x })).toEqual([
    '6',
    '5',
    'fails: none',
  ]);
  expect(await run('SUM(x, IS_NUMBER(x))', { x }, { groupedBy: [] })).toEqual(['5']);
});

test('a lookup inside a conditional is asked only for the rows that reach it', async () => {
  const call = ({ args: [key], when }) => around([key], TEXT, `concat(${when.sql}, ':', ${key.sql})`);
  const formula =
    "IIF(x = 'a', 'skipped', DECODE(x, 'b', 'skipped', :LKP.names(x))) || ' ' || IIF(x = 'a', :LKP.names(x))";
  expect(await run(formula, { x: ['a', 'b', 'c'] }, { call })).toEqual(['skipped true:a', 'skipped ', 'true:c ']);
});

test("outside an aggregate, a field is the group's key or that of its last row", async () => {
  const rows = { city: ['Köln', 'Oslo', 'Köln'], qty: ['2', '1', '3'] };
  const formula =
    "IIF(SUM(qty) > 1 AND city || '' != '' AND qty > 0, city || qty || '/' || SUM(qty) / COUNT(*), 'few')";
  expect(await run(formula, rows, { groupedBy: ['city'] })).toEqual(['Köln3/2.5', 'few']);
});

test.each(['1_000', '0x1F', '-', '.', '1e', 'inf', 'NaN', '1,5'])('%s is no number', async (text) => {
  expect(await run('IS_NUMBER(x)', { x: [text] })).toEqual(['false']);
  expect(await run('TO_DECIMAL(x)', { x: [text] })).toEqual([
    expect.stringContaining(`fails: x: "${text}" is not a number`),
  ]);
});

test('a literal stays text, whatever it holds', async () => {
  const texts = fc.sample(
    fc.string({ unit: fc.constantFrom("'", '"', '\\', ';', '--', '$1', '?', '\0', '\n', '%', '😀', ')') }),
    { seed: 1, numRuns: 25 },
  );
  for (const text of texts) {
    expect(await run(`IIF(x = x, '${text.replaceAll("'", "''")}')`, { x: ['a'] })).toEqual([text]);
  }
});

test('products and quotients agree with whole-number arithmetic to the 18th place', async () => {
  const ONE = 10n ** 18n;
  const units = fc.bigInt({ min: 10n ** 9n, max: 10n ** 27n });
  const pairs = fc.sample(fc.tuple(units, units), { seed: 1, numRuns: 200 });
  const text = (value) => `${value / ONE}.${String(value % ONE).padStart(18, '0')}`.replace(/\.?0*$/, '');
  const rounded = (top, bottom) => text((top + bottom / 2n) / bottom);
  const rows = { a: pairs.map(([a]) => text(a)), b: pairs.map(([, b]) => text(b)) };
  expect(await run('a * b', rows)).toEqual(pairs.map(([a, b]) => rounded(a * b, ONE)));
  expect(await run('a / b', rows)).toEqual(pairs.map(([a, b]) => rounded(a * ONE, b)));
});

test.each([
  ['SUBSTR(#, 1, 5)', '7'],
  ['TO_INTEGER(# || x) % 10', '7'],
  ['DECODE(#, 1, 2, 7, x + 0)', '7'],
  ['IIF(# > 1 AND x > 1, x + 0)', '7'],
  ['IIF(x > 9, 1 / x, #)', '7'],
  ['# * x / x', '7'],
])('%s can be nested 10 deep', async (wrap, result) => {
  const formula = Array.from({ length: 10 }).reduce((inner) => wrap.replace('#', inner), 'x');
  expect(await run(formula, { x: ['7'] })).toEqual([result]);
});

test('long chains of conditions and texts are not deep', async () => {
  const numbers = Array.from({ length: 120 }, (_, index) => index);
  expect(await run(numbers.map((n) => `x = ${n}`).join(' OR '), { 'x integer': ['119', '120'] })).toEqual([
    'true',
    'false',
  ]);
  expect(await run(numbers.map(() => 'x').join(' || '), { x: ['a'] })).toEqual(['a'.repeat(120)]);
});

test('the fields of a formula are known without their types', () => {
  expect(fieldsOf('IIF(a > $$P, "b c", \'d\') -- e')).toEqual(['a', 'b c']);
});
