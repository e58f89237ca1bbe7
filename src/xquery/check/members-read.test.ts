import { expect, test } from 'vitest';
import { membersRead } from './members-read.ts';

const read = (...steps) => membersRead({ steps }, 'files', ['name', 'path', 'size']);
const loop = (formula) => ({ forEach: '= $temp.files', as: 'file', steps: [{ assign: { 'output.a': formula } }] });

test('counts and members are followed, through a loop too', () => {
  expect(read({ when: 'count($temp.files) > 0 and $temp.files2' })).toEqual([]);
  expect(read({ a: '= sum($temp.Files/SIZE)' }, loop('{$temp.file.path}.bak'))).toEqual(['path', 'size']);
  expect(read({ a: '= $temp.files[last()]/name' })).toEqual(['name']);
});

test.each([
  '= $temp.files',
  '= $temp.file',
  '= $temp',
  '= $temp/files',
  '= $ temp.file.size',
  '= $(: the item :)temp.file.size',
  '= $temp.files[1]',
  '= $temp.file/*',
  '= $temp.file/path/..',
  '= $temp.file/path ! ../size',
  '= $temp.files[size > 0]/path',
  '= count($temp.files[size > 0])',
  '= util:count($temp.files)',
  '= for $f in $temp.files return $f/size',
])('any member may be read by %s', (formula) => {
  expect(read(loop(formula))).toBeUndefined();
});
