import { diffLines } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadDefinitions } from '#loader/load.ts';
import { memoryFiles } from '#loader/project-files.ts';
import { applyEdit } from './apply.ts';
import { edited, startsWith, valueAt } from './edit.ts';
import { readDocuments, spanAt } from './read.ts';

const FIRST = '# The first.\nkind: lookup\nname: Other\nvalues: {a: 1}\n---\n';
const PROCESS = `kind: process
name: 'Orders'   # as the ERP calls it
input:
    # Both come from the shop.
    id: {type: text, required: true}  # never empty
    zip: { type: text, default: 01234 }

output: {}
temp:
steps:
# First of all.
- name: Check  # quick
  decide:
    - when: "$input.id = ''"
      steps:
        # It cannot go on.
        - throw: { code: NoId }
        # - end: true
    - otherwise: []

# Tell them.
- email:
    to: [a@example.com,  # Ann
      b@example.com]
    text: |  # plain
      Hello,

      # not a comment
    subject: >-
      One
      line
    # cc: later

- assign:  # last
    temp.a: = 1
    temp.b:
      - - 1
        - 2
      - k: v
`;

const set = (path, value, before) => ({ op: 'set', path, value, before });

/** The lines that an edit takes away and adds. */
function change(edit, text = PROCESS) {
  return diffLines(text, applyEdit(text, 0, edit))
    .filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) => value.match(/.*\n/g).map((line) => `${added ? '+' : '-'}${line.slice(0, -1)}`));
}

test('a new value keeps the quotes and the comment of the old one', () => {
  expect(change(set(['name'], 'Sales'))).toEqual([
    "-name: 'Orders'   # as the ERP calls it",
    "+name: 'Sales'   # as the ERP calls it",
  ]);
  expect(change(set(['input', 'id', 'type'], 'date'))[1]).toBe('+    id: {type: date, required: true}  # never empty');
});

test('a new key is indented as its neighbours are, and goes where it is asked to', () => {
  expect(change(set(['input', 'day'], 'date'))).toEqual(['+    day: date']);
  expect(applyEdit('kind: process\nsteps: []\n', 0, set(['input'], { a: 'text' }, ['steps']))).toBe(
    'kind: process\ninput:\n  a: text\nsteps: []\n',
  );
});

test.each([
  ['01234', '"01234"'],
  ['Order #12', '"Order #12"'],
  ['{$input.a}', '"{$input.a}"'],
  ['! ISNULL(x)', '"! ISNULL(x)"'],
  ['no', '"no"'],
  ['*.csv', '"*.csv"'],
  ["= 'User: ' || $x", `"= 'User: ' || $x"`],
  ['= concat($a, $b)', '= concat($a, $b)'],
])('%s is written as %s', (value, yaml) => {
  expect(applyEdit('a: b\n', 0, set(['a'], value))).toBe(`a: ${yaml}\n`);
});

test('a step takes its comments with it into another list', () => {
  const edit = {
    op: 'move',
    path: ['steps', 0, 'decide', 0, 'steps', 0],
    to: ['steps', 0, 'decide', 1, 'otherwise', 0],
  };
  expect(applyEdit(PROCESS, 0, edit)).toContain(`      steps: []
        # - end: true
    - otherwise:
        # It cannot go on.
        - throw: { code: NoId }
`);
});

const SHARED = `a:
  fields: &shared
    x: 1  # first
    y: 2
b:
  fields: *shared
c: { fields: *shared }
`;

test.each(['a', 'b', 'c'])('what an anchor shares is changed where it is written, when %s is edited', (place) => {
  const at = (key) => [place, 'fields', key];
  expect(change(set(at('y'), 3), SHARED)).toEqual(['-    y: 2', '+    y: 3']);
  expect(change(set(at('z'), 3), SHARED)).toEqual(['+    z: 3']);
  expect(change({ op: 'remove', path: at('y') }, SHARED)).toEqual(['-    y: 2']);
  expect(change({ op: 'rename', path: at('y'), key: 'z' }, SHARED)).toEqual(['-    y: 2', '+    z: 2']);
  expect(applyEdit(SHARED, 0, { op: 'move', path: at('y'), to: at(0) })).toContain('&shared\n    y: 2\n    x: 1');
});

test('an anchor stays when its last key is deleted, and when a first is added', () => {
  const [full, empty] = ['a: &shared\n  x: 1\nb: *shared\n', 'a: &shared {}\nb: *shared\n'];
  expect(applyEdit(full, 0, { op: 'remove', path: ['b', 'x'] })).toBe(empty);
  expect(applyEdit(empty, 0, set(['b', 'x'], 1))).toBe(full);
});

test('when what holds an anchor goes, its next alias takes the value over', () => {
  const rest = 'b:\n  fields: &shared\n    x: 1\n    y: 2\nc: { fields: *shared }\n';
  expect(applyEdit(SHARED, 0, { op: 'remove', path: ['a'] })).toBe(rest);
  expect(applyEdit(SHARED, 0, set(['a'], 'text'))).toBe(`a: text\n${rest}`);
  expect(applyEdit(rest, 0, { op: 'remove', path: ['b'] })).toBe('c: { fields: &shared { x: 1, y: 2 } }\n');
});

test('a change that cannot be written as it is meant is refused', () => {
  expect(
    applyEdit('a: &base { x: 1 }\nb: { <<: *base, y: 2 }\n', 0, { op: 'remove', path: ['b', 'x'] }),
  ).toBeUndefined();
});

const awkward = fc.constantFrom(
  ...[
    '',
    ' ',
    '01234',
    '1.10',
    'null',
    'NULL',
    'true',
    '~',
    '<<',
    '---',
    '- a',
    'a: b',
    'a #b',
    '#a',
    '{$input.a}',
    '&a',
    '*a',
    '!a',
  ],
  ...[
    '= f($a, $b)',
    `it's "so"`,
    'C:\\temp\\new',
    '“Hi”',
    'one\ntwo',
    'one\n\n  two\n',
    '\ttab',
    'a\r\nb',
    'é😀',
    '|',
    '$&',
  ],
);
const text = fc.oneof(awkward, fc.string({ maxLength: 8 }), fc.string({ unit: 'binary', maxLength: 3 }));
const key = text.filter((each) => !/^(\d+|<<|__proto__)$/.test(each));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null)),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(key, tie('value'), { maxKeys: 2, noNullPrototype: true }),
  ),
}));

function pathsOf(root, path = []) {
  const here = valueAt(root, path);
  const keys = Array.isArray(here) ? [...here.keys()] : Object.keys(typeof here === 'object' ? (here ?? {}) : {});
  return keys.flatMap((each) => [[...path, each], ...pathsOf(root, [...path, each])]);
}

/** An edit that makes sense for the document as it is now. */
function editFor(root, { op, first, second, key, value }) {
  const paths = pathsOf(root).filter(([top]) => !['kind', 'name', 'description'].includes(top));
  const path = paths[first % paths.length] ?? ['steps'];
  const holder = valueAt(root, path.slice(0, -1));
  const slotsOf = (at) => [...Object.keys(valueAt(root, at)), ''].map((_, index) => [...at, index]);
  const slots = paths.filter((each) => Array.isArray(valueAt(root, each))).flatMap(slotsOf);
  const pick = (list) => list[second % list.length];
  const isKey = !Array.isArray(holder);
  const isFree = isKey && !Object.hasOwn(holder, key);
  if (op === 'add' && isFree) return set([...path.slice(0, -1), key], value, [path.at(-1)]);
  if (op === 'rename' && isFree) return { op, path, key };
  if (op === 'insert' && slots.length > 0) return { op, path: pick(slots), value };
  if (op === 'move')
    return {
      op,
      path,
      to: pick(isKey ? slotsOf(path.slice(0, -1)) : slots.filter((to) => !startsWith(to.slice(0, -1), path))),
    };
  return op === 'remove' && paths.length > 0 ? { op, path } : set(path, value);
}

const commentsOf = (yaml) =>
  yaml.match(/# (as the|Both|never|First of|It cannot|Tell|- end|cc|quick|Ann|plain|last)/g) ?? [];

test('any edits mean to the compiler what they say, and leave the rest of the file as it was', () => {
  const ops = fc.constantFrom('set', 'add', 'insert', 'remove', 'rename', 'move');
  const wishes = fc.array(fc.record({ op: ops, first: fc.nat(), second: fc.nat(), key, value }), {
    maxLength: 4,
    minLength: 1,
  });
  const property = fc.property(wishes, fc.constantFrom('\n', '\r\n', '\r'), fc.boolean(), (all, ending, isCut) => {
    let before = (FIRST + PROCESS).slice(0, isCut ? -1 : undefined).replaceAll('\n', ending);
    for (const wish of all) {
      const { document, value: root } = readDocuments(before)[1];
      const edit = editFor(root, wish);
      const after = applyEdit(before, 1, edit);
      expect(after, `${JSON.stringify(edit)}\n${before}`).toBeDefined();

      const problems = [];
      const [, { kind, name, keys }] = loadDefinitions('/p', memoryFiles('/p', { 'a.yaml': after }), problems);
      expect(problems).toEqual([]);
      expect({ kind, name, ...keys }).toEqual(edited(root, edit));
      expect(new Set(after.match(/\r\n?|\n/g))).toEqual(new Set([ending]));

      // Of what holds the edited entry, only the lines that it shares with it may change.
      const [start, end] = spanAt(before.replace(/\r(?!\n)/g, '\n'), document, edit.path);
      const isNew = valueAt(root, edit.path) === undefined || edit.op === 'insert';
      const outside =
        isNew || edit.op === 'rename' ? before : before.slice(0, start) + before.slice(end).replace(/^.*/, '');
      const lost = commentsOf(outside).filter((each) => !after.includes(each));
      expect(
        lost.filter((each) => !(edit.op !== 'set' && /cc|- end/.test(each))),
        `${JSON.stringify(edit)}\n${before}`,
      ).toEqual([]);
      if (edit.op === 'set' && !isNew) {
        const kept = before.slice(0, start).replace(/.*$/, '');
        expect(after.startsWith(kept) && after.trimEnd().endsWith(before.slice(end).replace(/^.*/, '').trimEnd())).toBe(
          true,
        );
      }
      expect(after.startsWith(FIRST.replaceAll('\n', ending))).toBe(true);
      before = after;
    }
  });
  fc.assert(property, { seed: 8, numRuns: 200 });
});
