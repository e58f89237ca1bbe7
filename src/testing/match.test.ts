import { expect, test } from 'vitest';
import { differences, differencesInAnyOrder, matchesExpected } from './match.ts';

test.each([
  [101, '101', true],
  ['10.50', 10.5, true],
  ['01234', 1234, false],
  ['5', 5, false],
  [null, '', false],
  [null, 'null', false],
  [{ a: 1 }, { A: 1, b: 2 }, true],
  [{}, null, false],
  [[1], [1, 2], false],
  [{ $contains: 'b' }, 'abc', true],
  [{ $contains: { id: 2 } }, [{ id: 1 }, { id: 2 }], true],
  [{ $contains: 'null' }, null, false],
  [{ $matches: '^\\d+$' }, '12a', false],
])('%j against %j is %s', (expected, actual, result) => {
  expect(matchesExpected(expected, actual)).toBe(result);
});

test('a difference is told at its own place', () => {
  expect(differences({ a: [{ b: 1 }] }, { a: [{ b: 2 }] })).toEqual([{ path: ['a', 0, 'b'], expected: 1, actual: 2 }]);
});

test('a loose expectation leaves a strict one its item', () => {
  expect(differencesInAnyOrder([{}, { id: 1 }], [{ id: 1 }, { id: 2 }])).toEqual([]);
});

test('one item cannot meet two expectations', () => {
  expect(differencesInAnyOrder([{ id: 1 }, { id: 1 }], [{ id: 2 }, { id: 1 }])).toHaveLength(1);
});
