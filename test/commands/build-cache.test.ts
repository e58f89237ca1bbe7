import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cliProject, writeFiles } from '../support/cli.ts';

const saying = (name, word) =>
  `kind: process\nname: ${name}\noutput: { word: text }\nsteps: [{ assign: { output.word: ${word} } }]\n`;

test('the kept build is used until a definition changes, comes or goes', async () => {
  const { dir, data, cli, json } = cliProject({ 'a.yaml': saying('A', 'one') });
  const word = async (name) => (await json('run', name)).output.word;
  const kept = path.join(data, 'build.json');
  expect(await word('A')).toBe('one');
  const { ino } = fs.statSync(kept);
  expect(await word('A')).toBe('one');
  expect(fs.statSync(kept).ino).toBe(ino);

  const { atime, mtime } = fs.statSync(path.join(dir, 'a.yaml'));
  writeFiles(dir, { 'a.yaml': saying('A', 'two') });
  fs.utimesSync(path.join(dir, 'a.yaml'), atime, mtime);
  expect(await word('A')).toBe('two');

  writeFiles(dir, { 'more/b.yaml': saying('B', 'new') });
  expect(await word('B')).toBe('new');
  fs.rmSync(path.join(dir, 'more'), { recursive: true });
  expect((await cli('run', 'B')).stderr).toContain('There is no process');
}, 60_000);

test.each([
  ['cut short', (text) => text.slice(0, 100)],
  ["another release's", (text) => text.replace('"compiler":"', '"compiler":"other').replaceAll('one', 'old')],
])(
  'a kept build that is %s is made again',
  async (_, spoil) => {
    const { data, json } = cliProject(saying('A', 'one'));
    await json('run', 'A');
    writeFiles(data, { 'build.json': spoil(fs.readFileSync(path.join(data, 'build.json'), 'utf8')) });
    expect((await json('run', 'A')).output).toEqual({ word: 'one' });
  },
  60_000,
);

test('a change in what a script imports reaches the next run', async () => {
  const { dir, data, json } = cliProject({
    'main.yaml': `kind: connection\nname: Files\ntype: files\n---\nkind: mapping\nname: m\nsteps:
  - read: { rows: 1 }
  - script: { file: script.ts, output: { word: text } }
  - write: { connection: Files, path: out.csv, fields: [word] }`,
    'script.ts':
      "import { word } from './word.ts';\nexport const onInputRow = (_row, generateRow) => generateRow({ word });",
  });
  for (const word of ['one', 'two']) {
    writeFiles(dir, { 'word.ts': `export const word = '${word}';` });
    await json('run', 'm');
    expect(fs.readFileSync(path.join(data, 'files/Files/out.csv'), 'utf8')).toContain(word);
  }
}, 60_000);
