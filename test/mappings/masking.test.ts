import { describe, expect, test } from 'vitest';
import { mappingOf, READ, readAs, refused, taskProject, WRITE } from '../support/mapping.ts';

const dmask = (name, path, rules, more = '') => `kind: task
name: ${name}
type: DMASK
source: { connection: Files, path: ${path}${more} }
target: { connection: Files, path: ${name}.csv }
rules: ${rules}
---
`;
const STORED = { 'people.csv': 'id,name,ssn\n1042,Ada Lovelace,123-45-6789\n7,,\n', 'orders.csv': 'person\n7\n1042\n' };
const TASKS =
  dmask('p', 'people.csv', '{ id: key, name: name, ssn: null }', ', fields: { id: integer }') +
  dmask('o', 'orders.csv', '{ person: key }');

test('masked keys still join across tasks, types and runs', async () => {
  const project = await taskProject(TASKS, STORED);
  await project.succeed('p');
  const people = project.lines('p.csv');
  expect(people[1]).toMatch(/^\d{4},[A-Z][a-z]{2} [A-Z][a-z]{7},$/);
  expect(people[1]).not.toMatch(/Lovelace/);
  await project.succeed('o');
  expect(project.lines('o.csv').slice(1).reverse()).toEqual(people.slice(1).map((line) => line.split(',')[0]));
  await project.succeed('p');
  expect(project.lines('p.csv')).toEqual(people);
});

test('another environment masks differently, unless both have one maskKey', async () => {
  const masked = async (tasks) => {
    const project = await taskProject(tasks, STORED, { platform: { secrets: { read: async () => 'shared' } } });
    await project.succeed('p');
    return project.text('p.csv');
  };
  expect(await masked(TASKS)).not.toBe(await masked(TASKS));
  const keyed = TASKS.replace('rules:', 'maskKey: { secret: mask }\nrules:');
  expect(await masked(keyed)).toBe(await masked(keyed));
});

test('a value that its rule cannot read fails the task, and is not shown', async () => {
  const reason = await refused([READ, 'mask: { born: date }'], 'born,n\n1 May 80,1\n');
  expect(reason).toContain('line 2: born is no date');
  expect(reason).not.toContain('May');
});

test('a rule for a field that is not there fails the task', async () => {
  const project = await taskProject(
    mappingOf([READ, 'mask: { snn: ssn }', 'write: { connection: Files, path: o.csv }']),
    { 'in.csv': 'ssn\n1\n' },
  );
  expect(await project.fail()).toContain('There is no field "snn"');
});

test('a rejected row shows no value of a field that is masked', async () => {
  const steps = [readAs('fields: { pay: integer }'), 'mask: { ssn: ssn, born: date, pay: number }', WRITE];
  const project = await taskProject(mappingOf(steps, 'rejects: { connection: Files, path: bad.csv, max: 2 }'), {
    'in.csv': 'id,ssn,born,pay\na,123-45-6789,1 May 80,5\nb,987-65-4321,1980-05-01,90k\n',
  });
  await project.succeed();
  expect(project.lines('bad.csv').slice(1)).toEqual([
    expect.stringMatching(/^in.csv,2,mask \(step 2\),"born is no date.*",a,,,$/),
    'in.csv,3,read (step 1),"pay does not fit, and is not shown since it is masked",b,,,',
  ]);
});

describe('what a masked field is made from stays out of the rejects, the fault and the log', () => {
  const SECRET = '987-65-4321';
  const TYPED = readAs('fields: { age: integer }');
  const OTHER = '{ name: Other, read: { connection: Files, path: in.csv } }';
  const FAIL = `derive: { bad: "IIF(id = 'b', ERROR('no b'), 1)" }`;
  const stored = { 'in.csv': `id,SOCIAL,age,doc\na,123-45-6789,30,\nb,${SECRET},abc,\n` };
  const nested = { 'in.csv': `id,doc\na,[]\nb,"[{""no"":""${SECRET}""}]"\n` };
  const twice = { 'in.csv': `id,SOCIAL\nb,${SECRET}\nb,${SECRET}\n` };

  test.each([
    ['renamed twice', [TYPED, 'rename: { a: social }', 'rename: { ssn: a }']],
    ['a column of another name', [readAs('fields: { ssn: { type: integer, column: SOCIAL } }')]],
    ['derived', [TYPED, '{ variables: { v: LTRIM(social) }, derive: { ssn: UPPER(v) } }']],
    ['copied before it is masked', [READ, 'rename: { ssn: social }', 'derive: { copy: LOWER(ssn) }', FAIL]],
    ['quoted by a formula', [READ, 'derive: { n: "TO_DATE(LTRIM(social))", ssn: social }']],
    ['quoted by ERROR', [READ, `filter: "IIF(id = 'b', ERROR('bad: ' || social), TRUE)"`, 'rename: { ssn: social }']],
    ['aggregated', [TYPED, 'aggregate: { by: [id], fields: { ssn: LAST(social) } }']],
    ['normalized', [TYPED, 'normalize: { fields: { ssn: [social, doc] } }']],
    [
      'inside JSON',
      [readAs('fields: { doc: json }'), FAIL, 'normalize: { each: doc, as: item }', 'derive: { ssn: item.no }'],
      nested,
    ],
    ['joined under a prefix', [OTHER, TYPED, 'join: { with: Other, on: [id] }', 'rename: { ssn: Other_SOCIAL }']],
    ['in one side of a union', [OTHER, FAIL, 'rename: { ssn: social }', 'union: Other']],
    [
      'the key of a lookup',
      [READ, 'lookup: { connection: Files, path: in.csv, on: [social] }', 'rename: { ssn: social }'],
      twice,
    ],
  ])('when it is %s', async (_, steps, files = stored) => {
    const all = [...steps, 'mask: { ssn: hash }', 'write: { connection: Files, path: out.csv, fields: [ssn] }'];
    const lenient = await taskProject(mappingOf(all, 'rejects: { connection: Files, path: bad.csv, max: 0 }'), files);
    const strict = await taskProject(mappingOf(all), files);
    const reasons = [await lenient.fail(), await strict.fail()];
    expect(reasons).toEqual([expect.stringContaining('were rejected'), expect.stringMatching(/"in.csv", line \d/)]);
    expect(lenient.text('bad.csv')).toMatch(/^in.csv,\d,.*,b\b/m);
    expect([...reasons, lenient.text('bad.csv'), ...lenient.logged, ...strict.logged].join()).not.toContain(SECRET);
  });

  test('when a script prints it or quotes it', async () => {
    const steps = [READ, 'script: { file: s.ts }', 'mask: { social: hash }', WRITE];
    const code = `export function onInputRow(row) {
      console.log(row);
      if (row.id === 'b') throw new Error('bad ' + row.SOCIAL);
    }`;
    const project = await taskProject({ 'main.yaml': mappingOf(steps), 's.ts': code }, stored);
    const reason = await project.fail();
    expect(reason).toContain('line 3: The row failed');
    expect(project.logged.join()).toContain('is not logged');
    expect([reason, ...project.logged].join()).not.toContain(SECRET);
  });

  test.each([
    [READ, `${SECRET},a`, 'A cell looks like a value'],
    [readAs('fields: { ssn: text }'), `a,${SECRET}`, 'The header has no column "ssn".'],
    [READ, `a,no ${SECRET}`, 'There is no field "ssn".'],
  ])('when a file has no header: %s, %s', async (read, first, cause) => {
    const project = await taskProject(mappingOf([read, 'mask: { ssn: ssn }', WRITE]), { 'in.csv': `${first}\nb,c\n` });
    const reason = await project.fail();
    expect(reason).toContain(cause);
    expect([reason, ...project.logged].join()).not.toContain(SECRET);
  });

  test('when a procedure returns it under a name that only the database knows', async () => {
    const steps = [
      READ,
      'procedure: { connection: Db, name: tidy, args: { given: = social } }',
      FAIL,
      'mask: { social: hash }',
      'write: { connection: Files, path: out.csv, fields: [social] }',
    ];
    const project = await taskProject(
      `{ kind: connection, name: Db, type: database, embedded: true }\n---\n${mappingOf(steps, 'rejects: { connection: Files, path: bad.csv, max: 1 }')}`,
      stored,
    );
    const sql = `create function tidy(given text, out tidied text, out size int) language sql as 'select given, 1'`;
    await project.host.invoke('database', {
      runId: 'r',
      step: 's',
      connection: 'Db',
      action: 'execute',
      with: { sql },
    });
    await project.succeed();
    expect(project.text('bad.csv')).toMatch(/tidied.*\nin.csv,3,/);
    expect(project.text('bad.csv')).not.toContain(SECRET);
  });

  test('while the reasons and values of other fields are shown', async () => {
    const steps = [TYPED, 'rename: { ssn: social }', 'mask: { ssn: ssn }', WRITE];
    const project = await taskProject(
      mappingOf(steps, 'rejects: { connection: Files, path: bad.csv, max: 1 }'),
      stored,
    );
    await project.succeed();
    expect(project.lines('bad.csv')[1]).toBe('in.csv,3,read (step 1),"age: ""abc"" is not an integer",b,,abc,');
  });
});
