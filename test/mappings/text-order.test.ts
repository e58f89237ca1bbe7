import { expect, test } from 'vitest';
import { mapped, READ, readAs, refused } from '../support/mapping.ts';

const STOCK = 'qty,stock\n10,9\n9,10\n';
const REJECTS = 'rejects: { connection: Files, path: rejects.csv, max: 100% }';

test.each([
  ['filter: qty > stock'],
  ["filter: qty <= '9'"],
  ['filter: LTRIM(RTRIM(qty)) >= stock'],
  ['derive: { more: "IFERROR(qty > stock, FALSE)" }'],
  ['derive: { most: "GREATEST(qty, stock)" }'],
  ['derive: { least: "LEAST(qty, stock)" }'],
  ['aggregate: { fields: { most: MAX(qty) } }'],
  ['aggregate: { fields: { least: "MIN(qty, TRUE)" } }'],
  ['sort: [qty desc]'],
  ['rank: { order: [qty] }'],
  ['derive: { qty: "IIF(ISNULL(qty), 0, qty)" }', 'sort: [qty]'],
  ['normalize: { fields: { qty: [qty, stock] } }', 'sort: [qty]'],
  ['lookup: { connection: Files, path: in.csv, on: { "qty <": stock }, onMultiple: first }'],
])('%s is refused where text and numbers have another order', async (...steps) => {
  for (const settings of ['', REJECTS])
    expect(await refused([READ, ...steps], STOCK, settings)).toMatch(/qty has no declared type.*under "fields"/);
});

test('a watermark of text does not stop at 9', async () => {
  const steps = [READ, 'derive: { mark: "SETMAXVARIABLE($$Since, qty)" }'];
  expect(await refused(steps, STOCK, "state: { Since: { type: text, default: '0' } }")).toMatch(/qty has no declared/);
});

test.each([
  ['01/02/2027', '15/01/2026'],
  ['12/31/2026', '01/13/2027'],
  ['1-Feb-2027', '1-Jan-2027'],
  ['"1,200.50"', '900'],
  ['"10,5"', '"9,5"'],
  ['-1', '-2'],
  ['9:30', '10:00'],
])('%s and %s are not sorted as text', async (a, b) => {
  expect(await refused([READ, 'sort: [v]'], `id,v\n1,${a}\n2,n/a\n3,${b}\n`)).toMatch(/v has no declared type/);
});

test('parts of JSON are not compared as text', async () => {
  const steps = ['read: { connection: Files, path: in.json }', 'filter: item.qty > item.stock'];
  const reason = await refused(steps, { 'in.json': '[{"item":{"qty":10,"stock":9}}]' });
  expect(reason).toMatch(/no declared type.*TO_DECIMAL/);
});

test('text whose order is the same either way needs no declaration', async () => {
  const rows = 'id,name,day\n010,Cy,2027-01-09\n009,Bo,2027-01-10\n';
  const steps = [READ, "filter: day > '2027-01-01' AND name < 'D'", 'sort: [id, day]'];
  expect(await mapped(steps, rows)).toEqual(['id,name,day', '009,Bo,2027-01-10', '010,Cy,2027-01-09']);
});

test('values that never meet are not compared', async () => {
  const rows = 'g,qty\nb,10\na,9\n';
  expect(await mapped([READ, 'sort: [g, qty]'], rows)).toEqual(['g,qty', 'a,9', 'b,10']);
  expect(await mapped([READ, 'aggregate: { by: [g], fields: { m: MAX(qty) } }'], rows)).toEqual(['g,m', 'a,9', 'b,10']);
});

test('a declaration settles the order', async () => {
  const sortedAs = (type) => mapped([readAs(`fields: { qty: ${type} }`), 'sort: [qty]'], STOCK);
  expect(await sortedAs('text')).toEqual(['qty,stock', '10,9', '9,10']);
  expect(await sortedAs('integer')).toEqual(['qty,stock', '9,10', '10,9']);
});
