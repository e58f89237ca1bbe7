import { expect, test } from 'vitest';
import { withLongNumbersQuoted } from './long-numbers.ts';

test('only numbers that a double would change get quotes, wherever the pieces end', async () => {
  const json = (mark) =>
    String.raw`{"a\"":"x\\","t":"1.23456789012345678901","n":[${mark}-1234567890123456789.10${mark},9007199254740993,0.1,true]}`;
  for (let size = 1; size < 40; size++) {
    let text = '';
    for await (const piece of withLongNumbersQuoted(json('').match(new RegExp(`.{1,${size}}`, 'g')), 'f'))
      text += piece;
    expect(text).toBe(json('"'));
  }
});
