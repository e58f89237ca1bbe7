import { describe, expect, test } from 'vitest';
import { mapped, mappingOf, READ, readAs, refused, taskProject, WRITE } from '../support/mapping.ts';

const SALES = 'city,item,qty\nOslo,tea,5\nKöln,jam,2\nOslo,jam,10\nPune,tea,\nKöln,tea,2\n';
const TYPED = readAs('fields: { qty: integer }');

describe('derive and filter', () => {
  test('a field sees the ones before it, and takes the place of one of its name', async () => {
    const steps = [TYPED, 'derive: { qty: qty * 2, more: qty + 1, ITEM: UPPER(item) }', 'filter: more > 10'];
    expect(await mapped(steps, SALES)).toEqual(['city,ITEM,qty,more', 'Oslo,TEA,10,11', 'Oslo,JAM,20,21']);
  });

  test('a filter guards the steps after it', async () => {
    const steps = [READ, 'filter: IS_NUMBER(n)', 'filter: n * 1 > 1'];
    expect(await mapped(steps, 'n\n1\nx\n2\n')).toEqual(['n', '2']);
  });

  test('a formula that fails names the file, line and value, though nothing reads its field', async () => {
    const steps = [READ, `derive: { day: "TO_DATE(d, 'YYYY-MM-DD')" }`, 'aggregate: { fields: { n: COUNT(*) } }'];
    const reason = await refused(steps, 'd,note\n2027-01-01,"two\nlines"\n\n2027-02-30,x\n');
    expect(reason).toMatch(/^The task m failed at derive \(step 2\): "in\.csv", line 5: d: "2027-02-30" is not a date/);
  });

  test('a bad value fails the task though a later filter would drop its row', async () => {
    expect(await refused([TYPED, "filter: city = 'Oslo'"], `${SALES}Rome,tea,abc\n`)).toContain(
      '"in.csv", line 7: qty: "abc" is not an integer.',
    );
  });

  test('a field that the file lacks is a fault that lists those it has', async () => {
    expect(await refused([READ, 'filter: town = city'], SALES)).toContain(
      'There is no field "town". The fields are city, item, qty.',
    );
  });

  test('a running function keeps the order of the rows', async () => {
    const lines = await mapped([TYPED, 'derive: { total: CUME(qty) }'], SALES);
    expect(lines.map((line) => line.split(',')[3])).toEqual(['total', '5', '7', '17', '17', '19']);
  });
});

describe('variables', () => {
  test('start at 0 or empty, see the row before, and are not passed on', async () => {
    const derive = `derive:
      variables:
        same: city = last
        n: IIF(same, n + 1, 1)
        total: total + IIF(ISNULL(qty), 0, qty)
        last: city
        seen: seen || SUBSTR(item, 1, 1)
        double: total * 2
      nth: n
      sum: double
      trail: seen`;
    expect(await mapped([TYPED, 'sort: [city]', derive], SALES)).toEqual([
      'city,item,qty,nth,sum,trail',
      'Köln,jam,2,1,4,j',
      'Köln,tea,2,2,8,jt',
      'Oslo,tea,5,1,18,jtt',
      'Oslo,jam,10,2,38,jttj',
      'Pune,tea,,1,38,jttjt',
    ]);
  });

  test('see the row before of those below them, and this row of those above', async () => {
    const derive = `derive:
      variables: { older: old, old: now, sum: "IIF(now = 'jam', sum + 1, sum)", now: item, shown: now || sum }
      trail: older || '/' || old || '/' || shown`;
    const lines = await mapped([READ, derive], SALES);
    expect(lines.slice(1).map((line) => line.split(',')[3])).toEqual([
      '//tea0',
      '/tea/jam0',
      'tea/jam/jam1',
      'jam/jam/tea2',
      'jam/tea/tea2',
    ]);
  });

  test('may stand beside derive, and add up decimals exactly', async () => {
    const steps = [readAs('fields: { p: "decimal(3,2)" }'), '{ variables: { t: t + p }, derive: { total: t } }'];
    expect(await mapped(steps, 'p\n9.10\n9.20\n')).toEqual(['p,total', '9.10,9.10', '9.20,18.30']);
  });

  test('name the row that fails', async () => {
    const steps = [READ, '{ variables: { t: t + n }, derive: { total: t } }'];
    expect(await refused(steps, 'n\n1\nx\n')).toContain('"in.csv", line 3: n: "x"');
  });
});

describe('several flows', () => {
  test('a router gives a row to each group that takes it, and the rest to its default', async () => {
    const write = (from, path) => `{ from: ${from}, write: { connection: Files, path: ${path}, fields: [city] } }`;
    const steps = [
      TYPED,
      `{ name: R, route: { Big: qty >= 5, Tea: "item = 'tea' AND qty > 0" } }`,
      write('R.Big', 'big.csv'),
      write('R.Tea', 'tea.csv'),
      write('R.default', 'rest.csv'),
    ];
    const project = await taskProject(mappingOf(steps), { 'in.csv': SALES });
    const result = await project.succeed();
    expect(['big', 'tea', 'rest'].map((name) => project.lines(`${name}.csv`).join())).toEqual([
      'city,Oslo,Oslo',
      'city,Oslo,Köln',
      'city,Köln,Pune',
    ]);
    expect(result).toMatchObject({ TaskStatus: 'Success', SourceRows: 5, TargetRows: 6, ErrorRows: 0 });
  });

  const PEOPLE = { 'a.csv': 'id,name,boss\n1,Ada,\n2,Bo,1\n3,Cy,9\n', 'b.csv': 'id,name\n7,Zed\n1,Al\n1,Alf\n' };
  const both = [
    '{ name: B, read: { connection: Files, path: b.csv, fields: { id: integer } } }',
    'read: { connection: Files, path: a.csv }',
  ];

  test.each([
    ['inner', ['1,Ada,,Al', '1,Ada,,Alf']],
    ['left', ['1,Ada,,Al', '1,Ada,,Alf', '2,Bo,1,', '3,Cy,9,']],
    ['right', ['1,Ada,,Al', '1,Ada,,Alf', '7,,,Zed']],
    ['full', ['1,Ada,,Al', '1,Ada,,Alf', '2,Bo,1,', '3,Cy,9,', '7,,,Zed']],
  ])('a join of the type %s keeps our order, and loses no field to a name that both have', async (type, rows) => {
    expect(await mapped([...both, `join: { with: B, on: { id: id }, type: ${type} }`], PEOPLE)).toEqual([
      'id,name,boss,B_name',
      ...rows,
    ]);
  });

  test('rows can be joined to themselves', async () => {
    const steps = [
      '{ name: All, read: { connection: Files, path: a.csv } }',
      'join: { with: All, on: { id: boss }, prefix: boss_ }',
    ];
    expect(await mapped(steps, PEOPLE)).toEqual(['id,name,boss,boss_name,boss_boss', '2,Bo,1,Ada,']);
  });

  test('a union matches fields by name, and gives the steps one after another', async () => {
    const expected = ['id,name,boss', '1,Ada,', '2,Bo,1', '3,Cy,9', '7,Zed,', '1,Al,', '1,Alf,'];
    expect(await mapped([...both, 'union: B'], PEOPLE)).toEqual(expected);
    expect(
      await mapped([both[0], '{ name: A, read: { connection: Files, path: a.csv } }', 'union: [A, B]'], PEOPLE),
    ).toEqual(expected);
  });

  test('a step after a write takes the same rows, which are read once', async () => {
    const project = await taskProject(
      mappingOf([READ, WRITE, "filter: item = 'jam'", 'write: { connection: Files, path: jam.csv }']),
      { 'in.csv': SALES },
    );
    expect(await project.succeed()).toMatchObject({ SourceRows: 5, TargetRows: 7 });
  });
});

describe('lookups in a source', () => {
  const stored = {
    'in.csv': 'code,day\nEUR,5\nXXX,5\nUSD,1\nEUR,25\n',
    'rates.csv': 'CODE,since,rate\nEUR,1,1.1\nEUR,20,1.2\nUSD,1,1\n',
  };
  const lookup = (keys) => `lookup: { connection: Files, path: rates.csv, ${keys} }`;

  test.each([
    ['first', ['EUR,5,1.1', 'XXX,5,', 'USD,1,1', 'EUR,25,1.1']],
    ['last', ['EUR,5,1.2', 'XXX,5,', 'USD,1,1', 'EUR,25,1.2']],
    ['all', ['EUR,5,1.1', 'EUR,5,1.2', 'XXX,5,', 'USD,1,1', 'EUR,25,1.1', 'EUR,25,1.2']],
  ])('onMultiple: %s', async (policy, rows) => {
    expect(await mapped([READ, lookup(`on: [code], fields: [code, rate], onMultiple: ${policy}`)], stored)).toEqual([
      'code,day,rate',
      ...rows,
    ]);
  });

  test('several matches are a fault unless the mapping chooses', async () => {
    expect(await refused([READ, lookup('on: { code: code }')], stored)).toMatch(
      /line [25]: 2 rows of the lookup have code = "EUR"; set "onMultiple"/,
    );
  });

  test('a condition may be a comparison', async () => {
    const steps = [
      READ,
      lookup('on: { code: code, "since <=": day }, fields: { since: integer, rate: text }, onMultiple: last'),
    ];
    expect(await mapped(steps, stored)).toEqual([
      'code,day,since,rate',
      'EUR,5,1,1.1',
      'XXX,5,,',
      'USD,1,1,1',
      'EUR,25,20,1.2',
    ]);
  });

  test('one in which every row misses makes the task a Warning', async () => {
    const project = await taskProject(mappingOf([READ, lookup('on: { code: day }'), WRITE]), stored);
    const { TaskStatus, RunId } = await project.succeed();
    expect(TaskStatus).toBe('Warning');
    expect((await project.reports(RunId))[0].warnings).toEqual([
      'lookup (step 2) found nothing for any of its 4 rows.',
    ]);
  });

  test('an unconnected one is asked only for the rows that reach its call', async () => {
    const settings =
      'lookups: { rate: { connection: Files, path: rates.csv, on: [code], return: rate, fields: { rate: number } } }';
    const steps = [READ, `derive: { r: "IIF(code = 'EUR', -1, :LKP.rate(code) * 2)" }`];
    expect(await mapped(steps, stored, settings)).toEqual(['code,day,r', 'EUR,5,-1', 'XXX,5,', 'USD,1,2', 'EUR,25,-1']);
  });
});

describe('steps over many rows', () => {
  test('an aggregate gives its groups in order, and the last value of a plain field', async () => {
    const steps = [
      TYPED,
      'aggregate: { by: [city], fields: { total: SUM(qty), n: COUNT(qty), item: item, mean: SUM(qty) / COUNT(*) } }',
    ];
    expect(await mapped(steps, SALES)).toEqual([
      'city,total,n,item,mean',
      'Köln,4,2,tea,2',
      'Oslo,15,2,jam,7.5',
      'Pune,,0,tea,',
    ]);
  });

  test('an aggregate of no rows gives none', async () => {
    expect(await mapped([READ, 'filter: 1 = 2', 'aggregate: { fields: { n: COUNT(*) } }'], SALES)).toEqual(['n']);
  });

  test('a sort is stable, and puts NULLs last', async () => {
    expect(await mapped([TYPED, 'sort: [qty desc]'], SALES)).toEqual([
      'city,item,qty',
      'Oslo,jam,10',
      'Oslo,tea,5',
      'Köln,jam,2',
      'Köln,tea,2',
      'Pune,tea,',
    ]);
  });

  test('distinct keeps the first of each, in order', async () => {
    expect(await mapped([READ, 'distinct: [city]'], SALES)).toEqual([
      'city,item,qty',
      'Oslo,tea,5',
      'Köln,jam,2',
      'Pune,tea,',
    ]);
    expect(await mapped([READ, 'distinct: true'], 'a,b\n2,\n1,x\n2,\n')).toEqual(['a,b', '2,', '1,x']);
  });

  test('rank keeps the top rows of each group, and ties share a rank', async () => {
    expect(await mapped([TYPED, 'rank: { by: city, order: qty desc, top: 2 }', 'filter: qty > 0'], SALES)).toEqual([
      'city,item,qty,RANKINDEX',
      'Köln,jam,2,1',
      'Köln,tea,2,1',
      'Oslo,jam,10,1',
      'Oslo,tea,5,2',
    ]);
  });

  test('normalize turns repeating fields into rows', async () => {
    const steps = [READ, 'normalize: { fields: { sales: [q1, q2] }, index: quarter }'];
    expect(await mapped(steps, 'shop,q1,q2\nB,1,\nA,3,4\n')).toEqual([
      'shop,sales,quarter',
      'B,1,1',
      'B,,2',
      'A,3,1',
      'A,4,2',
    ]);
  });

  test('normalize turns the items of a list into rows', async () => {
    const steps = [
      'read: { connection: Files, path: in.json }',
      'normalize: { each: lines, as: line }',
      'derive: { lines: line.sku, line: 0 }',
    ];
    const stored = {
      'in.json':
        '[{"id":1,"lines":[{"sku":"a"},{"sku":"b"}]},{"id":2,"lines":[]},{"id":3,"lines":{"sku":"c"}},{"id":4}]',
    };
    expect(await mapped(steps, stored)).toEqual(['id,lines,line', '1,a,0', '1,b,0', '3,c,0']);
  });

  test('rows keep their order through a file that is read in parallel', async () => {
    const ids = Array.from({ length: 300_000 }, (_, index) => `${(index * 7919) % 300_000},${index % 3}`);
    const stored = { 'in.csv': `id,k\n${ids.join('\n')}\n`, 'k.csv': 'k,v\n0,a\n1,b\n2,c\n' };
    const lines = await mapped([READ, 'lookup: { connection: Files, path: k.csv, on: [k] }', 'sequence: n'], stored);
    expect(lines.slice(1).findIndex((line, index) => line !== `${ids[index]},${'abc'[index % 3]},${index + 1}`)).toBe(
      -1,
    );
    expect(lines).toHaveLength(300_001);
  });
});

test('a rejected row counts in no running total of its step', async () => {
  const steps = [READ, 'derive: { total: CUME(qty) + 0, sum: "MOVINGSUM(qty, 2)", n: TO_INTEGER(v) }', WRITE];
  const project = await taskProject(mappingOf(steps, 'rejects: { connection: Files, path: rejects.csv, max: 1 }'), {
    'in.csv': 'qty,v\n1,1\n20,x\n3,3\n',
  });
  await project.succeed();
  expect(project.lines()).toEqual(['qty,v,total,sum,n', '1,1,1,,1', '3,3,4,4,3']);
});
