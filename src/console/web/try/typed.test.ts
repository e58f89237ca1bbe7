import { expect, test } from 'vitest';
import { valuesOf } from './typed.ts';

test.each([
  ['{ "id": 12345678901234567890 }', { id: '12345678901234567890' }],
  ['[1, 2]', [1, 2]],
  ['[urgent] Call back', '[urgent] Call back'],
  ['007', '007'],
])('%s is sent as %j for a field of any type, and as it is for a text', (typed, sent) => {
  const fields = { loose: { type: 'any' }, note: { type: 'text' } };
  expect(valuesOf(fields, { loose: typed, note: typed })).toEqual({ loose: sent, note: typed });
});
