import { expect, test } from 'vitest';
import { merge } from './merge.ts';

test.each(['\n', '\r\n', '\r'])('changes are merged only if they touch other lines, which end in %j', (ending) => {
  const base = ['a', 'b', 'c', 'd', ''].join(ending);
  const mine = base.replace('a', 'A');
  expect(merge(base, mine, base.replace('d', 'D'))).toBe(mine.replace('d', 'D'));
  expect(merge(base, mine, base.replace('a', 'Z'))).toBe(false);
});
