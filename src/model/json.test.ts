import fc from 'fast-check';
import { expect, test } from 'vitest';
import { byteSize, fitsIn } from './json.ts';

test('a value fits in its own size, and in no less', () => {
  const worst = fc.constantFrom('\u0001'.repeat(9), { '\u0001\u0001': '\ud800' }, -0.0000012345678901234567, [[], {}]);
  const property = fc.property(fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), worst), (value) => {
    expect([fitsIn(value, byteSize(value) - 1), fitsIn(value, byteSize(value))]).toEqual([false, true]);
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});
