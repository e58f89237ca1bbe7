import fc from 'fast-check';
import { expect, test } from 'vitest';
import { structureOf } from './structure.ts';

/** `{ c: 'ab' }` is a task c with links from a and b. */
const tasksOf = (links) =>
  Object.entries(links).map(([name, from]) => ({ name, links: [...from].map((each) => ({ from: each })) }));
const shown = (structure) => structure.map((part) => part.name ?? `(${part.branches.map(shown).join('|')})`).join('');

/** Each task with those that are sure to have ended before it begins. */
function endedBefore(structure, ended = []) {
  const found = [];
  for (const part of structure) {
    const before = [...ended, ...found.map(([name]) => name)];
    found.push(...(part.branches?.flatMap((branch) => endedBefore(branch, before)) ?? [[part.name, before]]));
  }
  return found;
}

test.each([
  [{ a: '', b: 'a', c: 'b' }, 'abc'],
  [{ a: '', b: 'a', c: 'a', d: 'b', e: 'cd', f: 'e' }, 'a(bd|c)ef'],
  [{ a: '', b: '', c: 'ab', d: 'b' }, '(a|b)(c|d)'],
])('the links %j are laid out as %s', (links, layout) => {
  expect(shown(structureOf(tasksOf(links)))).toBe(layout);
});

test('each task runs once, after all that lead to it', () => {
  const names = [...'abcdefgh'];
  const links = fc.record(Object.fromEntries(names.map((name, at) => [name, fc.subarray(names.slice(0, at))])));
  const holds = (given) => {
    const found = endedBefore(structureOf(tasksOf(given)));
    expect(found.map(([name]) => name).sort()).toEqual(names);
    for (const [name, before] of found) expect(before).toEqual(expect.arrayContaining(given[name]));
  };
  fc.assert(fc.property(links, holds), { seed: 7 });
});
