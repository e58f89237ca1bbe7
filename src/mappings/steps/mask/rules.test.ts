import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskers } from './rules.ts';

const mask = maskers('key one');
const formOf = (text) => text.replace(/\d/g, '9').replace(/[a-z]/g, 'a').replace(/[A-Z]/g, 'A');

test('a masked key has the form of the original', () => {
  fc.assert(
    fc.property(fc.string(), (text) => formOf(mask.key(text)) === formOf(text)),
    { seed: 1 },
  );
});

test('different keys stay different, gain no leading zero, and still fit a smallint', () => {
  const numbers = Array.from({ length: 3000 }, (_, index) => String(index < 2000 ? index : 30_000 + index));
  const masked = numbers.map(mask.key);
  expect(new Set(masked).size).toBe(numbers.length);
  expect(
    masked.filter(
      (text, index) => String(Number(text)) !== text || Number(text) < 2 ** 15 !== Number(numbers[index]) < 2 ** 15,
    ),
  ).toEqual([]);
  expect(masked.filter((text, index) => text === numbers[index]).length).toBeLessThan(15);
});

test('the rules give what earlier releases gave, so that masked copies still match', () => {
  expect([
    mask.key('AB-1042x'),
    mask.email('Ada@acme.test'),
    mask.phone('+44 20 7946 0958'),
    mask.card('4111 1111 1111 1111'),
    mask.name("Zoë O'Hara"),
    mask.date('2027-01-31 10:00:00'),
    mask.number('1234.50'),
    mask.hash('a'),
    mask.redact('Zoë 12'),
  ]).toMatchInlineSnapshot(`
    [
      "LO-0813y",
      "vnm.hfqf.sswj@example.com",
      "+44 29 5397 1413",
      "4696 4232 0982 6234",
      "Uja U'Gase",
      "2026-08-21 10:00:00",
      "1118.45",
      "cc07d665a95cba0c20070c815548f1b6",
      "XXX 00",
    ]
  `);
  expect(maskers('key two').key('AB-1042x')).not.toBe(mask.key('AB-1042x'));
});

test("a card number that passes Luhn's check still does", () => {
  const luhn = (text) =>
    [...text]
      .reverse()
      .reduce((sum, digit, at) => sum + (at % 2 ? (digit * 2) % 9 || Number(digit) : Number(digit)), 0) % 10;
  for (const card of ['4111111111111111', '378282246310005', '5555555555554444'])
    expect([luhn(mask.card(card)), mask.card(card) === card]).toEqual([0, false]);
});
