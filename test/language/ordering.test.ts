import { describe, expect, test } from 'vitest';
import { ANY, listOf, objectOf, TEXT } from '#model/fields.ts';
import { writeFiles } from '../support/cli.ts';
import { processHost } from '../support/process.ts';
import { formulas } from '../support/process-formula.ts';

const loose = formulas({ 'temp.row': { type: 'object' }, 'temp.rows': listOf({ type: 'object' }), 'temp.any': ANY });
const declared = formulas({ 'temp.rows': listOf(objectOf({ qty: TEXT })) });
const given = (a, b) => ({
  'temp.row': { qty: a, stock: b },
  'temp.rows': [{ qty: a }, { qty: b }],
  'temp.any': [a, b],
});

describe('values of no declared type', () => {
  test.each([
    ['$temp.row.qty > $temp.row.stock', '$temp.row.qty or $temp.row.stock'],
    ["$temp.row/qty le '10'", 'qty'],
    ["$temp.rows[qty > '10']", 'qty'],
    ['for $r in $temp.rows order by $r.qty return $r', '$r.qty'],
    ['sort($temp.any)', '$temp.any'],
    ['sort($temp.rows, (), function($r) { $r/qty })', 'a value'],
    ["some $q in $temp.any satisfies $q > '10'", '$q'],
    ["let $x := parse-xml('<a><b>9</b><c>10</c></a>')/a return $x/b > $x/c", 'b or c'],
  ])('are not ordered as text where 9 meets 10: %s', async (formula, named) => {
    await expect(loose.value(`= ${formula}`, given('9', '10'))).rejects.toThrow(`The type of ${named} is not declared`);
  });

  test.each([
    ['900.00', '1,250.00'],
    ['9,50', '10,50'],
    ['31/01/2027', '01/02/2027'],
    ['12/31/2026', '01/15/2027'],
    ['31-Jan-2027', '01-Feb-2027'],
    ['9:30', '10:15'],
    ['2027-01-31T10:00:00+02:00', '2027-01-31T09:00:00Z'],
  ])('nor where %s meets %s', async (a, b) => {
    for (const formula of ['= $temp.row.qty < $temp.row.stock', '= max($temp.rows.qty)'])
      await expect(loose.value(formula, given(a, b))).rejects.toThrow('different order as text');
  });

  test.each([
    ['$temp.row.qty < $temp.row.stock', ['Ada', 'Bo'], true],
    ['$temp.row.qty < $temp.row.stock', ['007', '010'], true],
    ['$temp.row.qty < $temp.row.stock', ['2027-01-31', '2027-02-01'], true],
    ['$temp.row.qty < $temp.row.stock', [9, 10], true],
    ['$temp.row.qty < 10', ['9', '10'], true],
    ['number($temp.row.qty) < $temp.row.stock', ['9', '10'], true],
    ['string($temp.row.qty) < string($temp.row.stock)', ['9', '10'], false],
    ['max($temp.rows.qty)', ['9', '10'], 10],
    ['sort($temp.any)', ['1.0', '1'], ['1', '1.0']],
    ['sort($temp.rows, (), function($r) { string($r/qty) })/qty', ['9', '10'], ['10', '9']],
  ])('%s of %j gives %j', async (formula, [a, b], expected) => {
    expect(await loose.value(`= ${formula}`, given(a, b))).toEqual(expected);
  });

  test('in the rows of a loop over a file fail the run', async () => {
    const { run, data } = await processHost(`kind: process
name: Main
steps:
  - forEach: { connection: Files, path: stock.csv }
    as: row
    steps: [{ decide: [{ when: = $temp.row.qty > $temp.row.stock, steps: [{ call: Api.post }] }] }]`);
    writeFiles(data, { 'files/Files/stock.csv': 'qty,stock\n9,10\n' });
    expect((await run()).fault).toMatchObject({ code: 'Formula.Failed', reason: expect.stringContaining('"fields"') });
  });
});

test('declared text is ordered as text', async () => {
  const sorted = '= for $r in $temp.rows order by $r.qty return $r.qty';
  expect(await declared.value(sorted, given('9', '10'))).toEqual(['10', '9']);
});
