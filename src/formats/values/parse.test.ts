import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asDeclared } from '#expressions/convert.ts';
import { quoteText } from '#expressions/value.ts';
import { defineParseFunctions } from '#mappings/engine/parse-functions.ts';
import { parseType, sqlType, TEXT } from '#model/column-types.ts';
import { seeds } from '#test/checks/random.ts';
import { jsonValueParser, valueParser } from './parse.ts';

const MONEY = 'decimal(6,2)';
const [POINT, COMMA] = [{ decimalSeparator: '.' }, { decimalSeparator: ',' }];
const format = (dateFormat) => ({ dateFormat });
const [DMY, MDY] = [format('DD/MM/YYYY'), format('MM/DD/YYYY HH24:MI:SS')];

/** A type, a notation, a text, and its canonical text or the reason why it is refused. */
const CASES = [
  ['bigint', {}, ' 0042 ', '42'],
  ['bigint', {}, '\t\u00A0', null],
  ['bigint', {}, '9007199254740993', '9007199254740993'],
  ['bigint', {}, '12.0', '12'],
  ['bigint', {}, '12-', '-12'],
  ['bigint', {}, '1,234,567', '1234567'],
  ['bigint', COMMA, '1.000', '1000'],
  ['bigint', POINT, '1.000', '1'],
  ['bigint', {}, '1.000', /"decimalSeparator"/],
  ['bigint', {}, '1,000', /"decimalSeparator"/],
  ['bigint', {}, '1.5', /not an integer$/],
  ['bigint', {}, '1_000', /not an integer$/],
  ['bigint', {}, '0x1F', /not an integer$/],
  ['bigint', {}, '1e+05', '100000'],
  ['bigint', {}, '1.23456789012E+11', '123456789012'],
  ['bigint', {}, '1.23457E+11', /spreadsheet has rounded it/],
  ['bigint', {}, '1.23457E11', /spreadsheet has rounded it/],
  ['bigint', {}, '1E+11', /spreadsheet has rounded it/],
  ['bigint', COMMA, '1,23457E+11', /spreadsheet has rounded it/],
  ['decimal(18,2)', {}, '1.23457E+11', /spreadsheet has rounded it/],
  ['number', {}, '1.23457e+06', /spreadsheet has rounded it.*double/],
  ['double', {}, '1.23457E+11', '123457000000'],
  ['double', {}, '1e999', /too large/],
  ['double', {}, 'Nan', /not a double/],
  ['number', {}, '7e2', '700'],
  ['number', {}, '1.25E7', '12500000'],
  ['number', {}, '1.5E-05', '0.000015'],
  ['number', {}, '.5', '0.5'],
  ['number', {}, '1.234', '1.234'],
  ['number', { delimiter: ';' }, '1.234', /"decimalSeparator"/],
  ['number', {}, '1,5', /"decimalSeparator"/],
  ['number', {}, '1,234', /"decimalSeparator"/],
  ['number', {}, '1.234,50', /"decimalSeparator"/],
  ['number', {}, '1,234.50', '1234.5'],
  ['number', {}, "1'234.50", '1234.5'],
  ['number', {}, '12,34,567.50', '1234567.5'],
  ['number', POINT, '1,234', '1234'],
  ['number', POINT, '1,23', /not a number$/],
  ['number', COMMA, '-1.234,5', '-1234.5'],
  ['number', COMMA, '1\u202F234,5-', '-1234.5'],
  ['number', COMMA, '1.5', /not a number$/],
  [MONEY, {}, '1.005', '1.01'],
  [MONEY, {}, '-0.005', '-0.01'],
  [MONEY, {}, '-0.001', '0.00'],
  [MONEY, {}, '1e-7', '0.00'],
  [MONEY, {}, '9999.995', /too large for a decimal\(6,2\)/],
  ['decimal(22,2)', {}, '12345678901234567890.1', '12345678901234567890.10'],
  ...['50.00-', '50.00 -', '(50.00)', '( 50 )', '−50.00', '–50', '- 50', '00050.00-'].map((text) => [
    MONEY,
    {},
    text,
    '-50.00',
  ]),
  ...['50.00+', '+50', '50.00 '].map((text) => [MONEY, {}, text, '50.00']),
  ...['-50-', '(-50)', '-(50)', '(50', '--50', '-', '5-0', '50 kg'].map((text) => [
    MONEY,
    {},
    text,
    /not a decimal\(6,2\)$/,
  ]),
  ...['50.00CR', '50.00 Dr', 'DB 50'].map((text) => [MONEY, {}, text, /credit or a debit/]),
  [MONEY, {}, '12.5%', /percent sign/],
  [MONEY, {}, '($50.00)', /currency: "\$"/],
  [MONEY, {}, '50.00 EUR', /currency: "EUR"/],
  ...['($1,050.00)', '-$1050', '$ -1050', '$ (1050)', '-1050'].map((text) => [
    MONEY,
    { currency: '$' },
    text,
    '-1050.00',
  ]),
  [MONEY, { ...COMMA, currency: '€' }, '1.050,00\u00A0€', '1050.00'],
  [MONEY, { currency: '$' }, '€50', /currency: "€"/],
  ['boolean', {}, 'Yes', 'true'],
  ['boolean', {}, ' FALSE', 'false'],
  ['boolean', {}, '2', /not true or false/],
  ...[
    '2027-02-01 00:00:00',
    '2027/2/1',
    '1.2.2027',
    '01-FEB-2027',
    '1 February 2027',
    'Feb 1, 2027',
    '2027-02-01T00:00:00+05:00',
  ].map((text) => ['date', {}, text, '2027-02-01']),
  ['date', {}, '01/02/2027', /"dateFormat"/],
  ['date', {}, '01-02-2027', /"dateFormat"/],
  ['date', {}, '2027-02-30', /no real date/],
  ['date', {}, '0000-01-01', /no real date/],
  ['date', {}, '1 Foo 2027', /no real date/],
  ['date', {}, '2027-02-01 10:00', /Declare the field as datetime/],
  ['date', DMY, '31-01-2027', '2027-01-31'],
  ['date', DMY, '2027-01-31', '2027-01-31'],
  ['date', DMY, '01/31/2027', /of the form DD\/MM\/YYYY/],
  ['date', MDY, '2/1/2027', '2027-02-01'],
  ['date', MDY, '01.02.2027', /of the form/],
  ['date', format('DD/MM/YY'), '27-01-31', /of the form/],
  ['date', format('DD-MON-RR'), '01-Feb-98', '1998-02-01'],
  ['date', format('YYYYMMDD'), '20270201', '2027-02-01'],
  ['date', format('YYYYMMDD'), '2027111', /YYYYMMDD/],
  ['date', format('YYYYDDD'), '2027032', '2027-02-01'],
  ['date', format('YYYYDDD'), '2027366', /YYYYDDD/],
  ['date', format('YYYY-DD-MM'), '2027-01-02', '2027-02-01'],
  ['date', format('YYYY-DD-MM'), '2027-01-13', /YYYY-DD-MM/],
  ['datetime', {}, '2027-01-31 6:30 PM', '2027-01-31T18:30:00'],
  ['datetime', DMY, '01/02/2027 12:15 AM', '2027-02-01T00:15:00'],
  ['datetime', MDY, '1/31/2027 6:30 PM', '2027-01-31T18:30:00'],
  ['datetime', MDY, '1/31/2027 18:30 PM', /of the form/],
  ['datetime', {}, '2027-01-31 24:00:00', /no real datetime/],
  ['datetime', format('YYYY-DD-MM"T"HH24:MI'), '2027-01-02T18:30', '2027-02-01T18:30:00'],
  ['datetime', format('YYYYMMDDHH24MISS'), '20270201183005', '2027-02-01T18:30:05'],
  ['datetime', {}, '2027-02-01T00:15:00.5+01:00', '2027-02-01T00:15:00.5+01:00'],
  ['datetime', {}, '2027-02-01 00:15:00+01', '2027-02-01T00:15:00+01:00'],
  ['datetime', {}, '2027-02-01T00:15Z', '2027-02-01T00:15:00Z'],
  ['datetime', {}, '2027-02-01 00:15:00 UTC', '2027-02-01T00:15:00Z'],
  ['datetime', format('YYYY-MM-DD"T"HH24:MI:SS"Z"'), '2027-02-01T00:15:00Z', '2027-02-01T00:15:00Z'],
];

const connection = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
defineParseFunctions(connection, 'Europe/Berlin');
await connection.run("SET TimeZone = 'Europe/Berlin'");

/** Holds what a mapping makes of each text equal to what the parser says: the same value, or the same reason. */
async function expectSameInSql(typeName, notation, texts) {
  const type = parseType(typeName);
  const parse = valueParser(type, notation);
  const rows = texts.map((text) => {
    const result = parse(text);
    const isZoned = type.kind === 'datetime' && /(Z|[+-]\d\d:\d\d)$/.test(result);
    const canonical = typeof result === 'string' ? `${quoteText(result)}${isZoned ? '::TIMESTAMPTZ' : ''}` : 'NULL';
    const reason = result?.reason ? quoteText(`"${text}" ${result.reason}`) : 'NULL';
    return `(${quoteText(text)}, try_cast(${canonical} AS ${sqlType(type)}), ${reason}::VARCHAR, ${typeof result === 'string'})`;
  });
  const { sql, failure } = asDeclared({ sql: 'written', type: TEXT }, type, notation);
  const read = `SELECT *, ${failure} AS why, CASE WHEN why IS NULL THEN ${sql} END AS got FROM (VALUES ${rows}) AS cases(written, wanted, reason, is_read)`;
  const differs = `got IS DISTINCT FROM wanted OR CASE WHEN is_read AND wanted IS NULL THEN why NOT LIKE '%too large%' ELSE why IS DISTINCT FROM reason END`;
  const found = await connection.runAndReadAll(`FROM (${read}) WHERE ${differs}`);
  expect(found.getRowObjectsJson(), JSON.stringify([typeName, notation])).toEqual([]);
}

test.each(CASES)('as %s with %j, %j is %s', async (type, notation, text, expected) => {
  const result = valueParser(parseType(type), notation)(text);
  expect(result).toEqual(expected instanceof RegExp ? { reason: expect.stringMatching(expected) } : expected);
  await expectSameInSql(type, notation, [text]);
});

/** Texts that are one or two edits away from these. */
function near(samples, characters) {
  const edit = fc.tuple(fc.nat(30), fc.nat(1), fc.constantFrom('', ...characters));
  const apply = (text, [place, removed, added]) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + added + text.slice(at + removed);
  };
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 2 }))
    .map(([text, edits]) => edits.reduce(apply, text));
}

const NUMBERS = near(
  ['0', '-12', '1.005', '1,234', '1.234,5', '9999.995', '-0.5', '9223372036854775807', '0.1234567890123456785', '1e3'],
  '0159.,-+ _ex',
);
const DATES = near(
  [
    '2027-01-31',
    '2028-02-29 23:59:59',
    '2027-10-31T02:30:00.123456+01:00',
    '31/01/2027',
    '1/2/2027 9:05:00',
    '20270131',
    '31-Jan-2027',
    '2027-01-31 10:00:00.250',
  ],
  '012369-/.: TZa',
);
const DATE_NOTATIONS = [
  {},
  DMY,
  MDY,
  ...['YYYYMMDD', 'YYYY-DD-MM', 'DD-MON-YYYY', 'YYYY-MM-DD HH24:MI:SS.MS'].map(format),
  { ...MDY, strict: true },
];

test.each([
  ...['integer', 'bigint', MONEY, 'decimal(4,0)', 'number', 'double'].map((type) => [
    type,
    [{}, POINT, COMMA, { delimiter: ';' }],
    NUMBERS,
  ]),
  ['boolean', [{}], near(['true', 'F', 'yes', 'N', '1', '0', 'on'], '01.tfyne ')],
  ['date', DATE_NOTATIONS, DATES],
  ['datetime', DATE_NOTATIONS, DATES],
])('what DuckDB reads by itself as %s is what the parser reads', async (type, notations, texts) => {
  for (const seed of seeds(1)) {
    for (const notation of notations) await expectSameInSql(type, notation, fc.sample(texts, { seed, numRuns: 300 }));
  }
});

test.each([
  ['text', ' 0042 ', ' 0042 '],
  ['integer', '1.000', 1000],
  ['integer', '9007199254740993', '9007199254740993'],
  ['number', 1.234, 1.234],
  ['number', 6.02e23, 6.02e23],
  ['double', '6,02E+23', 6.02e23],
  ['decimal(6,2)', '50,00-', -50],
  ['boolean', 'no', false],
  ['double', 'nan', 'NaN'],
  ['double', '-Infinity', '-Infinity'],
])('in a process, as %j with a decimal comma, %j is %j', (type, given, value) => {
  expect(jsonValueParser(parseType(type), COMMA)(given)).toBe(value);
});

test.each([
  ['dd/MM/yyyy HH:mm', /Minutes are MI/],
  ['DD/MM', /must name the year/],
])('the date format %s is explained', (dateFormat, reason) => {
  expect(() => jsonValueParser({ kind: 'datetime' }, { dateFormat })).toThrow(reason);
});
