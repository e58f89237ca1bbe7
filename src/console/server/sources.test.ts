import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '#test/support/cli.ts';
import { readYamlFile, removeYamlFile, writeYamlFile } from './sources.ts';

function project(files) {
  const root = scratchFolder({ 'outside/other.yaml': 'theirs', 'project/.env': 'KEY=secret', ...files });
  const dir = path.join(root, 'project');
  const save = (file, text) => writeYamlFile(dir, file, { text, version: readYamlFile(dir, file).version });
  return { root, dir, save, held: (file) => fs.readFileSync(path.join(root, file), 'utf8') };
}

test('a save keeps the byte order mark and the permissions, and leaves no other file', () => {
  const { dir, save, held } = project({ 'project/a.yaml': '\uFEFFa: 1\r\n' });
  fs.chmodSync(path.join(dir, 'a.yaml'), 0o640);
  expect(readYamlFile(dir, 'a.yaml').text).toBe('a: 1\r\n');
  expect(save('a.yaml', 'a: 2\r\n')).toEqual(readYamlFile(dir, 'a.yaml'));
  expect(held('project/a.yaml')).toBe('\uFEFFa: 2\r\n');
  expect(fs.statSync(path.join(dir, 'a.yaml')).mode & 0o777).toBe(0o640);
  expect(fs.readdirSync(dir)).toEqual(['.env', 'a.yaml']);
});

test('a file that was changed, made or deleted meanwhile is not written', () => {
  const { dir, held } = project({ 'project/a.yaml': 'first' });
  const { version } = readYamlFile(dir, 'a.yaml');
  fs.writeFileSync(path.join(dir, 'a.yaml'), 'other');
  expect(writeYamlFile(dir, 'a.yaml', { text: 'mine', version })).toBeUndefined();
  expect(writeYamlFile(dir, 'a.yaml', { text: 'mine', version: null })).toBeUndefined();
  expect(writeYamlFile(dir, 'gone.yaml', { text: 'mine', version })).toBeUndefined();
  expect(removeYamlFile(dir, 'a.yaml', version)).toBeUndefined();
  expect(held('project/a.yaml')).toBe('other');
});

test.each([
  '../outside/other.yaml',
  'a/../../b.yaml',
  '.env',
  '.git/a.yaml',
  'node_modules/a.yaml',
  'a.ts',
  'a\0.yaml',
  '',
])('%j is neither read nor written', (file) => {
  const { dir } = project();
  expect(() => readYamlFile(dir, file)).toThrow('is not a file of definitions');
  expect(() => writeYamlFile(dir, file, { text: '', version: null })).toThrow('is not a file of definitions');
  expect(() => removeYamlFile(dir, file, '')).toThrow('is not a file of definitions');
});

test('a link is followed only as far as the definitions go', () => {
  const { root, dir, save, held } = project({ 'project/real.yaml': 'old' });
  const links = {
    shared: '../outside',
    'out.yaml': '../outside/other.yaml',
    'env.yaml': '.env',
    'in.yaml': 'real.yaml',
  };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(dir, name));
  for (const file of ['out.yaml', 'shared/other.yaml', 'shared/new/a.yaml']) {
    expect(() => save(file, 'mine')).toThrow('leads out of the project');
    expect(() => removeYamlFile(dir, file, readYamlFile(dir, file).version)).toThrow('leads out of the project');
  }
  expect([fs.readdirSync(path.join(root, 'outside')), held('outside/other.yaml')]).toEqual([['other.yaml'], 'theirs']);
  expect(() => readYamlFile(dir, 'env.yaml')).toThrow('not YAML');
  save('in.yaml', 'new');
  expect([held('project/real.yaml'), fs.readlinkSync(path.join(dir, 'in.yaml'))]).toEqual(['new', 'real.yaml']);
});

test('a file that is not UTF-8 is not opened, since a save would spoil it', () => {
  const { dir } = project({ 'project/a.yaml': Buffer.from('name: Größe', 'latin1') });
  expect(() => readYamlFile(dir, 'a.yaml')).toThrow('not in UTF-8');
});
