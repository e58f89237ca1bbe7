import { expect, test } from 'vitest';
import { formValues, withoutSecrets } from './form-text.ts';

test.each([
  ['{ "id": 12345678901234567890 }', { id: '12345678901234567890' }],
  ['[1, 2]', [1, 2]],
  ['[urgent] Call back', '[urgent] Call back'],
  ['007', '007'],
])('%s is sent as %j for a field of any type, and as it is for a text', (typed, sent) => {
  const fields = { loose: { type: 'any' }, note: { type: 'text' } };
  expect(formValues(fields, { loose: typed, note: typed })).toEqual({ loose: sent, note: typed });
});

test("what is typed for a secret, or inside one, stays out of the browser's storage", () => {
  const text = { type: 'text' };
  const fields = {
    city: text,
    pin: { ...text, secret: true },
    card: { type: 'object', secret: true, fields: { holder: { type: 'object', fields: { name: text } } } },
    login: { type: 'object', fields: { user: text, word: { ...text, secret: true } } },
    keys: { type: 'list', of: { ...text, secret: true } },
  };
  const typed = { city: 'Oslo', pin: '1', 'card.holder.name': '2', 'login.user': 'ada', 'login.word': '3', keys: '4' };
  expect(withoutSecrets(fields, typed)).toEqual({ city: 'Oslo', 'login.user': 'ada' });
});
