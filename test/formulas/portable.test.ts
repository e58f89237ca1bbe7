import { expect, test } from 'vitest';
import { ANY, INTEGER, listOf, objectOf, required, TEXT } from '#model/fields.ts';
import { compilePortable } from '#xquery/check/portable.ts';
import { evaluatePortable } from '#xquery/evaluate/portable.ts';
import { written, yamlOf } from '../support/process-formula.ts';

const manifest = { lookups: { Dirs: { IN: '/in' } }, timezone: 'UTC', org: 'acme' };
const fields = new Map(
  Object.entries({ 'input.id': required(TEXT), response: objectOf({ status: INTEGER, body: ANY }) }),
);

function compile(value, options?) {
  const { site, problems } = written(yamlOf(value));
  const compiled = compilePortable(value, site, { ...manifest, fields, syntaxes: new Map() }, options);
  expect(problems).toEqual([]);
  return JSON.parse(JSON.stringify(compiled));
}

const evaluate = (value, variables, options = {}) =>
  evaluatePortable(compile(value, options).value, variables, { manifest, ...options });

test('a plain path needs no XQuery, and keeps the type of what it names', () => {
  expect(compile('= $response.body/Data/id').value).toEqual({
    kind: 'path',
    field: 'response',
    members: ['body', 'Data', 'id'],
  });
  expect(compile({ a: ['= $response.status'], b: '= $input.ID' }).type).toEqual(
    objectOf({ a: listOf(INTEGER), b: required(TEXT) }),
  );
});

test('a path finds names in any letter case, through lists, and is null where there is nothing', async () => {
  const response = { status: 200, body: { Items: [{ id: 1 }] } };
  const paths = ['= $response.body.items.ID', '= $response.body.no.such', '= $response.body.constructor'];
  expect(await evaluate(paths, { response })).toEqual([[1], null, null]);
});

test('fields and formulas are filled into text', async () => {
  const written = "/a b/{$input.id}/{$input.id || lookup('Dirs', 'IN')}";
  expect(await evaluate(written, { 'input.id': 'x?' })).toBe('/a b/x?/x?/in');
});

test("the date is the one in the project's time zone", async () => {
  const options = { manifest: { ...manifest, timezone: 'Pacific/Auckland' }, now: Date.parse('2027-01-31T20:00:00Z') };
  expect(await evaluate('= current-date()', {}, options)).toBe('2027-02-01');
});

test('XML comes back as text, with data escaped', async () => {
  expect(await evaluate('= <a id="{$input.id}">{$input.id}</a>', { 'input.id': '<"' })).toBe(
    '<a id="&lt;&quot;">&lt;"</a>',
  );
});

test('a value is converted to what it is for, or is a fault that names it', async () => {
  const options = { as: INTEGER, label: 'count' };
  expect(await evaluate('= $input.id', { 'input.id': '12' }, options)).toBe(12);
  await expect(evaluate('= $input.id', { 'input.id': 'x' }, options)).rejects.toThrow('count should be a whole number');
});
