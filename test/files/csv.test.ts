import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readCsv } from '#formats/csv/reader.ts';
import { csvLines } from '#formats/csv/writer.ts';
import { describeReport } from '#mappings/task/report/report.ts';
import { seeds } from '../checks/random.ts';
import { mapped, mappingOf, READ, readAs, refused, taskProject, WRITE } from '../support/mapping.ts';

const write = (keys) => `write: { connection: Files, ${keys} }`;
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

/** A loop that appends each row of in.csv to `path`. */
const loopOf = (keys, path = 'loop.csv', more = '') => `
kind: taskflow
name: Loop
steps:
  - forEach: { connection: Files, path: in.csv, ${keys} }
    steps: [{ call: Files.write, with: { path: ${path}, content: [= $temp.item], ifExists: append, ${more} } }]
`;

const DAYS = 'dateFormat: DD/MM/YYYY, fields: { day: date }';
const JOINED = 'id,who\n1,a\n\uFEFF"ID",Who\n2,b\n';
const GROUPS = 'city,shop,qty\nOslo,A,1\nOslo Total,,1\nRome,B,2\n';

describe('a mapping and a loop read a file alike', () => {
  test.each([
    ['other separators in a date', DAYS, 'id,day\n1,31-01-2027\n', 'id,day\n1,2027-01-31\n'],
    ['a space before a quote', '', 'id,who\n1, "Lee, A"\n2,"Roy" \n', 'id,who\n1,"Lee, A"\n2,Roy\n'],
    ['names that are numbers', '', 'id,2027,note,2026\n1,5,x,4\n', 'id,2027,note,2026\n1,5,x,4\n'],
    [
      'amounts of a ledger',
      'currency: $, fields: { n: number }',
      'n\n5.5-\n($7)\n"1,200.25"\n',
      'n\n-5.5\n-7\n1200.25\n',
    ],
    ['quotes that are text', 'quote: none', 'a\tb\n"Tides" 2\t"\n', 'a,b\n"""Tides"" 2",""""\n'],
    ['single quotes', `quote: "'"`, `a,b\n'x,y','it''s "so"'\n`, `a,b\n"x,y","it's ""so"""\n`],
    [
      'an escape character',
      `escape: '\\'`,
      'a,b\n"5\\" pipe",x\\,y\\\\\nC:\\dir,\\\nz\n',
      'a,b\n"5"" pipe","x,y\\"\nC:\\dir,"\nz"\n',
    ],
    ['one column with empty values', '', 'Order No\n""\nA1\n\n""\n', 'Order No\n""\nA1\n""\n'],
    ['the same with no header', 'header: false, fields: { a: text }', '""\nA1\n', 'a\n""\nA1\n'],
    ['a header that is skipped', 'repeatedHeaders: skip', JOINED, 'id,who\n1,a\n2,b\n'],
    ['a header that is kept', 'repeatedHeaders: keep', 'a,b\na,b\n', 'a,b\na,b\n'],
    ['subtotals that are skipped', 'subtotals: skip', `${GROUPS}Total,,3\n`, 'city,shop,qty\nOslo,A,1\nRome,B,2\n'],
    ['a short last row that has its line end', '', 'a,b\n1,2\n3\r\n', 'a,b\n1,2\n3,\n'],
    ['short rows throughout', '', 'a,b\n1\n2,3\n4', 'a,b\n1,\n2,3\n4,\n'],
    ['a short last row that is declared', 'shortLines: true', 'a,b\n1,2\n3', 'a,b\n1,2\n3,\n'],
    ['numbers as the names of columns', 'header: false, fields: { id: text, "2027": text }', 'x,1\n', 'id,2027\nx,1\n'],
    ['subtotals that are kept', 'subtotals: keep', GROUPS, GROUPS],
    ["Excel's Unicode text", '', utf16('city\tqty\r\nKöln €\t2\r\n'), 'city,qty\nKöln €,2\n'],
    ['UTF-16 the other way round', '', utf16('city\nKöln\n').swap16(), 'city\nKöln\n'],
    ['a mark that overrules the encoding', 'encoding: windows-1252', '\uFEFFcity\nKöln\n', 'city\nKöln\n'],
  ])('with %s', async (_, keys, content, expected) => {
    const project = await taskProject(`${mappingOf([readAs(keys), WRITE])}---${loopOf(keys)}`, { 'in.csv': content });
    await project.succeed();
    await project.succeed('Loop');
    expect([project.text(), project.text('loop.csv')]).toEqual([expected, expected]);
  });

  test.each([
    ['a rounded id', 'fields: { id: integer }', 'id\n1.23457E+11\n', /line 2: id: "1.23457E\+11" has lost digits/],
    ['2 as a boolean', 'fields: { ok: boolean }', 'ok\ny\n2\n', /line 3: ok: "2" is not true or false\./],
    ['a value that begins with a quote', '', 'a\tb\n"Tides" 2\t1\n', /line 2: .*"quote: none"/],
    [
      'quotes that would swallow a row',
      '',
      'a\tb\nx\t1\n"Heroes\t2\n12"\t3\n',
      /line 3: Quotes join 2 lines.*"quote: none"/,
    ],
    ['two quoted pieces', '', 'a,b\n1,"x" "y"\n', /line 2: A quoted value does not end/],
    ['a repeated header', '', JOINED, /line 3: The row repeats the header.*"repeatedHeaders: skip"/],
    ['a repeated header at the end', '', 'id,who\n1,a\nid,who\n', /line 3: The row repeats the header/],
    [
      'a file that ends within a row',
      '',
      'a,b,c\n1,2,3\n4,5',
      /line 3: The file ends after 2 of the row's 3 values.*"shortLines: true"/,
    ],
    ['a subtotal', '', GROUPS, /line 3: The row looks like a subtotal.*"subtotals: skip"/],
  ])('and refuse %s', async (_, keys, content, reason) => {
    const project = await taskProject(`${mappingOf([readAs(keys), WRITE])}---${loopOf(keys)}`, { 'in.csv': content });
    expect(await project.fail()).toMatch(reason);
    expect((await project.run('Loop')).fault.reason).toMatch(reason);
    expect(project.files()).toEqual(['in.csv']);
  });
});

test("a formula reads an undeclared field in its source's notation", async () => {
  const steps = [
    readAs('dateFormat: DD/MM/YYYY, decimalSeparator: ","'),
    `derive: { copy: price, price: copy * 2, day: "TO_CHAR(day, 'MON')", n: IS_NUMBER(copy) }`,
  ];
  expect(await mapped(steps, 'price;day\n1.234;01/02/2027\n')).toEqual(['price,day,copy,n', '2468,Feb,1.234,true']);
});

test('a formula does not guess the order of day and month in an undeclared field', async () => {
  const text = 'day\n01/31/2027\n01/02/2027\n';
  expect(await refused([READ, 'filter: day < SYSDATE'], text)).toMatch(
    /line 3: day: "01\/02\/2027" could .*"dateFormat"/,
  );
  expect((await mapped([READ, 'derive: { day: TO_DATE(day) }'], text)).at(-1)).toBe('2027-01-02 00:00:00');
});

describe('what a spreadsheet would run', () => {
  const RUN = ['=1+1', '@SUM(A1)', '-2+3', '+cmd|x', ' =A1', '\t-A1', '-E1', '- cmd|x!A0', '- SUM(A1)', '- 2+3'];
  const STAY = [
    '-5.5',
    '-1.5E+10',
    '-$5.00',
    '-5%',
    '+44 20 7946 0000',
    '+1 (555) 010-0100 x12',
    '-',
    'a=b',
    '- note',
    '-- Ärger; siehe 3.',
  ];
  const text = (mark) =>
    `n,${mark}=name\n${[...RUN.map((cell) => mark + cell), ...STAY].map((cell) => `x,${cell}\n`).join('')}`;

  test('gets an apostrophe from every writer, and the report counts the cells', async () => {
    const project = await taskProject(`${mappingOf([READ, WRITE])}---${loopOf('')}`, { 'in.csv': text('') });
    const { RunId, TaskStatus } = await project.succeed();
    await project.succeed('Loop');
    expect([project.text(), project.text('loop.csv'), TaskStatus]).toEqual([text("'"), text("'"), 'Success']);
    expect(describeReport((await project.reports(RunId))[0])).toContain('11 cells that a spreadsheet would run');
  });

  test('stays with formulas: keep', async () => {
    const mapping = mappingOf([READ, write('path: out.csv, formulas: keep')]);
    const project = await taskProject(`${mapping}---${loopOf('', 'loop.csv', 'formulas: keep')}`, {
      'in.csv': text(''),
    });
    await project.succeed();
    await project.succeed('Loop');
    expect([project.text(), project.text('loop.csv')]).toEqual([text(''), text('')]);
  });

  test('is counted once, for a constant too, though the source has to be read again', async () => {
    const mapping = mappingOf([READ, `derive: { c: "'=1'" }`, WRITE]);
    const project = await taskProject(mapping, { 'in.csv': `a,b\n${'=x,1\n'.repeat(5000)}y\n` });
    const [{ steps }] = await project.reports((await project.succeed()).RunId);
    expect(steps.at(-1).escapedFormulas).toBe(10_001);
  });
});

describe('the writer', () => {
  const STYLES = [
    ['', { delimiter: ',' }],
    ['delimiter: "~|", newline: crlf', { delimiter: '~|', newline: '\r\n' }],
    [`quote: "'"`, { delimiter: ',', quote: "'" }],
    [`escape: '\\'`, { delimiter: ',', escape: '\\' }],
    [`quote: none, escape: '\\', delimiter: tab`, { delimiter: '\t', quote: '', escape: '\\' }],
  ];
  const cell = fc.option(fc.string({ unit: fc.constantFrom(...'a1 ,"\'\n\t#\\~|=+-@é', '\r\n'), maxLength: 4 }));

  test.each(STYLES)('of a mapping gives the bytes of csvLines, which are read back: %s', async (keys, style) => {
    const targets = ['wide', 'narrow'].map((name) =>
      write(`path: ${name}.csv, ${name === 'narrow' ? 'fields: [a],' : ''} ${keys}`),
    );
    const project = await taskProject(mappingOf(['read: { connection: Files, path: in.json }', ...targets]));
    for (const seed of seeds(1)) {
      const rows = fc.sample(fc.tuple(fc.constant('r'), cell, cell), { seed, numRuns: 500 });
      const names = ['#n', 'a', '=b'];
      project.put({
        'in.json': JSON.stringify(rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])))),
      });
      await project.succeed();
      expect(project.text('wide.csv')).toBe(csvLines([names, ...rows], style).join(''));
      expect(project.text('narrow.csv')).toBe(csvLines([['a'], ...rows.map(([, a]) => [a])], style).join(''));

      const bytes = Buffer.from(csvLines([names, ...rows], { ...style, formulas: 'keep' }).join(''));
      const back = [];
      for await (const { values } of (await readCsv([bytes], { ...style, file: 'f' })).rows) back.push(values);
      expect(back).toEqual(rows.map((row) => row.map((value) => value || null)));
    }
  });

  test('with no quotes rejects a value that would shift the columns', async () => {
    const mapping = mappingOf(
      [READ, write('path: out.csv, quote: none')],
      'rejects: { connection: Files, path: bad.csv, max: 1 }',
    );
    const project = await taskProject(mapping, { 'in.csv': 'a,b\n5" #1,\n"x,y",2\n' });
    expect(await project.succeed()).toMatchObject({ TargetRows: 1, ErrorRows: 1 });
    expect(project.text()).toBe('a,b\n5" #1,\n');
    expect(project.text('bad.csv')).toContain('holds the delimiter or a line break');
  });
});

test.each([
  ['another order, delimiter and line end', 'B;A\r\n1;x', 'B;A\r\n1;x\r\n2;ö,y\r\n'],
  ['a column with no name', 'a,,b\nx,,1\n', 'a,,b\nx,,1\n"ö,y",,2\n'],
  ['UTF-16', utf16('a\tb\r\nx\t1'), utf16('a\tb\r\nx\t1\r\nö,y\t2\r\n')],
  ['UTF-16 the other way round', utf16('a,b\n').swap16(), utf16('a,b\n"ö,y",2\n').swap16()],
  ['nothing but blanks', '\n', '\na,b\n"ö,y",2\n'],
])('a mapping and a process append alike to a file with %s', async (_, before, after) => {
  const mapping = mappingOf([READ, write('path: out.csv, ifExists: append')]);
  const stored = { 'in.csv': 'a,b\n"ö,y",2\n', 'out.csv': before, 'loop.csv': before };
  const project = await taskProject(`${mapping}---${loopOf('')}`, stored);
  await project.succeed();
  await project.succeed('Loop');
  expect([project.bytes('out.csv'), project.bytes('loop.csv')]).toEqual([Buffer.from(after), Buffer.from(after)]);
});
