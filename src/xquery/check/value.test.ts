import { describe, expect, test } from 'vitest';
import { ANY, BOOLEAN, INTEGER, listOf, objectOf, required, TEXT } from '#model/fields.ts';
import { formulas, lint } from '#test/support/process-formula.ts';

const NUMBER = { type: 'number' };
const ROW = objectOf({ iso: TEXT, qty: INTEGER, owner: objectOf({ name: TEXT }) });
const { compile, compileYaml, value, problem } = formulas(
  {
    'input.UserID': required(TEXT),
    'temp.a': TEXT,
    'temp.b': INTEGER,
    'temp.c': INTEGER,
    'temp.ok': BOOLEAN,
    'temp.row': ROW,
    'temp.rows': listOf(ROW),
    'temp.x': ANY,
  },
  { lookups: { Dirs: { IN: '/in' } } },
);

describe('what is written', () => {
  test.each([
    ['10.50', undefined, 10.5],
    ['10.50', TEXT, '10.50'],
    ['"10.50"', undefined, '10.50'],
    ['01234', undefined, '01234'],
    ['01234', INTEGER, 1234],
    ['9007199254740993', INTEGER, '9007199254740993'],
    ['5', TEXT, '5'],
    ['a', listOf(TEXT), ['a']],
    ['[1.10, { a: [] }]', undefined, [1.1, { a: [] }]],
    ['"="', undefined, '='],
    ['=== Report ===', undefined, '=== Report ==='],
    ['"{$$a} p { color: red } {% 1 %}"', undefined, '{$a} p { color: red } {% 1 %}'],
    ["= lookup('Dirs', 'IN') || '/a'", undefined, '/in/a'],
  ])('%s for %j is the constant %j', (yaml, as, expected) => {
    const { expression, problems } = compileYaml(`value: ${yaml}`, { as });
    expect([expression.constant, problems]).toEqual([{ value: expected }, []]);
  });

  test('a datum is never evaluated, whatever it looks like', async () => {
    const a = '= 1 + 1 {$temp.b} {% 2 %} "\\';
    expect(await value({ t: '<{$temp.a}>', f: '= $temp.a' }, { 'temp.a': a })).toEqual({ t: `<${a}>`, f: a });
  });

  test('any formula that begins with $ may stand in text, among other braces', async () => {
    const written = `{"n": {$temp.b + 1}, "s": "{$temp.a || '}'}", "big": {$temp.rows[qty > 1]/iso}}`;
    const values = { 'temp.b': 1, 'temp.rows': [{ iso: 'A', qty: 2 }] };
    expect(await value(written, values)).toBe('{"n": 2, "s": "}", "big": A}');
  });

  test('in HTML the fields are escaped, and the markup is not', async () => {
    const values = { 'temp.a': `<i>&"'` };
    expect(await value('<b>{$temp.a}</b>', values, { escape: 'html' })).toBe('<b>&lt;i&gt;&amp;&quot;&#39;</b>');
  });

  test('a written list keeps each item as one, even a list or a null', async () => {
    const written = ['= $temp.x', '= $temp.rows', '= $temp.a', ['= $temp.b'], []];
    expect(await value(written, { 'temp.x': [[1]], 'temp.b': 2 })).toEqual([[[1]], [], null, [2], []]);
  });

  test('a map for a known object has its keys in their declared spelling, and all of them', async () => {
    const as = objectOf({ Id: INTEGER, tags: listOf(TEXT), mode: { type: 'text', default: 'fast' } });
    expect(await value({ id: '= $temp.a' }, { 'temp.a': '7' }, { as })).toEqual({ Id: 7, tags: [], mode: 'fast' });
  });

  test('an id of 16 digits keeps them all in text and in JSON', async () => {
    const values = { 'temp.b': 1234567890123456, 'temp.x': { id: 1234567890123456 } };
    expect(await value('{$temp.b} {$temp.x}', values)).toBe('1234567890123456 {"id":1234567890123456}');
  });

  test('a long template stays within the depth that AWS allows', async () => {
    expect(await value('{$temp.a},'.repeat(200), { 'temp.a': 'x' })).toBe('x,'.repeat(200));
  });

  test('a formula too deep for a machine is left to the function', async () => {
    const { calls, run } = compile(`= $temp.b${' + 1'.repeat(240)}`);
    expect([calls.length, await run({ 'temp.b': 1 })]).toEqual([1, 241]);
  });

  test('a long switch stays right', async () => {
    const cases = Array.from({ length: 60 }, (_, index) => `case ${index} return 'v${index}'`).join(' ');
    expect(await value(`= switch ($temp.b) ${cases} default return ()`, { 'temp.b': 59 })).toBe('v59');
  });
});

describe('in the machine', () => {
  test.each([
    ["'Hello User: ' || $input.UserID", '("Hello User: " & $input_UserID)'],
    ["$temp.a = 'x'", '($temp_a = "x")'],
    ['$temp.b > 5', '($temp_b != null and $number($temp_b) > 5)'],
    ['$temp.row.OWNER.name', '($exists($temp_row.owner.name) ? $temp_row.owner.name : null)'],
    ['list:head($temp.rows)', '($count($temp_rows) > 0 ? $temp_rows[0] : null)'],
    ['list:tail($temp.rows)', '$append([], $filter($temp_rows, function($_v, $_i) { $_i > 0 })[])'],
  ])('%s is %s, and cannot fail', (formula, code) => {
    expect(compile(`= ${formula}`).expression).toMatchObject({ code, fallible: false, volatile: false });
  });

  test.each(['$temp.x.a || $temp.x[1]/b', '$temp.x = 200', '$temp.b < $temp.c', 'let $r := $temp.row return $r/iso'])(
    '%s needs no function, cannot fail, and is JSONata that AWS takes',
    (formula) => {
      const { expression, calls } = compile(`= ${formula}`);
      expect([calls, expression.fallible, lint(expression)]).toEqual([[], false, []]);
    },
  );

  test('the clock and new ids are volatile', () => {
    expect(['= util:generateUUID()', '= current-date()'].map((each) => compile(each).expression.volatile)).toEqual([
      true,
      true,
    ]);
  });

  test('the function is sent only the fields that the formula reads', () => {
    expect(compile('= sum($temp.rows.qty) + $temp.b').calls.map(({ reads }) => reads)).toEqual([
      ['temp_rows', 'temp_b'],
    ]);
  });

  test("XQuery's ? reaches into a field too", async () => {
    expect(await value('= $temp.x?list?2', { 'temp.x': { list: ['a', 'b'] } })).toBe('b');
  });

  test('a field of a let does not hide a field of the process', async () => {
    expect(await value('= let $temp := 1 return $temp.b + $temp', { 'temp.b': 2 })).toBe(3);
  });

  test.each([
    ['$temp.a', { 'temp.a': '' }, false],
    ['= $temp.ok', {}, false],
    ['$temp.rows', { 'temp.rows': [{}, {}] }, true],
    ['$temp.rows[qty > 1]', { 'temp.rows': [{ qty: 1 }] }, false],
    ['$temp.rows[qty > 1]', { 'temp.rows': [{ qty: 2 }] }, true],
    ['$temp.b eq 1', {}, false],
  ])('the condition %s over %j is %s', async (formula, values, expected) => {
    expect(await value(formula, values, { condition: true })).toBe(expected);
  });

  test('a value that does not fit is a fault that names the field and the value', async () => {
    const converting = value('= $temp.a', { 'temp.a': '1,5' }, { as: NUMBER, label: 'output.Total' });
    await expect(converting).rejects.toMatchObject({
      message: 'output.Total should be a number such as 1200.5, not "1,5".',
    });
  });
});

describe('problems', () => {
  test.each([
    [
      "= 'a' || $input.UserIdd",
      'unknown-field',
      '$input.UserIdd',
      'There is no input field "UserIdd". Did you mean "UserID"?',
    ],
    ['Dear {$temp.row.owner.nam},', 'unknown-field', 'nam', 'Did you mean "name"?'],
    ['= $temp.rows[qty > 1]/owner/qty', 'unknown-field', 'qty', 'Choose from name.'],
    ['= for $r in $temp.rows return $r.isoo', 'unknown-field', 'isoo', 'Did you mean "iso"?'],
    ['= $temp.a.b', 'unknown-field', 'b', 'of type text, which has no fields'],
    ['= $temp.b-1', 'unknown-field', '$temp.b-1', 'write $temp.b - 1'],
    ['= $temp.row.qty-1', 'unknown-field', 'qty-1', 'write qty - 1'],
    ['= $UserID', 'unknown-field', '$UserID', 'Did you mean $input.UserID?'],
    ['= $input', 'unknown-field', '$input', 'By itself it is no value. Name one of its fields, such as $input.'],
    ['= $temp.UserID', 'unknown-field', '$temp.UserID', 'Did you mean $input.UserID?'],
    ['= $temp.a = OK', 'formula-syntax', 'OK', 'Did you mean $temp.ok?'],
    ['= $temp.a = Done', 'formula-syntax', 'Done', "'Done'"],
    ['= input.UserID', 'formula-syntax', 'input.UserID', 'Did you mean $input.UserID?'],
    ['= $temp.ok = true', 'formula-syntax', 'true', 'true()'],
    ['$input.UserID', 'missing-equals', '$input.UserID', '"= $input.UserID"'],
    ['= $temp.a || ‘x’', 'curly-quotes', '‘', "$temp.a || 'x'"],
    ['= fn:uper-case($temp.a)', 'unknown-function', 'uper-case', 'Did you mean "upper-case"?'],
    ['= iif(1, 2, 3)', 'unknown-function', 'iif', 'Did you mean "util:iif"?'],
    ["= doc('a.xml')", 'unknown-function', 'doc', 'can read a file or a URL'],
    ["= fontoxpath:evaluate('1', map {})", 'unknown-function', 'fontoxpath:evaluate', 'no function'],
    ['= substring($temp.a)', 'wrong-arguments', 'substring', 'takes 2 or 3 arguments, not 1'],
    ["= lookup('Dir', 'IN')", 'unknown-name', 'Dir', 'Did you mean "Dirs"?'],
    ["= lookup('Dirs', 'OUT')", 'missing-lookup-key', 'OUT', 'Choose from IN.'],
    ['= $temp.b == 1', 'formula-syntax', '==', 'single "="'],
    ['= $temp.ok && $temp.ok', 'formula-syntax', '&&', '"and"'],
    ['= if ($temp.ok) then 1', 'formula-syntax', 'then', 'needs an "else"'],
    ["= concat('a', upper-case('b')", 'formula-syntax', '(', 'never closed'],
    ["= 'a' || 'b", 'formula-syntax', "'", 'no closing quote'],
    ["= 'a?b=1&c=2'", 'formula-syntax', '&', '&amp;'],
    ['= $temp.rows[1].iso', 'formula-syntax', '.', 'with "/"'],
    ['= 1 +', 'formula-syntax', '+', 'ends too early'],
    ['Dear {$temp.a', 'formula-syntax', '{$', 'no closing "}"'],
    ['= for $r in $temp.rows count $n return $n', 'formula-syntax', 'count', 'for $item at $n'],
    [
      "= for $r in $temp.rows order by $r/iso collation 'de' return $r",
      'formula-unsupported',
      'collation',
      'lower-case',
    ],
    ["= sort($temp.rows.iso, 'de')", 'formula-unsupported', 'sort', 'lower-case'],
    ['= for $r allowing empty in () return 1', 'formula-unsupported', '= for $r allowing empty in () return 1', '"if"'],
    ['= document { <a/> }', 'formula-unsupported', '= document { <a/> }', 'the element itself'],
  ])('%s is %s at %s', (written, code, marked, message) => {
    expect(problem(written)).toEqual({ code, marked, message: expect.stringContaining(message) });
  });

  test.each([
    ['soon', INTEGER, 'wrong-type', 'value should be a whole number such as 1200, not "soon".'],
    ['2027-02-30', { type: 'date' }, 'wrong-type', 'a real date'],
    ['c', { type: 'text', enum: ['a', 'b'] }, 'wrong-type', 'one of "a", "b"'],
    ['= $temp.row', INTEGER, 'wrong-type', 'of type object'],
    ['= $temp.rows', TEXT, 'wrong-type', 'util:toJSON'],
    [{ nam: 'a' }, objectOf({ name: required(TEXT) }), 'unknown-key', 'Did you mean "name"?'],
    [{}, objectOf({ name: required(TEXT) }), 'missing-key', '"name"'],
  ])('%j for %j is %s', (written, as, code, message) => {
    expect(problem(written, { as })).toMatchObject({ code, message: expect.stringContaining(message) });
  });

  test('after a problem the value is a null of any type', () => {
    expect(compileYaml('value: = $nope', { as: INTEGER }).expression).toMatchObject({ code: 'null', type: ANY });
  });

  test.each([`${'('.repeat(5000)}1${')'.repeat(5000)}`, `1${' + 1'.repeat(20_000)}`])(
    'a formula that nests without end is a problem',
    (formula) => {
      expect(problem(`= ${formula}`).message).toMatch(/too deeply/);
    },
  );
});
