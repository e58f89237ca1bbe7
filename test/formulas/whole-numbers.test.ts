import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ANY, INTEGER, TEXT } from '#model/fields.ts';
import { formulas } from '../support/process-formula.ts';

const options = { seed: Number(process.env.FORMULA_SEED ?? 1), numRuns: Number(process.env.FORMULA_RUNS ?? 250) };

const ID = '1234567890123456789';
const LARGEST = BigInt(Number.MAX_SAFE_INTEGER);
const types = { 'temp.a': INTEGER, 'temp.b': INTEGER, 'temp.id': INTEGER, 'temp.text': TEXT, 'temp.row': ANY };
const given = { 'temp.id': ID, 'temp.text': ID, 'temp.row': { id: ID, half: 1234567890123456.5 } };
const { compile, value, inFunction } = formulas(types);

/** What a formula gives where the compiler puts it, and what it gives in the function. A fault is its reason. */
const onBothPaths = (formula, values = given) =>
  Promise.all(
    [value(`= ${formula}`, values), inFunction(formula, values)].map((each) =>
      each.catch(({ message }) => ({ message })),
    ),
  );

test.each([
  ['number($temp.text), util:safeNumber($temp.row/id), xs:double($temp.id)', [ID, ID, ID]],
  [`xs:integer($temp.text), xs:decimal(' +00${ID}.00 '), xs:decimal('-0${ID}')`, [ID, ID, `-${ID}`]],
  [`${ID}, ${ID}.0, -${ID}.5, 1.234567890123456789e18`, [ID, ID, `-${ID}.5`, '1.234567890123456789e18']],
  [`$temp.id = ${ID}.0, $temp.id = 1234567890123456788, $temp.id > 1234567890123456788`, [true, false, true]],
  ['1000000000000000001 > 1e18, 999999999999999999 < 1e18, 1000000000000000000 >= 1e18', [true, true, true]],
  ['max((9999999999999999999, 10000000000000000000, 5))', '10000000000000000000'],
  ['sort((10000000000000000000, 9999999999999999999))[1]', '9999999999999999999'],
  ['1999999999999999 idiv 2, 9007199254740990 div 2', [999999999999999, 4503599627370495]],
  ['round(9007199254734999, -4), round(-25, -1), round-half-to-even(25, -1)', [9007199254730000, -20, 20]],
  ['round-half-to-even(9007199254740989, 2), math:pow(3, 33)', [9007199254740989, 5559060566555523]],
  ["format-number(9007199254740989, '#,##0.00')", '9,007,199,254,740,989.00'],
  ["format-number(-9007199254740985, '0%'), format-number(12, '0000.0')", ['-900719925474098500%', '0012.0']],
  ['string($temp.row/half)', '1234567890123456'],
  ['(function($id as xs:decimal) as xs:double { $id })($temp.row/id)', ID],
  ['declare function local:f($all as xs:double*) { $all }; local:f(($temp.row/id, <a>1.50</a>))', [ID, 1.5]],
])('%s keeps its digits', async (formula, expected) => {
  expect(await onBothPaths(formula)).toEqual([expected, expected]);
});

describe.each([
  [
    `${ID} has too many digits to compute with.`,
    ['$temp.id + 1', '-$temp.id', '$temp.text mod 97', 'abs($temp.id)', 'round($temp.row.id)', 'sum(($temp.id, 0))'],
  ],
  [
    'A number past 9,007,199,254,740,991 has too many digits to compute with.',
    [
      ...[
        '9007199254740991 + 2',
        '99999999999 * 99999999999',
        '1e16 + 1',
        '1e23 mod 7',
        'sum((9007199254740991, 2, -5))',
      ],
      ...['math:pow(2, 64)', 'round(9007199254740991, -3)', '1e16 to 1e16', '9007199254740991 mod 2.5'],
    ],
  ],
  [
    'The result has too many digits for a fraction',
    ['9007199254740991 div 2', 'floor(1234567890123499 div 100)', '9007199254740.99 * 1000', '1234567890123456 + 0.5'],
  ],
])('the fault "%s"', (reason, formulasOf) => {
  test.each(formulasOf)('is what %s gives', async (formula) => {
    expect(await onBothPaths(formula)).toEqual(Array(2).fill({ message: expect.stringContaining(reason) }));
  });
});

const fits = (number) => number <= LARGEST && number >= -LARGEST;
const asJson = (number) => (fits(number) ? Number(number) : String(number));
const whole = fc.oneof(
  fc.bigInt(-LARGEST, LARGEST),
  fc
    .tuple(
      fc.constantFrom(0n, 94906266n, 10n ** 15n, LARGEST, 10n ** 19n),
      fc.bigInt(-3n, 3n),
      fc.constantFrom(1n, -1n),
    )
    .map(([near, by, sign]) => (near + by) * sign),
);

const ARITHMETIC = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  idiv: (a, b) => a / b,
  mod: (a, b) => a % b,
};

test('arithmetic on whole numbers is that of BigInt, and a fault just where a number is too long', async () => {
  const operator = fc.constantFrom(...Object.keys(ARITHMETIC));
  const property = fc.asyncProperty(whole, operator, whole, async (a, name, b) => {
    fc.pre(b !== 0n);
    const exact = ARITHMETIC[name](a, b);
    const expected = [a, b, exact].every(fits)
      ? Number(exact)
      : { message: expect.stringContaining('too many digits') };
    const values = { 'temp.a': asJson(a), 'temp.b': asJson(b) };
    expect(await onBothPaths(`$temp.a ${name} $temp.b`, values)).toEqual([expected, expected]);
  });
  await fc.assert(property, options);
});

test('whole numbers of any length compare as BigInts do', async () => {
  const property = fc.asyncProperty(whole, fc.bigInt(-3n, 3n), async (a, by) => {
    const expected = [by > 0n, by === 0n, by < 0n];
    const values = { 'temp.a': asJson(a), 'temp.b': asJson(a + by) };
    const formula = '$temp.a < $temp.b, $temp.a = $temp.b, $temp.a > $temp.b';
    expect(await onBothPaths(formula, values)).toEqual([expected, expected]);
  });
  await fc.assert(property, options);
});

test('arithmetic and comparisons of whole numbers call no function', () => {
  const written = [...Object.keys(ARITHMETIC), 'div', '<', '='].map((name) => `= $temp.a ${name} $temp.b`);
  expect([...written, '= $temp.a + 1'].flatMap((formula) => compile(formula).calls)).toEqual([]);
});
