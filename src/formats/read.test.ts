import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DATE, INTEGER, NUMBER } from '#model/column-types.ts';
import { jsonRows, readContent } from './read.ts';

async function read(file, chunks, keys = {}) {
  const options = { file, fields: [], ...keys };
  const bytes = [chunks].flat().map((chunk) => Buffer.from(chunk));
  const rows = [];
  for await (const row of jsonRows(await readContent(bytes, options), options)) rows.push(row);
  return rows;
}

test('any JSON list gives its items, however it is laid out and cut into chunks', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.jsonValue()),
    fc.nat(2),
    fc.integer({ min: 1, max: 20 }),
    async (items, indent, size) => {
      const cut = (text) => text.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [];
      const expected = await read(
        'a.jsonl',
        items.map((item) => `${JSON.stringify(item)}\r\n`),
      );
      expect(expected).toHaveLength(items.length);
      expect(await read('a.json', cut(JSON.stringify(items, null, indent)))).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each([
  ['a.json', '\uFEFF [{"id":9007199254740993,"t":"a\\"],"}]\n', [{ id: '9007199254740993', t: 'a"],' }]],
  ['a.json', '{\n "a": [1, 2]\n}', [{ a: [1, 2] }]],
  ['a.json', '{"a":1}\n{"a":2}', [{ a: 1 }, { a: 2 }]],
  ['a.ndjson', '[1]\n\n[2]\n', [[1], [2]]],
  ['a.json', '[]', []],
  ['a.json', '{"a":1}{"a":2} {"a":3}', [{ a: 1 }, { a: 2 }, { a: 3 }]],
  ['a.json', '[{"a":NaN,"b":-Infinity,"c":"NaN,]",},]', [{ a: 'NaN', b: '-Infinity', c: 'NaN,]' }]],
  ['a.csv', '<DATE>\t<OPEN>\nx\t1\n', [{ '<DATE>': 'x', '<OPEN>': '1' }]],
])('%s holding %j gives its rows', async (file, content, rows) => {
  expect(await read(file, content)).toEqual(rows);
});

test.each([
  ['a.json', '[\n{"a":1},\n{"a":2}', /never closed/],
  ['a.json', '[\n{"a":1},\n{a:2}]', /line 3: This is not valid JSON/],
  ['a.json', '[1]\n[2]', /line 2: .*format: jsonl/],
  ['a.jsonl', '{"a":1}\r\n\r\n{"a":"x}\r\n{"a":3}', /line 3: This is not valid JSON/],
  [
    'a.json',
    '[\n{"a":1,\n"b":2\n"c":3}]',
    /line 4: This is not valid JSON: Expected ',' or '}' after property value\.$/,
  ],
  ['a.json', '[\n{"a":1},\n{"a":"x', /line 3: .*cut short/],
  ['a.json', '[{"a":1},', /cut short/],
  ['a.jsonl', '{"a":1}\n{"a":', /line 2: .*cut short/],
  ['a.jsonl', '[\n{"a":1}\n]', /line 1: .*"format: json"/],
  ['a.dat', '<Orders>\n  <Order>1</Order>\n</Orders>', /It is XML/],
  ['a.dat', '<Orders day="1">', /It is XML/],
  ['a.dat', Buffer.from('\uFEFF<?xml version="1.0"?>', 'utf16le'), /It is XML/],
  ['a.dat', 'PAR1\x15\x04', /"format: parquet"/],
  ['a.parquet', 'PAR1', /Only a mapping reads/],
])('%s holding %j is a fault', async (file, content, reason) => {
  await expect(read(file, content)).rejects.toThrow(reason);
});

const fields = Object.entries({ qty: INTEGER, price: NUMBER, day: DATE }).map(([name, type]) => ({
  name,
  column: name,
  type,
}));

test('declared fields are converted in CSV and JSON alike, and the rest stay', async () => {
  const options = { fields, decimalSeparator: ',', dateFormat: 'DD/MM/YYYY' };
  const rows = [{ qty: 7, price: 1.5, day: '2027-02-01', bin: '0042' }];
  expect(await read('a.csv', 'QTY;price;day;bin\n007;1,5;01/02/2027;0042', options)).toEqual(rows);
  expect(await read('a.json', '[{"QTY":"007","price":1.5,"day":"01/02/2027","bin":"0042"}]', options)).toEqual(rows);
});

test('a value that does not fit names file, line, field and value', async () => {
  await expect(read('a.csv', 'qty,price,day\n1\n\nmany', { fields })).rejects.toThrow(
    '"a.csv", line 4: qty: "many" is not an integer.',
  );
});

test('a file of fixed width that ends within a text is a fault if its other lines are full', async () => {
  const keys = { format: 'fixed', fields: [{ name: 'iban', column: 'iban', width: 4 }] };
  await expect(read('a.dat', 'DE12\nFR3', keys)).rejects.toThrow(/line 2: The file ends after 3 .*"shortLines: true"/);
  expect(await read('a.dat', 'DE12\nFR3', { ...keys, shortLines: true })).toHaveLength(2);
  for (const whole of ['DE12\nFR3\n', 'DE1\nFR3', 'DE12\nFR34'])
    expect(await read('a.dat', whole, keys)).toHaveLength(2);
});

test('a record may lack its declared fields, but not because it is a wrapper around the rows', async () => {
  expect(await read('a.json', '{"tags":[{"a":1}]}', { fields })).toMatchObject([{ qty: null }]);
  await expect(read('a.json', '{"count":1,"data":[{"QTY":1}]}', { fields })).rejects.toThrow(
    'The rows are inside "data"',
  );
});
