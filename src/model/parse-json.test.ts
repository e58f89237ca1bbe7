import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from './parse-json.ts';

test.each([
  '9007199254740993',
  '-9007199254740993',
  '9007199254740992',
  '1000000000000000000',
  '12345678901234567.89',
  '0.12345678901234567890',
  '1e400',
  '1E-400',
])('%s, which a double cannot be trusted with, becomes text', (digits) => {
  expect(parseJson(`{"a":[${digits}]}`)).toEqual({ a: [digits] });
  expect(parseJson(digits)).toBe(digits);
});

test.each(['9007199254740991', '0.30000000000000004', '10.500000000000000000', '0.00000000000000000001', '1e100'])(
  '%s stays a number',
  (digits) => expect(parseJson(`[${digits}]`)).toEqual([Number(digits)]),
);

test('digits inside text and keys are left alone, whatever is escaped before them', () => {
  const text = String.raw`{"9007199254740993":"a \" 9007199254740993 \\","b":9007199254740993}`;
  expect(parseJson(text)).toEqual({ '9007199254740993': 'a " 9007199254740993 \\', b: '9007199254740993' });
});

test('quoting a long number never makes bad JSON good', () => {
  expect(() => parseJson('{9007199254740993: 1}')).toThrow(SyntaxError);
  expect(() => parseJson('[09007199254740993]')).toThrow(SyntaxError);
});

test('a long text full of escapes is read beside a long number', () => {
  const text = '"\n'.repeat(500_000);
  expect(parseJson(`[${JSON.stringify(text)},9007199254740993]`)).toEqual([text, '9007199254740993']);
});

test('any value keeps its meaning beside a long number', () => {
  const value = fc.jsonValue().filter((each) => !/\d{16}(?![\d.]*e)/.test(JSON.stringify(each).replace(/\.\d+/g, '')));
  const property = fc.property(value, (each) => {
    const text = JSON.stringify(each);
    expect(parseJson(`[${text},9007199254740993]`)).toEqual([JSON.parse(text), '9007199254740993']);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
