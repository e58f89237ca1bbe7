import { expect, test } from 'vitest';
import { matcher } from './wildcards.ts';

test.each([
  ['*_List_*.csv', '2019_List_1.csv', true],
  ['*.csv', 'PAY.CSV', true],
  ['/in/*.csv', 'in/a.csv', true],
  ['*.csv', 'archive/a.csv', false],
  ['**/*.csv', 'a.csv', true],
  ['**/*.csv', 'x/y/a.csv', true],
  ['*.csv', '.a.csv', false],
  ['*.{csv,txt}', 'a.txt', true],
  ['a?.csv', 'a12.csv', false],
  ['report (1)*.csv', 'report (1) new.csv', true],
  ['report (*).csv', 'report (2).csv', true],
  ['!a+b|c*', '!a+b|c.csv', true],
  ['a|b*', 'b.csv', false],
])('%s on %s gives %s', (wildcard, path, matches) => {
  expect(matcher(wildcard)(path)).toBe(matches);
});
