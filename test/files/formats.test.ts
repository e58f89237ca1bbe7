// What holds for every format in the table, so that a new one is tested by being added.
import { describe, expect, test } from 'vitest';
import { FILE_FORMATS } from '#formats/table.ts';
import { buildText } from '../support/compile.ts';
import { FILES, mapped, mappingOf, refused, taskProject, WRITE } from '../support/mapping.ts';

const read = (keys) => `read: { connection: Files, ${keys} }`;
const write = (keys) => `write: { connection: Files, ${keys} }`;
const flow = (name, step) => `kind: taskflow\nname: ${name}\noutput: { all: any }\nsteps:\n  - ${step}\n`;
const loop = (keys) =>
  flow('Loop', `{ forEach: { connection: Files, ${keys} }, collect: = $temp.item, into: output.all }`);

const CSV = 'city,qty,day\nKöln,2,2027-01-31\n"Lee, A",,2027-02-01\n';
const ROWS = [
  { city: 'Köln', qty: 2, day: '2027-01-31' },
  { city: 'Lee, A', qty: null, day: '2027-02-01' },
];
const TYPES = 'fields: { city: text, qty: integer, day: date }';
const SIZED = 'fields: { city: { width: 8 }, qty: { type: integer, width: 3 }, day: { type: date, width: 10 } }';
const WIDTHS = 'fields: { city: { width: 8 }, qty: { width: 3 }, day: { width: 10 } }';

describe.each(FILE_FORMATS)(
  '$name',
  ({ name, extensions: [extension], needsWidths, appendable, mappingsOnly = [] }) => {
    const file = extension ? `path: made.${extension}` : `path: made.dat, format: ${name}`;
    const source = `${file}, ${needsWidths ? SIZED : TYPES}`;
    const making = (more = '') =>
      mappingOf([read(`path: in.csv, ${TYPES}`), write(`${file}, ${needsWidths ? `${WIDTHS},` : ''} ${more}`)]);
    const back = mappingOf([read(source), WRITE]).replace('name: m', 'name: Back');

    test('is read back as a mapping wrote it, by a mapping and by a loop, or `check` refuses the loop', async () => {
      const loops = !mappingsOnly.includes('read');
      const project = await taskProject([making(), back, ...(loops ? [loop(source)] : [])].join('---\n'), {
        'in.csv': CSV,
      });
      await project.succeed();
      await project.succeed('Back');
      expect(project.text()).toBe(CSV);
      if (loops) expect((await project.succeed('Loop')).all).toEqual(ROWS);
      else expect(() => buildText(FILES + loop(source))).toThrow('unsupported-format');
    });

    test('is appended to, or `check` refuses that', async () => {
      const appending = making('ifExists: append');
      if (!appendable) return expect(() => buildText(FILES + appending)).toThrow('cannot-append');
      const project = await taskProject(`${appending}---\n${back}`, { 'in.csv': CSV });
      for (const task of ['m', 'm', 'Back']) await project.succeed(task);
      expect(project.text()).toBe(CSV + CSV.replace(/.*\n/, ''));
    });

    test.runIf(extension)('is written by a process, or `check` refuses that', async () => {
      const writing = flow('Write', `{ call: Files.write, with: { ${file}, content: ${JSON.stringify(ROWS)} } }`);
      if (mappingsOnly.includes('write')) return expect(() => buildText(FILES + writing)).toThrow('unsupported-format');
      const project = await taskProject(`${writing}---\n${back}`);
      for (const task of ['Write', 'Back']) await project.succeed(task);
      expect(project.text()).toBe(CSV);
    });
  },
);

test.each(['fields: { a: "decimal(2,3)" }', 'fields: { a: int }', 'encoding: ansi', `delimiter: '"'`, 'format: fixed'])(
  '`check` refuses %s in a mapping and in a loop',
  (keys) => {
    for (const definitions of [mappingOf([read(`path: in.csv, ${keys}`), WRITE]), loop(`path: in.csv, ${keys}`)])
      expect(() => buildText(FILES + definitions)).toThrow(/invalid-value|missing-widths/);
  },
);

test.each(['csv', 'jsonl'])('NaN and the infinities are read back from %s as doubles', async (extension) => {
  const doubles = (path) => read(`path: ${path}, fields: { x: double }`);
  const second = mappingOf([doubles(`made.${extension}`), WRITE]).replace('name: m', 'name: Back');
  const project = await taskProject(
    `${mappingOf([doubles('in.csv'), write(`path: made.${extension}`)])}---\n${second}`,
    {
      'in.csv': 'x\nNaN\n-Infinity\ninf\n1.5\n',
    },
  );
  for (const task of ['m', 'Back']) await project.succeed(task);
  expect(project.lines().map((line) => line.toLowerCase().replace('infinity', 'inf'))).toEqual([
    'x',
    'nan',
    '-inf',
    'inf',
    '1.5',
  ]);
});

describe('JSON in a mapping', () => {
  test('keeps every digit, and the order of keys that are numbers', async () => {
    const json = '[{"id":9007199254740993,\n"2027":-1234567890123456789.10,"t":"1.23456789012345678901"}]';
    expect(await mapped([read('path: in.json')], { 'in.json': json })).toEqual([
      'id,2027,t',
      '9007199254740993,-1234567890123456789.10,1.23456789012345678901',
    ]);
  });

  test('has its syntax errors named by line', async () => {
    expect(await refused([read('path: in.json')], { 'in.json': '[\n{"a":1},\n{\'a\':2}]' })).toMatch(
      /"in.json", line 3: This is not valid JSON: Expected property name/,
    );
  });
});

test('`write` in a process says how many cells it has escaped', async () => {
  const step = `{ call: Files.write, with: { path: out.csv, content: [{ a: "@x", b: "- note" }] }, into: output.all }`;
  const project = await taskProject(flow('Write', step));
  expect((await project.succeed('Write')).all).toEqual({ path: 'out.csv', escapedFormulas: 1 });
  expect(project.text()).toBe("a,b\n'@x,- note\n");
});
