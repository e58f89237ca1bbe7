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
  ['filter: UPPER(qty) > LOWER(stock)'],
  ['aggregate: { fields: { most: "MAX(SUBSTR(qty, 1, 2))" } }'],
  [`filter: "REPLACECHR(0, qty, '$', NULL) > '9'"`],
  [`filter: "REG_EXTRACT(qty, '([0-9]+)') > '9'"`],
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
  ['1:30 PM', '9:00 AM'],
  ['50.00-', '20.00'],
  ['(5)', '(7)'],
  ['$9', '$10'],
  ["1'200", '900'],
  ['31-JAN-27', '01-FEB-27'],
  ['2027-1-9', '2027-1-10'],
  ['2027-01-09T08:00:00', '2027-01-09 12:00:00'],
  ['2026-10-25T01:50:00+01:00', '2026-10-25T01:10:00Z'],
])('%s and %s are not sorted as text', async (a, b) => {
  expect(await refused([READ, 'sort: [v]'], `id,v\n1,${a}\n2,n/a\n3,${b}\n`)).toMatch(/v has no declared type/);
});

test.each([
  ['dateFormat: DDMMYYYY', '31012027', '01022027'],
  ['dateFormat: YYYY-DD-MM', '2027-02-01', '2027-01-02'],
  ['decimalSeparator: ","', '1.200', '2'],
  ['currency: EUR', 'EUR 9', 'EUR 10'],
])('under %s, %s and %s are not ordered as text', async (keys, a, b) => {
  const rows = `v,w\n${a},${b}\n${b},${a}\n`;
  for (const step of ['sort: [v]', 'filter: v > w', 'aggregate: { fields: { m: MAX(v) } }'])
    expect(await refused([readAs(keys), step], rows)).toMatch(/v has no declared type/);
});

test.each([
  ['dateFormat: DD/MM/YYYY', '01/02/2027', '02/02/2027', '03/02/2027'],
  ['dateFormat: MM/DD/YYYY', '01/03/2027', '02/01/2027', '02/02/2027'],
  ['only: false', '1.250', '2', '3.125'],
  ['only: false', '2027', '2027-01-31', '2028'],
  ['only: false', '2026-03-29 01:30:00', '2026-03-29 02:10:00', 'INV-10', 'INV-9'],
])('under %s, %s and what follows it have one order', async (keys, ...values) => {
  const rows = ['v', ...values.toReversed()].join('\n');
  expect(await mapped([readAs(keys), 'sort: [v]'], rows)).toEqual(['v', ...values]);
});

test("text that is cut, chosen or joined with numbers keeps its source's decimal comma", async () => {
  const formulas = {
    cut: 'SUBSTR(v, 1, 5) * 1',
    number: 'IIF(id = 1, v, 1.234) * 1',
    literal: "IIF(id = 1, v, '0') * 1",
  };
  const steps = [readAs('decimalSeparator: ","'), `derive: ${JSON.stringify(formulas)}`];
  expect(await mapped(steps, 'id,v\n1,"1.234,5"\n2,7\n')).toEqual([
    'id,v,cut,number,literal',
    '1,"1.234,5",1234,1234.5,1234.5',
    '2,7,7,1.234,0',
  ]);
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
  const asText = await mapped([READ, 'filter: TO_CHAR(qty) > TO_CHAR(stock)'], STOCK);
  expect(asText).toEqual(['qty,stock', '9,10']);
  expect(await sortedAs('integer')).toEqual(['qty,stock', '9,10', '10,9']);
});
