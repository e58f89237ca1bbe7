import { expect, test } from 'vitest';
import { buildText } from '../support/compile.ts';
import { FILES, mappingOf, taskProject, WRITE } from '../support/mapping.ts';

const MAPPING = mappingOf(
  ['read: { rows: 1 }', 'derive: { city: $$City }', WRITE],
  'parameters: { City: { type: text, default: Oslo } }',
);
const task = (file) =>
  `${MAPPING}---\n{ kind: task, name: t, type: MCT, mapping: m, section: t, parameterFile: ${file} }`;
const STORED = '{ connection: Files, path: p.txt }';
const WINDOWS = Buffer.from('[t]\r\n$$City=K\xF6ln \x80\r\n', 'latin1');

test('a parameter file on a connection is read in its encoding', async () => {
  expect(await (await taskProject(task(STORED), { 'p.txt': WINDOWS })).fail('t')).toContain('"encoding"');
  const project = await taskProject(task(STORED.replace('}', ', encoding: windows-1252 }')), { 'p.txt': WINDOWS });
  await project.succeed('t');
  expect(project.lines()).toEqual(['city', 'Köln €']);
});

test('so is one beside the definition', async () => {
  expect(() => buildText({ 'main.yaml': FILES + task('p.txt'), 'p.txt': WINDOWS })).toThrow('encoding: windows-1252');
  const project = await taskProject({ 'main.yaml': task('{ path: p.txt, encoding: windows-1252 }'), 'p.txt': WINDOWS });
  await project.succeed('t');
  expect(project.lines()).toEqual(['city', 'Köln €']);
});

test('a misspelt name does not leave the default in force unnoticed', async () => {
  const misspelt = '[t]\n$$Cty=Rome\n';
  expect(() => buildText({ 'main.yaml': FILES + task('p.txt'), 'p.txt': misspelt })).toThrow('Did you mean $$City?');
  const project = await taskProject(task(STORED), { 'p.txt': misspelt });
  expect(await project.fail('t')).toContain('Did you mean $$City?');
  project.put({ 'p.txt': '[t]\n$$Town=Rome\n' });
  expect((await project.succeed('t')).TaskStatus).toBe('Warning');
});
