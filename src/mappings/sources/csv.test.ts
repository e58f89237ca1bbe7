import fs from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readCsv } from '#formats/csv/reader.ts';
import { seeds } from '#test/checks/random.ts';
import { Duck } from '../engine/duck.ts';
import { Origins } from '../engine/origins.ts';
import { readCsvFile } from './csv.ts';

const title = fc.constantFrom(
  'Sales for May',
  '"Sales, May"',
  '"two\nlines"',
  '5" pipes sold',
  '"never closed',
  '',
  ',',
);
const cell = fc.oneof(
  fc.constantFrom(
    'x',
    '',
    ' ',
    '""',
    '"a,b"',
    '"l\r\nm"',
    '5"',
    '#c',
    ' "a,b"',
    '"q" ',
    '" "',
    'a',
    'B',
    'Total',
    '7',
    "'s'",
  ),
  fc.string({ unit: fc.constantFrom(...'x"" ,\n\\é'), maxLength: 5 }),
);
const row = fc.oneof(
  { weight: 6, arbitrary: fc.tuple(cell, cell) },
  { weight: 1, arbitrary: fc.array(cell, { maxLength: 3 }) },
  {
    weight: 1,
    arbitrary: fc.constantFrom(['a', 'b'], ['\uFEFFA', '"b"'], ['Subtotal', '7'], ['"x', 'y'], ['x', 'y"']),
  },
);
const file = fc.record({
  titles: fc.oneof(fc.constant([]), fc.array(title, { maxLength: 2 })),
  columns: fc.constantFrom(2, 2, 2, 1),
  rows: fc.array(row, { minLength: 1, maxLength: 3 }),
  delimiter: fc.constantFrom(',', ',', '\t'),
  newline: fc.constantFrom('\n', '\r\n', '\r'),
  skips: fc.boolean(),
  keys: fc.constantFrom(
    {},
    {},
    {},
    { quote: '' },
    { quote: "'" },
    { header: false },
    { subtotals: 'skip', repeatedHeaders: 'skip' },
  ),
});

test('a mapping gets the rows that a loop gets, or the same fault, whichever of its readers takes the file', async () => {
  const { signal } = new AbortController();
  const duck = await Duck.open({ timezone: 'UTC', signal, memoryMegabytes: 120 });
  onTestFinished(() => duck.close());

  async function inMapping(text, keys) {
    const disk = duck.file();
    fs.writeFileSync(disk, text);
    const work = { duck, signal, origins: new Origins(), step: 'read' };
    const { sql, fields } = await readCsvFile(work, {}, { file: 'in.csv', fields: [], ...keys }, disk);
    // As JSON, since DuckDB's client drops a byte order mark from the start of a text.
    const rows = await duck.query(`SELECT json_array(${fields.map((field) => field.sql)}) FROM (${sql})`);
    return rows.map(([json]) => JSON.parse(json));
  }
  async function inLoop(text, keys) {
    const found = [];
    for await (const { values } of (await readCsv([Buffer.from(text)], { file: 'in.csv', ...keys })).rows)
      found.push(values);
    return found;
  }

  const property = fc.asyncProperty(file, async ({ titles, columns, rows, delimiter, newline, skips, keys: given }) => {
    const table = [['a', 'b'], ...rows].map((cells) => (columns === 1 ? cells.slice(0, 1) : cells).join(delimiter));
    const text = [...titles, ...table].join(newline);
    const keys = { ...given, ...(skips && { skip: titles.flatMap((each) => each.split('\n')).length }) };
    const [got, wanted] = await Promise.all(
      [inMapping, inLoop].map((read) => read(text, keys).catch(({ message }) => message)),
    );
    expect(got, JSON.stringify([text, keys])).toEqual(wanted);
  });
  for (const seed of seeds(1)) await fc.assert(property, { seed, numRuns: 300 });
});
