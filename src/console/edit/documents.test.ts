import { describe, expect, test } from 'vitest';
import { merge, withDocument, withoutDocument } from './documents.ts';

describe.each(['\n', '\r\n', '\r'])('in a file whose lines end in %j', (ending) => {
  const saved = (text) => text.replaceAll('\n', ending);
  const three = saved('# Top.\na: 1\n\n---\n# Of b.\nb: |\n  ---\n---\nc: 3');

  test('a definition is added with those endings', () => {
    expect(withDocument(saved('a: 1\n'), { b: 2 })).toBe(saved('a: 1\n---\nb: 2\n'));
    expect(withDocument(three, { d: 4 })).toBe(three + saved('\n---\nd: 4\n'));
  });

  test('a definition is taken out with its marker, and the others stay as they are', () => {
    expect(withoutDocument(three, 0)).toBe(saved('# Top.\n# Of b.\nb: |\n  ---\n---\nc: 3'));
    expect(withoutDocument(three, 1)).toBe(saved('# Top.\na: 1\n\n---\nc: 3'));
    expect(withoutDocument(three, 2)).toBe(saved('# Top.\na: 1\n\n---\n# Of b.\nb: |\n  ---\n'));
  });

  test('nothing is left after the last definition, but a broken one is kept', () => {
    expect(withoutDocument(saved('# Top.\n---\na: 1\n---\n'), 0)).toBeUndefined();
    expect(withoutDocument(saved('a: 1\n---\nb: [\n'), 0)).toBe(saved('b: [\n'));
  });
});

test.each(['\n', '\r\n', '\r'])('changes are merged only if they touch other lines, which end in %j', (ending) => {
  const base = ['a', 'b', 'c', 'd', ''].join(ending);
  const mine = base.replace('a', 'A');
  expect(merge(base, mine, base.replace('d', 'D'))).toBe(mine.replace('d', 'D'));
  expect(merge(base, mine, base.replace('a', 'Z'))).toBe(false);
});
