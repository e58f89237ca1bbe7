import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { onlyProblem } from '#test/support/compile.ts';
import { imported } from '#test/support/imported-api.ts';
import { expectToPass } from '#test/support/informatica.ts';

const TABLE = {
  name: 'Lands',
  columns: ['Code', 'Name'],
  rows: [
    ['007', 'Côte, "sud"'],
    ['NO', ''],
    ['007', 'again'],
  ],
};
const CSV = 'DVM,Lands\nCode,Name\n007,"Côte, ""sud"""\nNO,\n007,again\n';
const cells = (row) => `<row>${row.map((cell) => `<cell>${cell}</cell>`).join('')}</row>`;
const XML = `<dvm xmlns="http://xmlns.oracle.com/dvm" name="Lands"><columns><column name="Code"/><column name="Name"/></columns><rows>${TABLE.rows.map(cells).join('')}</rows></dvm>`;
const using = (formula) =>
  JSON.stringify({
    kind: 'process',
    name: 'P',
    input: { v: 'text' },
    output: { got: 'text' },
    steps: [{ assign: { 'output.got': `= ${formula}` } }],
  });

test.each([
  ['XML', 'Lands.dvm', XML],
  ['CSV', 'export.csv', CSV],
  ['CSV with a title', 'export.csv', CSV.replace('Code', 'All lands\n\nCode')],
  [
    'CSV from a spreadsheet',
    'export.csv',
    '\uFEFFDVM;Lands;\r\n;;\r\nCode;Name;\r\n007;"Côte, ""sud""";\r\nNO\r\n;;\r\n007;again;',
  ],
])('a lookup in %s keeps its cells as text', (_, name, content) => {
  expect(parse(imported({ [name]: content }).files['Lands.lookup.yaml'])).toMatchObject(TABLE);
});

test.each([
  ['a,"b\nc,d', 'Line 3: a quote'],
  ['a,b,c', 'Line 3 has a value'],
])('the row %j is refused by its line', (row, reason) => {
  expect(imported({ 'a.csv': `DVM,Lands\nCode,Name\n${row}` })).toMatchObject({
    notes: expect.stringContaining(reason),
    assets: [{ status: 'skipped' }],
  });
});

test('a password in a lookup is left out, as a gap', () => {
  const { everything, statuses } = imported({
    'a.csv': 'DVM,Config\nKey,Value\nsftp_password,hunter2\ngit,glpat-hunter2hunter2\nhost,sftp.test',
  });
  expect(statuses).toEqual({ 'lookup Config': 'partial' });
  expect(everything).not.toContain('hunter2');
  expect(everything).toContain('sftp.test');
});

test('lookupValue gives the first match in any column, or the default', async () => {
  const formula =
    "dvm:lookupValue('tenant/resources/dvms/Lands', 'Code', $input.v, 'Name', '?') || lookupValue('Lands', 'name', $input.v, 'code', '!')";
  const cases = Object.entries({ '007': 'Côte, "sud"!', again: '?007', NO: '!', no: '?!', '': '?!' });
  await expectToPass(
    { ...imported({ 'a.csv': CSV }).files, 'p.yaml': using(formula) },
    cases.map(([v, got]) => ({ run: 'P', input: { v }, expect: { output: { got } } })),
  );
});

test('check finds a misspelt column, and a row of the wrong length', () => {
  const { files } = imported({ 'a.csv': CSV });
  expect(onlyProblem({ ...files, 'p.yaml': using("lookupValue('Lands', 'Code', 'x', 'Nmae')") }).message).toContain(
    '"Name"',
  );
  expect(onlyProblem('kind: lookup\nname: L\ncolumns: [a, b]\nrows: [[1]]').message).toContain('2 columns');
});
