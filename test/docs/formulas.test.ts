import { expect, test } from 'vitest';
import { ANY, INTEGER, listOf, objectOf, TEXT } from '#model/fields.ts';
import { SIGNATURES } from '#xquery/syntax/functions.ts';
import { readPage } from '../support/manual.ts';
import { formulas, lint } from '../support/process-formula.ts';

const page = ['docs/guides/formulas.md', 'docs/reference/process-functions.md'].map(readPage).join('\n');
const input = JSON.parse(/```json\n(.*?)```/s.exec(page)[1]);
const examples = [...page.matchAll(/^\| Formula +\| Result +\|\n.*\n((?:\|.*\n)+)/gm)]
  .flatMap(([, rows]) => rows.trim().split('\n'))
  .map((row) =>
    /^\| `(.*)` +\| `?(.*?)`? +\|$/
      .exec(row)
      .slice(1)
      .map((cell) => cell.replaceAll('\\|', '|')),
  );

const run = { id: 'r1', name: 'Invoice', user: 'raj', method: 'POST' };
const prefixed = (prefix, fields) =>
  Object.fromEntries(Object.entries(fields).map(([name, each]) => [`${prefix}.${name}`, each]));
const values = { ...prefixed('input', input), ...prefixed('run', run) };
const Lines = listOf(objectOf({ sku: TEXT, qty: INTEGER, price: { type: 'number' } }));
const { compile, inFunction } = formulas(
  {
    ...prefixed('input', { Name: TEXT, Day: { type: 'date' }, Lines, Extra: ANY }),
    ...prefixed('run', { id: TEXT, name: TEXT, user: TEXT, method: TEXT }),
    'temp.unset': TEXT,
  },
  { timezone: 'Europe/Berlin', lookups: { Dirs: { IN: '/data/in' }, Lands: { Code: ['NO'], Name: ['Norway'] } } },
);

test.each(examples)('%s gives %s', async (formula, gives) => {
  const compiled = compile(`= ${formula}`);
  const results = [await compiled.run(values), await inFunction(formula, values)];
  expect(lint(compiled.expression)).toEqual([]);
  if (gives === 'varies') expect(new Set([...results, await compiled.run(values)]).size).toBe(3);
  else expect(results).toEqual([JSON.parse(gives), JSON.parse(gives)]);
});

test('every function has an example', () => {
  const called = new Set(examples.flatMap(([formula]) => formula.match(/[\w:-]+(?=\()/g) ?? []));
  const operators = /^([^a-z]+|div|idiv|mod|and|or|to|eq|ne|lt|le|gt|ge)$/;
  expect(Object.keys(SIGNATURES).filter((name) => !called.has(name) && !operators.test(name))).toEqual([]);
});
