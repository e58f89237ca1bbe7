import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ANY, BOOLEAN, INTEGER, listOf, objectOf, TEXT } from '#model/fields.ts';
import { convertValue } from '#xquery/syntax/convert.ts';
import { formulas, lint, yamlOf } from '../support/process-formula.ts';

// A formula means the same in a machine as in the `evaluate` function. For a longer search, set FORMULA_RUNS and FORMULA_SEED.
const options = { seed: Number(process.env.FORMULA_SEED ?? 1), numRuns: Number(process.env.FORMULA_RUNS ?? 250) };

const NUMBER = { type: 'number' };
const DATE = { type: 'date' };
const ROW = objectOf({ id: INTEGER, Name: TEXT, tags: listOf(TEXT), inner: objectOf({ ok: BOOLEAN }) });

const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...'aB é😀\'"\\\t\n\u00a0<&$.,', '{% ', ' %}', '{$temp.s}'), maxLength: 4 }),
  fc.constantFrom(
    '',
    ' ',
    'a',
    '0',
    '1',
    '007',
    ' 12 ',
    '-.5',
    '5.',
    '1e3',
    '+1.0',
    '0x10',
    'true',
    'FALSE',
    '9007199254740993',
    '-009007199254740993.00',
    '9.007199254740993e15',
  ),
  fc.constantFrom(
    '2027-01-31',
    '2027-02-30',
    '2028-02-29Z',
    '2027-01-31T18:30:00.120Z',
    '2027-01-31 18:30',
    '2027-01-31t18:30-0330',
  ),
);
const integer = fc.oneof(fc.integer({ min: -3, max: 4 }), fc.constantFrom(1234567890123456, 2 ** 53 - 1, 2 ** 31));
const long = fc.constantFrom(
  '9007199254740993',
  '9007199254740995',
  '-9007199254740993',
  '9999999999999999999',
  '10000000000000000001',
);
const number = fc.oneof(
  integer,
  fc.constantFrom(0.1, 0.2, -2.5, 2.5, 1.005, 1000.1, 1 / 3, 1e-7, 1234567890123456.5, 1e19, 1e21),
);
const orUnset = (arbitrary) => fc.option(arbitrary, { freq: 4 });
const few = (arbitrary) => fc.array(arbitrary, { maxLength: 3 });
const key = fc.constantFrom('id', 'ID', 'name', 'tags', 'first name', '', 'constructor', 'length');
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, number, fc.boolean(), fc.constant(null)),
    few(tie('json')),
    fc.dictionary(key, tie('json'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const row = fc.record({
  id: orUnset(integer),
  Name: orUnset(text),
  tags: few(text),
  inner: orUnset(fc.record({ ok: orUnset(fc.boolean()) })),
});

const FIELDS = {
  s: [TEXT, text],
  t: [TEXT, text],
  i: [INTEGER, fc.oneof(integer, integer, long)],
  j: [INTEGER, fc.oneof(integer, integer, long)],
  n: [NUMBER, number],
  b: [BOOLEAN, fc.boolean()],
  d: [DATE, fc.constantFrom('2027-01-31', '2026-12-01')],
  row: [ROW, row],
  rows: [listOf(ROW), few(row)],
  words: [listOf(TEXT), few(orUnset(text))],
  grid: [listOf(listOf(INTEGER)), few(few(integer))],
  list: [{ type: 'list' }, few(json)],
  x: [ANY, json],
  y: [ANY, json],
};
const byField = (pick) =>
  Object.fromEntries(Object.entries(FIELDS).map(([name, each]) => [`temp.${name}`, pick(each)]));
const values = fc.record(byField(([, arbitrary]) => orUnset(arbitrary)));
const lookups = { Codes: { a: 'one', '': 2, '007': [1] } };
const { compileYaml, inFunction } = formulas(
  byField(([type]) => type),
  { lookups },
);

const PATHS = `row.id row/name row.tags row.inner.ok row[1]/inner/ok row/tags[1] rows.id rows/tags rows[1]/name rows[last()]/inner
  rows[2]/tags[1] x.id x/name x.tags.id x.constructor x.length x[1]/id list.id list[2] grid[1] words[$temp.i] grid[$temp.j]`;
const leaf = fc.oneof(
  fc.constantFrom(...Object.keys(FIELDS)).map((name) => `$temp.${name}`),
  fc.constantFrom(...PATHS.split(/\s+/)).map((path) => `$temp.${path}`),
  fc.oneof(
    text.map((each) => `'${each.replaceAll('&', '&amp;').replaceAll("'", "''")}'`),
    number.map((each) => `(${each})`),
  ),
  fc.constantFrom('()', 'true()', 'false()', '1', '2', '9007199254740993'),
);

/** Each # is an operand. */
const FORMS = [
  ...'|| + - * div idiv mod = != < <= > >= eq ne lt and or'.split(' ').map((operator) => `(# ${operator} #)`),
  ...`string upper-case lower-case normalize-space string-length not boolean empty exists count list:head list:tail abs floor ceiling
    round util:isNull util:toJSON xs:integer xs:decimal xs:boolean xs:string xs:date util:resolveURN`
    .split(/\s+/)
    .map((name) => `${name}(#)`),
  ...'concat contains starts-with ends-with substring-before substring-after string-join list:append util:in'
    .split(' ')
    .map((name) => `${name}(#, #)`),
  ...[
    '(if (#) then # else #)',
    'util:iif(#, #)',
    '(#, #)',
    '(#)[1]',
    '(#)[last()]',
    '(-#)',
    'round(#, 2)',
    "replace(#, '\\.', '/')",
    "tokenize(#, ',')",
  ],
  ...[
    'substring(#, 2)',
    'substring(#, 2, 1)',
    'substring(#, string-length(#) - 2, 2)',
    "lookup('Codes', #)",
    "lookup('Codes', #, #)",
  ],
  ...[
    '(let $v := # return $v)',
    '(let $v := # return ($v, #))',
    "(let $v := # return $v || '.' || $v)",
    '(switch (#) case # return # default return #)',
  ],
];

const formulaOf = (depth) =>
  depth === 0
    ? leaf
    : fc
        .tuple(
          fc.constantFrom(...FORMS),
          fc.array(fc.oneof(leaf, formulaOf(depth - 1)), { minLength: 4, maxLength: 4 }),
        )
        .map(([form, operands]) => form.split('#').reduce((all, part, index) => all + operands[index - 1] + part));

const outcome = (result) =>
  result.then(
    (value) => ({ value }),
    (error) => ({ failed: error.message }),
  );
const withoutReason = (result) => ('failed' in result ? 'failed' : result);

async function expectSame(formula, as, samples) {
  const { expression, calls, problems, run } = compileYaml(yamlOf(`= ${formula}`), { as });
  fc.pre(problems.length === 0 && calls.length === 0);
  expect(lint(expression)).toEqual([]);
  for (const given of samples) {
    const [machine, evaluated] = [await outcome(run(given)), await outcome(inFunction(formula, given, as))];
    const read = Object.entries(given).filter(([name]) => new RegExp(`${name}\\b`).test(formula));
    const shown = JSON.stringify({ formula, as, read, machine, evaluated });
    expect(withoutReason(machine), shown).toEqual(withoutReason(evaluated));
    if ('failed' in machine) expect(expression.fallible, shown).toBe(true);
    else
      expect(convertValue(machine.value, expression.type, 'value'), `${expression.type.type} ${shown}`).toEqual(
        machine.value,
      );
  }
}

const samples = fc.array(values, { minLength: 3, maxLength: 3 });

test('a formula gives the same in a machine as in the function, has the type that it claims, and fails only if it says it can', async () => {
  const property = fc.asyncProperty(
    fc.oneof(leaf, formulaOf(1), formulaOf(1), formulaOf(2)),
    samples,
    (formula, given) => expectSame(formula, ANY, given),
  );
  await fc.assert(property, { ...options, endOnFailure: true });
});

test('a value is converted to the same in a machine as in the function', async () => {
  const scalars = [TEXT, INTEGER, NUMBER, BOOLEAN, DATE, { type: 'datetime' }, { type: 'text', enum: ['a', '1'] }];
  const objects = [{ type: 'object' }, objectOf({ id: TEXT, name: { type: 'text', default: '?' }, tags: listOf(ANY) })];
  const target = fc
    .constantFrom(...scalars, ...objects)
    .chain((type) => fc.constantFrom(type, type, listOf(type), listOf(listOf(type))));
  await fc.assert(fc.asyncProperty(leaf, target, samples, expectSame), { ...options, endOnFailure: true });
});
