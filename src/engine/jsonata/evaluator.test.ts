import { expect, test } from 'vitest';
import { machine, pass, testEngine } from '#test/support/engine.ts';

const evaluate = (source, input = {}) =>
  testEngine(machine({ A: pass({ Output: `{% ${source} %}` }) }), { mode: 'EXPRESS' }).run(input);

test.each([
  ['$range(5, 1, -2)', [5, 3, 1]],
  ['[$range(1, 0, 1)]', []],
  ['$partition([1, 2, 3], 2.9)', [[1, 2], [3]]],
  ['$hash("abc", "SHA-1")', 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  ['$random(7) = $random(7) and $random(7) != $random(8)', true],
  ['$uuid() != $uuid()', true],
  ['$parse("null")', null],
  ['[1/0]', ['Infinity']],
  ['[$now(), $now("[Y]"), $millis()]', ['2027-01-01T00:00:00.000Z', '2027', 1798761600000]],
  [
    '($l := [[1], 2, [3, 4]]; $i := 0; $j := -0.5; $k := 3; { "a": $l[$i], "b": $l[$j], "c": $l[$k] })',
    { a: [1], b: [3, 4] },
  ],
  ['($l := [5, 6]; $all := true; $one := 7; $i := 0; [$l[$all], $one[$i]])', [5, 6, 7]],
  ['($l := [1..800000]; $i := 799999; $l[$i])', 800000],
  ['$count([1..873782])', 873782],
  ['($f := function($n) { $n = 0 ? 0 : 1 + $f($n - 1) }; $f(20))', 20],
  ['($f := function($n) { $n = 0 ? "end" : $f($n - 1) }; $f(2000))', 'end'],
  [`($f := function($n) { [$n, $n + 1] }; $count([${'$f(1),'.repeat(300)} 0]))`, 601],
  ['$count($keys([1..300]{ $string($): { "n": $ } }))', 300],
])('%s gives what it gives on AWS', async (source, expected) => {
  expect(await evaluate(source)).toMatchObject({ status: 'SUCCEEDED', output: expected });
});

test.each([
  ['1 + "a"', /T2002/],
  ['$error("mine")', /mine/],
  ['$parse("{")', /JSON/],
  ['$hash("a", "CRC")', /algorithm/],
  ['$partition([1], 0)', /at least 1/],
  ['{ "f": $string }', /unsupported result type/],
  ['$count([1..873783])', /memory limit/],
  ['$count($range(1, 1e9, 1))', /memory limit/],
  ['$length($reduce([1..23], function($s, $n) { $s & $s }, "x"))', /memory limit/],
  ['($f := function($n) { $n = 0 ? 0 : 1 + $f($n - 1) }; $f(200))', /Stack overflow/],
  [`1${' + 1'.repeat(120)}`, /Stack overflow/],
  ['($f := function() { $f() }; $f())', /timeout/],
])('%s fails the state', async (source, cause) => {
  const { failure } = await evaluate(source);
  expect(failure).toEqual({ error: 'States.QueryEvaluationError', cause: expect.stringMatching(cause) });
});

test('a list of one stays a list in a variable', async () => {
  const states = { A: pass({ Assign: { one: '{% [1, 2][$ > 1][] %}' } }), B: pass({ Output: '{% $one %}' }) };
  expect((await testEngine(machine(states)).run()).output).toEqual([2]);
});

test('data is never evaluated, and a key named __proto__ is data', async () => {
  const text = '{"a":"{% 1 + 1 %}","__proto__":{"b":1}}';
  expect(JSON.stringify((await evaluate('$states.input', JSON.parse(text))).output)).toBe(text);
});
