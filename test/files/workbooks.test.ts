import fs from 'node:fs';
import path from 'node:path';
import * as SheetJS from '@e965/xlsx';
import { zipSync } from 'fflate';
import { readSheet as readByLibrary } from 'read-excel-file/node';
import { describe, expect, test } from 'vitest';
import { read as readSheet } from '#formats/xlsx/reader.ts';
import { mapped, mappingOf, refused, taskProject, WRITE } from '../support/mapping.ts';

const read = (keys) => `read: { connection: Files, ${keys} }`;
const relationships = (targets) =>
  `<Relationships>${targets.map(([type, target], n) => `<Relationship Id="r${n}" Type="http://x/${type}" Target="${target}"/>`).join('')}</Relationships>`;

/** An .xlsx whose last sheet has these `<row>`s. The style 1 has `format`, a code or a built-in number. */
function workbook(rows, { format = 0, strings = '', settings = '', before = [], level = 6 } = {}) {
  const sheets = [...before, { name: 'Data' }];
  const id = typeof format === 'number' ? format : 164;
  const parts = {
    '_rels/.rels': relationships([['officeDocument', '/xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook xmlns:r="r">${settings}<sheets>${sheets.map(({ name, state = 'visible' }, n) => `<sheet name="${name}" state="${state}" r:id="r${n}"/>`).join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships([
      ...sheets.map(({ name, type = 'worksheet' }) => [type, `${name}.xml`]),
      ['styles', 'styles.xml'],
      ['sharedStrings', 'strings.xml'],
    ]),
    'xl/styles.xml': `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='${format}'/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="${id}"/></cellXfs></styleSheet>`,
    'xl/strings.xml': `<sst>${strings}</sst>`,
    'xl/Data.xml': `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
  };
  const bytes = Object.entries(parts).map(([name, xml]) => [name, Buffer.from(xml)]);
  return Buffer.from(zipSync(Object.fromEntries(bytes), { level }));
}

const text = (value, at = '') => `<c ${at && `r="${at}"`} t="inlineStr"><is><t>${value}</t></is></c>`;
const row = (...values) => `<row>${values.map((value) => text(value)).join('')}</row>`;

async function table(bytes, keys = {}) {
  const { names, rows } = await readSheet([bytes], { file: 'f', fields: [], ...keys });
  const all = [names];
  for await (const { values } of rows) all.push(values);
  return all;
}
const cell = async (xml, parts) =>
  (await table(workbook(`${row('a', 'b')}<row>${text('x')}${xml}</row>`, parts)))[1][1];

const NUMBERS = [
  ['yyyymmdd', 44197, '2021-01-01'],
  ['[$-409]mmmm" "yyyy', 44197, '2021-01-01'],
  ['dd/mm/yyyy hh:mm', 44197.423726851855, '2021-01-01 10:10:10'],
  ['yyyy-mm-dd hh:mm:ss.000', 44197.50000142, '2021-01-01 12:00:00.123'],
  ['dd/mm/yyyy', 44197.99999999, '2021-01-02'],
  ['dd/mm/yyyy', 1, '1900-01-01'],
  ['dd/mm/yyyy', 59, '1900-02-28'],
  ['dd/mm/yyyy', 61, '1900-03-01'],
  ['dd/mm/yyyy', 20270131, '20270131'],
  ['h:mm AM/PM', 0.75, '18:00:00'],
  ['[hh]:mm:ss', 10.632060185185185, '255:10:10'],
  ['[mm]:ss', 0.5, '12:00:00'],
  ['0%', 0.15, '0.15'],
  ['#,##0.00 "days";[Red]-#,##0.00\\ \\h', 1234.567, '1234.567'],
  ['#,##0.00\\ [$USD]', 5, '5'],
  ['0.00 USD', 12.5, '12.5'],
  ['#,##0 pcs', 3, '3'],
  ['General', '1.234567890123457e+17', '1.23456789012346E+17'],
  ['General', '1e+17', '100000000000000000'],
  ['0.00E+00', 0.00000012, '0.00000012'],
  ['General', 0.1 + 0.2, '0.3'],
  ['00000', 501, '00501'],
  ['000\\-00\\-0000', 12345678, '012-34-5678'],
];

describe('a cell', () => {
  test.each([...NUMBERS, [14, 44197, '2021-01-01'], [31, 44197, '2021-01-01'], [46, 1.5, '36:00:00']])(
    'with the format %s and the number %s gives %s',
    async (format, value, shown) => {
      expect(await cell(`<c s="1"><v>${value}</v></c>`, { format })).toBe(shown);
    },
  );

  test.each(['1', 'true'])('counts its days from 1904 under date1904="%s"', async (flag) => {
    const settings = `<workbookPr date1904="${flag}"/>`;
    expect(await cell('<c s="1"><v>42735</v></c>', { format: 14, settings })).toBe('2021-01-01');
    expect(await cell('<c s="1"><v>0.5</v></c>', { format: 20, settings })).toBe('12:00:00');
    expect(await cell('<c s="1"><v>-1.5</v></c>', { format: 46, settings })).toBe('-36:00:00');
  });

  test.each([
    [text('<![CDATA[a & <b>]]>'), 'a & <b>'],
    [text('a\r\nb'), 'a\nb'],
    [text('&#128512; &amp;lt;'), '😀 &lt;'],
    ['<x:c t="str"><x:f>A1</x:f><x:v>a</x:v></x:c>', 'a'],
    ['<c t="s"><v>1</v></c>', 'bold 東京'],
    ['<c t="b"><v>1</v></c>', 'true'],
    ['<c t="e"><f>A1</f><v>#SPILL!</v></c>', '#SPILL!'],
    ['<c t="d"><v>2021-01-01T10:10:10.000Z</v></c>', '2021-01-01 10:10:10'],
    ['<c t="d"><v>2021-01-01T00:00:00</v></c>', '2021-01-01'],
    ['<c><v>9007199254740993</v></c>', '9007199254740993'],
    ['<c s="1"/>', null],
  ])('written as %j gives %j', async (xml, shown) => {
    const rich = '<r><rPr><b/></rPr><t>bold </t></r><r><t>東京</t></r><rPh><t>トウキョウ</t></rPh>';
    expect(await cell(xml, { strings: `<si/><si>${rich}</si>` })).toBe(shown);
  });

  test('with a formula that a program has left at 0 for the spreadsheet to work out is a fault', async () => {
    const settings = '<calcPr fullCalcOnLoad="1"/>';
    await expect(cell('<c><f>1+1</f><v>0</v></c>', { settings })).rejects.toThrow('saved without its value');
    expect(await cell('<c><f>1-1</f><v>0</v></c>')).toBe('0');
  });
});

describe('a sheet', () => {
  const CITIES = row('city', 'qty') + row('Oslo', '7');

  test('is the first that is neither hidden nor a chart', async () => {
    const before = [
      { name: 'Chart', type: 'chartsheet' },
      { name: 'Lists', state: 'veryHidden' },
    ];
    expect(await table(workbook(CITIES, { before }))).toEqual([
      ['city', 'qty'],
      ['Oslo', '7'],
    ]);
    await expect(table(workbook(CITIES, { before }), { sheet: 'Chart' })).rejects.toThrow('one of Lists, Data.');
  });

  test('gives a loop the rows that it gives a mapping', async () => {
    const keys =
      'connection: Files, path: in.xlsx, sheet: data, decimalSeparator: ",", fields: { qty: number, day: date }';
    const numbers = `<row>${text('Oslo')}<c><v>1.234</v></c><c s="1"><v>44197</v></c></row>`;
    const rows = row('Sales for May') + row() + row('city', 'QTY', 'day') + numbers + row('Pune', '1.234,5');
    const flow = `{ kind: taskflow, name: T, output: { all: any }, steps: [{ forEach: { ${keys} }, collect: = $temp.item, into: output.all }] }`;
    const mapping = mappingOf([`read: { ${keys} }`, 'write: { connection: Files, path: out.json }']);
    const project = await taskProject(`${mapping}---\n${flow}`, { 'in.xlsx': workbook(rows, { format: 14 }) });
    const expected = [
      { city: 'Oslo', qty: 1.234, day: '2021-01-01' },
      { city: 'Pune', qty: 1234.5, day: null },
    ];
    await project.succeed();
    expect(JSON.parse(project.text('out.json'))).toEqual(expected);
    expect((await project.succeed('T')).all).toEqual(expected);
  });

  test('with a stray cell in its last corner has one more row and one more column', async () => {
    const stored = { 'in.xlsx': workbook(`${CITIES}<row r="1048576">${text('x', 'XFD1048576')}</row>`) };
    expect(await mapped([read('path: in.xlsx')], stored)).toEqual(['city,qty,column_16384', 'Oslo,7,', ',,x']);
    expect((await table(stored['in.xlsx'], { header: false }))[0]).toEqual(['column_1', 'column_2', 'column_16384']);
  });

  test('keeps a value that is far down in a column with no name', async () => {
    const all = await table(workbook(CITIES + row('Rome', '1').repeat(12_000) + row('Pune', '2', '', 'note')));
    expect([all.length, all[0], all.at(-1)]).toEqual([12_003, ['city', 'qty', 'column_4'], ['Pune', '2', 'note']]);
  });

  test.each(['xls', 'xlsb', 'xlsm'])('gives the same from an .%s file', async (bookType) => {
    const cells = [
      ...NUMBERS.map(([z, v, shown]) => [{ t: 'n', v, z }, shown]),
      [{ t: 'b', v: false }, 'false'],
      [{ t: 'e', v: 7 }, '#DIV/0!'],
      [{ t: 's', v: 'Łódź' }, 'Łódź'],
    ];
    const book = SheetJS.utils.book_new(SheetJS.utils.aoa_to_sheet([['hidden']]), 'Lists');
    SheetJS.utils.book_append_sheet(book, SheetJS.utils.aoa_to_sheet([['a'], ...cells.map(([each]) => [each])]));
    book.Workbook = { Sheets: [{ Hidden: 1 }, { Hidden: 0 }] };
    const stored = { [`in.${bookType}`]: SheetJS.write(book, { type: 'buffer', bookType }) };
    const steps = [read(`path: in.${bookType}`), 'write: { connection: Files, path: out.json }'];
    const project = await taskProject(mappingOf(steps), stored);
    await project.succeed();
    expect(JSON.parse(project.text('out.json'))).toEqual(cells.map(([, shown]) => ({ a: shown })));
  });

  const encrypted = SheetJS.CFB.utils.cfb_new();
  SheetJS.CFB.utils.cfb_add(encrypted, 'EncryptedPackage', Buffer.alloc(100));
  const damaged = workbook(CITIES, { level: 0 });
  damaged.write('Olso', damaged.indexOf('Oslo'));

  test.each([
    ['protected by a password', Buffer.from(SheetJS.CFB.write(encrypted, { type: 'buffer' }))],
    ['an OpenDocument file', zipSync({ 'content.xml': Buffer.from('<a/>') })],
    ['HTML or XML', '\uFEFF<html><table></table></html>'],
    ['set "format: csv"', 'a\tb\n1\t2\n'],
    ['Was it cut short?', workbook(CITIES).subarray(0, 900)],
    ['no valid XML', workbook(`${CITIES}<row>`)],
    ['cannot be read as a workbook', damaged],
  ])('that cannot be read says why: %s', async (cause, content) => {
    expect(await refused([read('path: in.xls')], { 'in.xls': content })).toContain(cause);
  });

  const samples = process.env.STEPGATE_TEST_DATA && path.join(process.env.STEPGATE_TEST_DATA, 'workbooks');
  test.skipIf(!samples)("calamine's samples give what they show (skipped without STEPGATE_TEST_DATA)", async () => {
    const expected = JSON.parse(fs.readFileSync(path.join(samples, 'expected.json'), 'utf8'));
    for (const [name, { keys, holds }] of Object.entries(expected)) {
      const lines = await mapped([read(`path: ${name}, ${keys}`)], {
        [name]: fs.readFileSync(path.join(samples, name)),
      });
      for (const part of holds) expect(lines.join('\n'), name).toContain(part);
    }
  });
});

describe('a written workbook', () => {
  test('gives two other readers its values, and Stepgate its own text', async () => {
    const csv =
      'note,at,pay,id\n"<a> & ""b"" 😀",2027-01-31 10:00:00.25,1.50,123456789012\n x ,1899-01-01 00:00:00,,7\n';
    const fields = 'fields: { at: datetime, pay: "decimal(8,2)", id: integer }';
    const back = mappingOf([read(`path: out.xlsx, ${fields}`), WRITE]).replace('name: m', 'name: back');
    const steps = [read(`path: in.csv, ${fields}`), 'write: { connection: Files, path: out.xlsx, sheet: "P&L" }'];
    const project = await taskProject(`${mappingOf(steps)}---\n${back}`, { 'in.csv': csv });
    await project.succeed();
    await project.succeed('back');
    expect(project.text()).toBe(csv);
    const shown = SheetJS.utils.sheet_to_json(SheetJS.read(project.bytes('out.xlsx')).Sheets['P&L'], { raw: false });
    expect(shown[0]).toEqual({ note: '<a> & "b" 😀', at: '2027-01-31 10:00:00.250', pay: '1.50', id: '123456789012' });
    expect((await readByLibrary(project.bytes('out.xlsx')))[2]).toEqual(['x', '1899-01-01 00:00:00', null, 7]);
  });

  test('takes 100,000 rows of 21 columns', { timeout: 120_000 }, async () => {
    const derive = Array.from({ length: 21 }, (_, n) => `c${n}: ${n}`).join(', ');
    const steps = ['read: { rows: 100000 }', `derive: { ${derive} }`, 'write: { connection: Files, path: out.xlsx }'];
    const project = await taskProject(mappingOf(steps));
    expect((await project.succeed()).TargetRows).toBe(100_000);
    const all = await table(project.bytes('out.xlsx'));
    expect([all.length, all.at(-1).length, all.at(-1)[20]]).toEqual([100_001, 21, '20']);
  });
});
