import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readCsv, readCsvLayout } from './reader.ts';
import { csvLines } from './writer.ts';

async function read(content, options = {}) {
  const chunks = [content].flat().map((chunk) => Buffer.from(chunk));
  const { layout, rows } = await readCsv(chunks, { file: 'in.csv', ...options });
  const found = [];
  for await (const row of rows) found.push(row);
  const objects = found.map(({ values }) => Object.fromEntries(layout.names.map((name, at) => [name, values[at]])));
  return { layout, objects, lines: found.map(({ line }) => line) };
}

const rowsOf = async (content, options = {}) => (await read(content, options)).objects;

const CLEAN = [
  { city: 'Köln', qty: '2' },
  { city: 'Oslo', qty: '1' },
];

describe.each([[[]], [['qty']]])('expecting %j, a file gives the clean rows', (expected) => {
  test.each(
    Object.entries({
      'a byte-order mark': '\uFEFFcity,qty\nKöln,2\nOslo,1\n',
      'semicolons, CRLF and empty rows': 'city;qty\r\nKöln;2\r\n\r\n;\r\n  \r\nOslo;1\r\n;\r\n',
      'Ctrl-Z at its end': 'city,qty\r\nKöln,2\r\nOslo,1\r\n\x1A',
      tabs: 'city\tqty\nKöln\t2\nOslo\t1',
      bars: 'city|qty\nKöln|2\nOslo|1',
      'mixed line ends': 'city,qty\rKöln,2\r\nOslo,1\n',
      'a sep= line': '\uFEFFsep=^\r\ncity^qty\r\nKöln^2\r\nOslo^1\r\n',
      'quotes around everything': '"city";"qty"\n"Köln";"2"\n"Oslo";"1"\n',
      'a title': 'Sales for May\n\ncity,qty\nKöln,2\nOslo,1',
      'a title right above the header': 'Sales for May\ncity,qty\nKöln,2\nOslo,1',
      'titles padded by a spreadsheet': 'Sales,\nMay 2027,\n,\ncity,qty\nKöln,2\nOslo,1',
      'a title with another delimiter in it': 'Sales, May\n\ncity;qty\nKöln;2\nOslo;1',
      'notes above the table': 'Sales,,\nMade:,today,\n,,\ncity,qty,note\nKöln,2\nOslo,1',
      'empty lines first': '\n\ncity,qty\nKöln,2\nOslo,1',
      'an empty row under the header': 'city,qty\n\nKöln,2\nOslo,1',
      'spaces around the names': ' city ,qty \nKöln,2\nOslo,1',
      'a space after each comma': 'city, qty\nKöln, "2"\nOslo, 1',
      'empty columns at both sides': ',city,qty,\n,Köln,2,\n,Oslo,1,',
      'a delimiter after each row': 'city,qty\nKöln,2,\nOslo,1,',
    }),
  )('with %s', async (form, content) => {
    const extra = form.startsWith('notes') ? { note: null } : {};
    expect(await rowsOf(content, { expected })).toEqual(CLEAN.map((row) => ({ ...row, ...extra })));
  });
});

test('values stay as typed, and what is empty or missing is null', async () => {
  expect(await rowsOf('bin,lot,size\n0042,"7e2",5" pipe\n x ,""\n"""q"" a"\n')).toEqual([
    { bin: '0042', lot: '7e2', size: '5" pipe' },
    { bin: ' x ', lot: null, size: null },
    { bin: '"q" a', lot: null, size: null },
  ]);
});

test('expected names match in any order and letter case, and keep their declared letter case', async () => {
  expect(await rowsOf('QTY,City\n2,Köln', { expected: ['city', 'qty'] })).toEqual([CLEAN[0]]);
});

test('decimal commas and commas in names do not pass for the delimiter', async () => {
  expect(await rowsOf('name;price\nLee, A;1,5\nRoy, B;2,25')).toEqual([
    { name: 'Lee, A', price: '1,5' },
    { name: 'Roy, B', price: '2,25' },
  ]);
});

test.each([
  ['vin\nA1\nB;2\nC3\nD4', {}],
  ['vin\n\nA1\nB;2\nC3\nD4', {}],
  ['All our cars\n\nvin\nA1\nB;2\nC3\nD4', {}],
  ['Cars\nvin\nA1\nB;2\nC3\nD4', { expected: ['vin'] }],
])('a single column is read from %j', async (content, options) => {
  expect((await rowsOf(content, options)).map(({ vin }) => vin)).toEqual(['A1', 'B;2', 'C3', 'D4']);
});

test('without a header, the expected names go in order and the rest are numbered', async () => {
  const rows = await rowsOf('Report\nKöln,2,x', { header: false, skip: 1, expected: ['city', 'qty'] });
  expect(rows).toEqual([{ city: 'Köln', qty: '2', column_3: 'x' }]);
});

test('a column with values and no name gets one', async () => {
  expect(await rowsOf(',a,b\n0,x,y')).toEqual([{ column_1: '0', a: 'x', b: 'y' }]);
});

test.each(['', '\n\n', 'a,b', 'a,b\n'])('%j has no rows', async (content) => {
  expect(await rowsOf(content, { expected: ['a'] })).toEqual([]);
});

test('lines are counted as an editor counts them', async () => {
  const { lines, layout } = await read('A title\r\n\r\na,b\r\n"x\r\ny",1\r\n\r\nz,2\r\n');
  expect([layout.skipLines, lines]).toEqual([3, [4, 7]]);
});

test('only a file that a strict reader gets right is plain', async () => {
  const plain = async (content, options = {}) =>
    (await readCsvLayout([Buffer.from(content)], { file: 'f', ...options })).plain;
  expect(await plain('A title\n\na;b\n1;2')).toBe(true);
  expect([await plain('a, b\n1, 2'), await plain('a,b,\n1,2,'), await plain('a,b', { escape: '\\' })]).toEqual([
    false,
    false,
    false,
  ]);
});

test('a file in windows-1252 is read when that is declared, and else names encoding', async () => {
  const bytes = Buffer.from('a\n\x80 K\xf6ln', 'latin1');
  expect(await rowsOf([bytes], { encoding: 'windows-1252' })).toEqual([{ a: '€ Köln' }]);
  await expect(rowsOf([bytes])).rejects.toThrow(/"in.csv", line 2: .*"encoding"/);
});

const many = 'x,1\n'.repeat(100_000);

test.each([
  ['a long row', 'a,b\n1,2\n1,2,3', /line 3: The row has 3 values/],
  ['a header that is too short for every row', 'a,b\nx,y,z\nu,v,w', /line 2: The row has 3 values/],
  ['a comma that pushes an empty cell out', 'a,b\nx,y\nLee, A,\n', /line 3: The row has 3 values/],
  ['an unclosed quote', 'a,b\n1,2\n"x,2\n3,4', /line 3: A quote is opened/],
  ['an unclosed quote that a later one seems to close', 'a,b\n"x,2\n3,"y"\n', /line 2: .*never closed/],
  ['an unclosed quote in the header', '"a,b\n1,2', /line 1: A quote is opened/],
  ['an unclosed quote in a large file', ['a,b\n', many, '"', ...Array(25).fill(many)], /line 100002: .*never closed/],
  ['text after a closing quote', 'a,b,c\nx, "y,z" w', /line 2: A quoted value does not end/],
  [
    'a bad byte far down',
    ['a,b\r', '\n', many, Buffer.from('x,2\nK\xf6ln,1\n', 'latin1')],
    /line 100003: .*"encoding"/,
  ],
  ['UTF-16 with no mark', [Buffer.from('a,b\n', 'utf16le')], /line 1: .*"encoding"/],
  ['two delimiters that both fit', 'a;b,c\nx;y,z', /Both "," and ";".*"delimiter"/],
  ['a name twice', 'id,ID\nx,y', /Two columns are named "ID"/],
  ['no header', '101,John\n102,Ann', /"101" looks like a value.*header: false/],
  ['a header that could be a title', 'name\nLee, Ann\nRoy, Bo', /line 1: .*title or the header.*"skip: 1"/],
  ['merged cells above the header', 'Name,,Pay,\nfirst,last,net,gross\nA,B,1,2', /line 1: .*"skip: 1"/],
  ['a late value under no name', ['a,b,\n', many, 'x,1,y'], /line 100002: Column 3 has a value/],
])('%s is a fault that names line and cause', async (_what, content, reason) => {
  await expect(rowsOf(content)).rejects.toMatchObject({
    fault: { code: 'Data.Invalid', reason: expect.stringMatching(reason) },
  });
});

test('a missing field is a fault that shows the header', async () => {
  await expect(rowsOf('city,amount\nx,1', { expected: ['city', 'qty'] })).rejects.toThrow(
    'no column "qty". It has "city", "amount"',
  );
});

test('what is written is read back, wherever chunks split its characters', async () => {
  const cell = fc
    .string({ unit: fc.constantFrom(...'a1 ,;"\n\r\té📦'), minLength: 1 })
    .filter((text) => text.trim() !== '');
  const table = fc.array(fc.tuple(cell, cell), { maxLength: 6 });
  const property = fc.asyncProperty(
    table,
    fc.constantFrom(',', ';', '\t'),
    fc.integer({ min: 1, max: 9 }),
    async (rows, delimiter, size) => {
      // The padding takes the rows past the part that is read in one piece.
      const start = Buffer.from(`a${delimiter}b\n${`${'p'.repeat(50_000)}${delimiter}p\n`.repeat(6)}`);
      const bytes = Buffer.from(csvLines(rows, { delimiter, newline: '\r\n' }).join(''));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      expect((await rowsOf([start, ...chunks], { delimiter, quote: '"' })).slice(6)).toEqual(
        rows.map(([a, b]) => ({ a, b })),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

const spectrum = process.env.STEPGATE_TEST_DATA && path.join(process.env.STEPGATE_TEST_DATA, 'csv-spectrum');

test.skipIf(!spectrum)('csv-spectrum passes (skipped without STEPGATE_TEST_DATA)', async () => {
  const names = fs.readdirSync(path.join(spectrum, 'csvs'));
  expect(names.length).toBeGreaterThan(0);
  for (const name of names) {
    const json = fs.readFileSync(path.join(spectrum, 'json', name.replace(/csv$/, 'json')), 'utf8');
    const expected = JSON.parse(json, (_key, value) => (value === '' ? null : value));
    expect(await rowsOf([fs.readFileSync(path.join(spectrum, 'csvs', name))]), name).toEqual(expected);
  }
});

describe('the rows below a table', () => {
  const TABLE = 'city,qty\nKöln,2\nOslo,1\n';

  test.each([
    ['Total,3\n,\n', /line 4.*looks like totals.*"footer"/],
    ['\nGRAND TOTAL:,"1,003.50"', /line 5.*looks like totals/],
    ['(2 rows)\n', /line 4.*looks like a note/],
    ['-----\n', /line 4.*looks like a note/],
    ['\nExported on 1 May\n', /line 5.*looks like a note/],
  ])('%j is a fault until `footer` says what it is', async (below, cause) => {
    await expect(rowsOf(TABLE + below)).rejects.toThrow(cause);
    expect(await rowsOf([TABLE, below], { footer: 1 })).toEqual(CLEAN);
    expect(await rowsOf(TABLE + below, { footer: 0 })).toHaveLength(3);
  });

  test.each(['Total,France', '???,', 'Total Energies,3\nRome,4', '\nNew York', 'Rio de Janeiro'])(
    '%j is data',
    async (below) => {
      expect((await rowsOf(`${TABLE}${below}\n`)).length).toBeGreaterThan(2);
    },
  );
});
