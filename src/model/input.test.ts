import { describe, expect, test } from 'vitest';
import { ANY, INTEGER, listOf, objectOf, required, TEXT } from './fields.ts';
import { fitInput, fitValue, requireInput } from './input.ts';

describe('one value', () => {
  test.each([
    ['text', ' 007 ', ' 007 '],
    ['text', '', ''],
    ['text', 5, '5'],
    ['integer', ' 007 ', 7],
    ['integer', '+12.00', 12],
    ['integer', '-0', 0],
    ['integer', '', null],
    ['integer', '-09007199254740993', '-9007199254740993'],
    ['number', '.5', 0.5],
    ['number', '1e3', 1000],
    ['number', '0.12345678901234567891', '0.12345678901234567891'],
    ['boolean', 'TRUE', true],
    ['boolean', 'on', true],
    ['boolean', '0', false],
    ['date', '2024-02-29', '2024-02-29'],
    ['datetime', '2027-01-31 18:30', '2027-01-31T18:30:00'],
    ['datetime', '2027-01-31', '2027-01-31T00:00:00'],
    ['datetime', '2027-01-31T18:30:00.250z', '2027-01-31T18:30:00.250Z'],
    ['datetime', '2027-01-31T18:30:00 05:30', '2027-01-31T18:30:00+05:30'],
    ['datetime', '2027-01-31T18:30:00-0800', '2027-01-31T18:30:00-08:00'],
    ['list', 'one', ['one']],
    ['list', '[1]', ['[1]']],
    ['list', null, []],
  ])('%s takes %j as %j', (type, given, value) => {
    expect(fitValue({ type }, given, 'x')).toEqual({ value, misfits: [] });
  });

  test.each([
    ['text', ['a', 'b']],
    ['integer', '1.5'],
    ['integer', '1,200'],
    ['integer', '0x10'],
    ['integer', 1e21],
    ['integer', true],
    ['number', '1,5'],
    ['number', 'Infinity'],
    ['number', '1e999'],
    ['number', ' '],
    ['boolean', 'maybe'],
    ['date', '2027-02-29'],
    ['date', '2027-13-01'],
    ['date', '01/02/2027'],
    ['date', '2027-01-31T10:00:00Z'],
    ['datetime', '2027-04-31T10:00:00Z'],
    ['datetime', '2027-01-31T24:30:00Z'],
    ['object', [{}]],
    ['object', '{}'],
  ])('%s refuses %j', (type, given) => {
    expect(fitValue({ type }, given, 'x').misfits).toEqual([
      { field: 'x', message: expect.stringMatching(/^should be .+, not /) },
    ]);
  });

  test('an enum is compared after conversion, and a blank choice is unset', () => {
    expect(fitValue({ type: 'integer', enum: [1, 2] }, '2', 'x').value).toBe(2);
    expect(fitValue({ type: 'text', enum: ['a'], default: 'a' }, '', 'x').value).toBe('a');
    expect(fitValue({ type: 'text', enum: ['a', 'b'] }, 'A', 'x').misfits[0].message).toBe(
      'should be one of "a", "b", not "A"',
    );
  });

  test('typed text may be JSON for a list or an object', () => {
    const typed = (field, text) => fitValue(field, text, 'x', { typed: true });
    expect(typed(listOf(INTEGER), '[1, 9007199254740993]').value).toEqual([1, '9007199254740993']);
    expect(typed(objectOf({ a: INTEGER }), '{"A":"1"}').value).toEqual({ a: 1 });
    expect(typed(listOf(TEXT), '[urgent] call me').value).toEqual(['[urgent] call me']);
    expect(typed(listOf(INTEGER), '[1,').misfits[0].message).toMatch(/not valid JSON/);
  });
});

describe('a set of fields', () => {
  const line = objectOf({ sku: required(TEXT), qty: { type: 'integer', default: 1 } });
  const fields = { Id: required(TEXT), lines: listOf(line), note: ANY };

  test('every field is there under its declared name, at any depth', () => {
    expect(fitInput(fields, { LINES: [{ SKU: 'a', other: 1 }], id: '7', more: 1 })).toEqual({
      value: { Id: '7', lines: [{ sku: 'a', qty: 1 }], note: null },
      misfits: [],
    });
  });

  test('every bad field is named by its path', () => {
    const { misfits } = fitInput(fields, { lines: [{ sku: 'a' }, { qty: 'x', more: 1 }] }, { unknown: 'refuse' });
    expect(misfits.map(({ field }) => field)).toEqual(['Id', 'lines[2].more', 'lines[2].sku', 'lines[2].qty']);
  });

  test('one field under two spellings is refused', () => {
    expect(fitInput(fields, { id: 'a', ID: 'b' }).misfits).toEqual([
      { field: 'Id', message: 'is given twice, in different letter case' },
    ]);
  });

  test('names that every JavaScript object has are ordinary', () => {
    const given = JSON.parse('{"__proto__":{"toString":"x"}}');
    expect(fitInput({ constructor: TEXT, toString: TEXT }, given).value).toEqual({ constructor: null, toString: null });
  });

  test('input that does not fit is a fault that names its owner', () => {
    expect(() => requireInput('Shop.Order', fields, {})).toThrow(
      expect.objectContaining({
        name: 'Input.Invalid',
        message: 'The input of Shop.Order does not fit. Id is required.',
      }),
    );
  });
});
