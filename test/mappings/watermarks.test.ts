import { expect, test } from 'vitest';
import { setVariables } from '#runs/task-variables.ts';
import { mappingOf, taskProject } from '../support/mapping.ts';

const READ = 'read: { connection: Files, path: in.csv, fields: { id: integer } }';
const APPEND = 'write: { connection: Files, path: out.csv, ifExists: append, fields: [id] }';
const INCREMENTAL = READ.replace(/ }$/, ', incremental: id }');

test.each([
  ['files.id', mappingOf([INCREMENTAL, APPEND])],
  [
    'Since',
    mappingOf(
      [READ, 'filter: id > $$Since', 'derive: { mark: "SETMAXVARIABLE($$Since, id)" }', APPEND],
      'state: { Since: { type: integer, default: 0 } }',
    ),
  ],
])('a renamed task with the watermark %s does not append its rows again', async (watermark, mapping) => {
  const project = await taskProject(`${mapping}---\n${mapping.replace('name: m', () => 'name: m_New')}`, {
    'in.csv': 'id\n1\n2\n',
  });
  await project.succeed('m');
  delete project.build.manifest.tasks.m;
  project.put({ 'in.csv': 'id\n1\n2\n3\n' });
  expect(await project.fail('m_New')).toContain(`stepgate state m_New --set ${watermark}=2.`);
  await setVariables(project.platform.table, 'm_New', { [watermark]: 2 });
  await project.succeed('m_New');
  expect(project.lines()).toEqual(['id', '1', '2', '3']);
});

test('two tasks that do the same each start from the beginning', async () => {
  const mapping = mappingOf([INCREMENTAL, APPEND]);
  const project = await taskProject(`${mapping}---\n${mapping.replace('name: m', 'name: other')}`, {
    'in.csv': 'id\n1\n',
  });
  await project.succeed('m');
  await project.succeed('other');
  expect(project.lines()).toEqual(['id', '1', '1']);
});

test('a parameter that selects rows through derived fields does not share a watermark', async () => {
  const steps = [
    INCREMENTAL,
    'derive: { wanted: $$Region, ours: region = wanted, tag: $$Tag }',
    'filter: ours',
    APPEND,
  ];
  const project = await taskProject(mappingOf(steps, 'parameters: { Region: text, Tag: text }'), {
    'in.csv': 'id,region\n1,US\n2,EU\n',
  });
  await project.succeed('m', { Region: 'EU', Tag: 'a' });
  await project.succeed('m', { Region: 'EU', Tag: 'b' });
  expect(await project.fail('m', { Region: 'US' })).toContain('set "per: [Region]"');
});
