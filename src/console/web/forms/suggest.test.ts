import { expect, test } from 'vitest';
import { suggest } from './suggest.ts';

const words = (...texts) => texts.map((text) => ({ text }));

/** What the box would hold after each word that is offered. `|` is the caret. */
function offered(keys, path, typed, isKey = false) {
  const text = typed.replace('|', '');
  const known = {
    keys,
    language: {
      processFunctions: words('upper-case(', 'concat('),
      mappingFunctions: words('UPPER('),
      faults: ['Timeout'],
    },
    vocabulary: { call: [{ text: 'Files.write', takes: words('path', 'content') }] },
    fieldsAt: () => (keys.kind === 'mapping' ? words('Unit price', 'upc') : words('input.name', 'temp.name')),
  };
  const found = suggest({ path, isKey, text, caret: typed.indexOf('|') }, known);
  return found.words.map((word) => text.slice(0, found.start) + word.text + text.slice(found.end));
}

const PROCESS = { kind: 'process', steps: [{ call: 'Files.write', with: { path: '' } }] };
const VALUE = ['steps', 0, 'with', 'path'];

test('a field brings the mark that makes it one: none in a formula, = alone, and braces in text', () => {
  expect(offered(PROCESS, VALUE, '= concat($in|, 1)')).toEqual(['= concat($input.name, 1)']);
  expect(offered(PROCESS, VALUE, '$te|')).toEqual(['= $temp.name']);
  expect(offered(PROCESS, VALUE, 'Dear $in|,')).toEqual(['Dear {$input.name},']);
});

test('functions are offered in a formula, but not in its strings or in text', () => {
  expect(offered(PROCESS, VALUE, '= up|')).toEqual(['= upper-case(']);
  expect([...offered(PROCESS, VALUE, "= 'up|"), ...offered(PROCESS, VALUE, 'up|')]).toEqual([]);
});

test('names are offered where a name belongs, and only keys that are not there yet', () => {
  expect(offered(PROCESS, ['steps', 0, 'call'], 'wri|')).toEqual(['Files.write']);
  expect(offered(PROCESS, ['steps', 0, 'into'], '|')).toEqual(['temp.name']);
  expect(offered(PROCESS, ['steps', 0, 'with', ''], '|', true)).toEqual(['content']);
});

test("a mapping's formulas are offered its columns, functions and parameters", () => {
  const mapping = { kind: 'mapping', parameters: { Since: 'date' } };
  expect(offered(mapping, ['steps', 1, 'filter'], 'u|')).toEqual(['upc', 'UPPER(', '"Unit price"']);
  expect(offered(mapping, ['steps', 1, 'filter'], 'day > $$s|')).toEqual(['day > $$Since']);
});
