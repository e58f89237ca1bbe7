import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ANY, INTEGER, listOf, objectOf, TEXT } from '#model/fields.ts';
import { runQuery } from './query.ts';

const settings = { lookups: {}, timezone: 'Europe/Berlin', org: 'acme' };
const run = (formula, x = null, { as = ANY, type = ANY, ...options } = {}) =>
  runQuery({ formula, types: { x: type }, as, label: 'temp.y' }, { x }, { settings, xml: 'object', ...options });

describe('group by', () => {
  const x = [
    { city: 'Oslo', kind: 'a', n: 1 },
    { city: 'Pune', kind: 'a', n: 2 },
    { city: 'Oslo', kind: 'b', n: 4 },
    { city: null, kind: 'a', n: 8 },
    { city: 'Oslo', kind: 'a', n: 16 },
    { city: '', kind: 'a', n: 32 },
  ];

  test.each([
    ["for $r in $x group by $c := $r/city return $c || '=' || sum($r/n)", ['Oslo=21', 'Pune=2', '=8', '=32']],
    ['for $r in $x let $c := $r.city, $k := $r.kind group by $c, $k return sum($r.n)', [17, 2, 4, 8, 32]],
    ["for $r at $i in $x group by $k := $r/kind order by count($r) return string-join($i, '')", ['3', '12456']],
    ['for $r in $x group by $c := $r/city where count($r) > 1 return $r', [x[0], x[2], x[4]]],
    ['for $n in 1 to 6 group by $odd := $n mod 2 return $odd + sum($n)', [10, 12]],
    ['for $r in $x[n > 99] group by $c := $r/city return 1', []],
  ])('%s', async (formula, expected) => {
    expect(await run(formula, x)).toEqual(expected);
  });
});

describe('sorting', () => {
  const x = [
    { k: 'b', n: 10, id: '10000000000000000001' },
    { k: 'a', n: 9, id: '9007199254740995' },
    { k: null, n: '', id: 7 },
    { k: 'a', n: 2.5, id: '9007199254740993' },
  ];

  test.each([
    ['for $r at $i in $x order by $r/id return $i', [3, 4, 2, 1]],
    ['for $r at $i in $x order by $r/n return $i', [3, 4, 2, 1]],
    ['for $r at $i in $x order by $r/k return $i', [3, 2, 4, 1]],
    ['for $r at $i in $x order by $r/k empty greatest, $r/n return $i', [4, 2, 1, 3]],
    ['for $r at $i in $x order by $r/k descending return $i', [1, 2, 4, 3]],
    ['for $r at $i in $x order by $r/k descending empty greatest return $i', [3, 1, 2, 4]],
    ['for $r in $x let $all := ($r/n, 0) order by $r/id where $r/k return count($all) + $r/n', [4.5, 11, 12]],
    ['for $r in $x[n > 99] order by $r/n return $r', []],
    ['sort($x, (), function($r) { $r/k, $r/n })/n', ['', 2.5, 9, 10]],
    [
      "for $t at $i in ('2027-01-01T10:00:00', '2027-01-01T09:30:00Z') order by xs:dateTime($t) descending return $i",
      [2, 1],
    ],
  ])('%s is %j', async (formula, expected) => {
    expect(await run(formula, x)).toEqual(expected);
  });

  test('times that differ in their microseconds are not the same', async () => {
    const times = ['2027-01-01T10:00:00.123457Z', '2027-01-01T10:00:00.123456Z'];
    const options = { type: listOf({ type: 'datetime' }) };
    expect(await run('$x[2] < $x[1], min($x)', times, options)).toEqual([true, times[1]]);
  });
});

describe('values on their way through XML', () => {
  test('any JSON comes back as it went in, also from a loop and from within a new element', async () => {
    const json = fc.json({ maxDepth: 3 }).map((text) => JSON.parse(text));
    const property = fc.asyncProperty(json, async (value) => {
      expect(await run('try { $x } catch * { 0 }', value)).toEqual(value);
      expect(await run('for $item in $x return $item', [value])).toEqual([value]);
      expect(await run('<r>{$x}</r>', { value })).toEqual({ x: { value } });
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test('members that are copied keep their keys, their types and their being a list', async () => {
    const x = JSON.parse('{"first name": "007", "n": 7, "ok": false, "one": [1], "__proto__": {"a": null}}');
    expect(JSON.stringify(await run('<r>{$x/*}</r>', x))).toBe(JSON.stringify(x));
  });

  test('the mark of a box is in no XML and no attribute that a formula sees', async () => {
    expect(await run('util:toXML(<r>{$x/a}</r>), count($x/a/@*)', { a: 1 })).toEqual(['<r><a>1</a></r>', 0]);
  });

  test('members compare and sort by their types', async () => {
    const x = [{ n: 10 }, { n: 9 }, { n: null }];
    expect(await run('for $r in $x where exists($r/n) order by $r/n return $r.n', x)).toEqual([9, 10]);
    expect(await run('$x[1]/n > $x[2]/n', x)).toBe(true);
  });

  test('an item is found by its position or by a member, also in a loop', async () => {
    const x = [{ id: 1, k: 'a' }, { id: '2', k: 'b' }, null];
    expect(await run("for $i in (2, '1', 9) return $x[$i]/k", x)).toEqual(['b', 'a']);
    expect(await run('for $i in (2, 1, 9) return $x[ID = $i]/k', x)).toEqual(['b', 'a']);
  });

  test('an attribute is found in XML, and in the object that XML has become', async () => {
    expect(await run('<a id="1"/>/@id + util:simplifyXml(<a id="2"><b/></a>)/@id + <a><b id="4"/></a>//@id')).toBe(7);
  });

  test('a path keeps the order of the list that it starts from', async () => {
    expect(await run('reverse($x)/n', [{ n: 1 }, { n: 2 }])).toEqual([2, 1]);
  });

  test('// finds names at any depth, in order, each once', async () => {
    expect(await run('$x//id', { a: { ID: 1 }, id: 2, b: [{ id: [3, 4] }] })).toEqual([1, 2, 3, 4]);
  });

  test.each([
    [ANY, 'object', { n: '1' }],
    [ANY, 'text', '<r><n>1</n></r>'],
    [TEXT, 'object', '<r><n>1</n></r>'],
    [objectOf({ N: listOf(INTEGER), other: TEXT }), 'text', { N: [1], other: null }],
  ])('XML for %j, where it would be %s, is %j', async (as, xml, expected) => {
    expect(await run('<r><n>1</n></r>', null, { as, xml })).toEqual(expected);
  });
});

test.each([
  ["let $o := <o><l q='2'/><l q='5'/></o> return sum($o/l/@q)", 7],
  ["string-join(for $w in tokenize('b a c', ' ') order by $w return upper-case($w), '-')", 'A-B-C'],
  ['for $a in (2, 1, 3) let $b := $a * 2 order by $a descending return $b', [6, 4, 2]],
  [
    "for $r in (<r k='a' n='2'/>, <r k='b' n='1'/>, <r k='a' n='1'/>) order by $r/@k, $r/@n return $r/@k || $r/@n",
    ['a1', 'a2', 'b1'],
  ],
  ["string(xs:date('2024-02-28') + xs:dayTimeDuration('P2D'))", '2024-03-01'],
  ["xs:dateTime('2027-03-28T12:00:00') - xs:dateTime('2027-03-27T12:00:00')", 'PT23H'],
  ["xs:date('2027-03-29') - xs:date('2027-03-27')", 'P2D'],
  ["xs:dateTime('2027-01-01T01:00:00') = xs:dateTime('2027-01-01T00:00:00Z')", true],
  [
    "xs:dayTimeDuration('P1D') * 1.5, 2 * xs:dayTimeDuration('PT1H'), xs:dayTimeDuration('P1D') div xs:dayTimeDuration('PT1H')",
    ['P1DT12H', 'PT2H', 24],
  ],
  ["format-dateTime(xs:dateTime('2027-01-01T10:00:00-03:30'), '[H01]:[m01][Z] [[x]]')", '10:00-03:30 [x]'],
  ["xs:date('2027-01-01') instance of xs:date, (1 + 1) instance of xs:integer", [true, true]],
  ['5.5 mod 0.1, 3000000000 + 1, sum((0.1, 0.2, 0.3)), sum(())', [0, 3000000001, 0.6, 0]],
  [
    "format-number(0, '#,##0.00'), format-number(-1234567.891, '#,##0.00'), format-number(0.25, '0%'), format-number(7, '000')",
    ['0.00', '-1,234,567.89', '25%', '007'],
  ],
  ["substring('12345', 1.5, 2.6), substring('12345', 0, 3), substring('😀ab', 2)", ['234', '12', 'ab']],
  [
    "matches('é', '^\\w$'), matches('a-b', 'a\\-b'), matches('e', '[a-z-[aeiou]]'), matches('a.b', 'a . b', 'x'), matches('axb', 'a.b', 'q')",
    [true, true, false, true, false],
  ],
  ["replace('abc', '(b)', '\\$$10')", 'a$b0c'],
  [
    "util:toXML(analyze-string('<ab', '((a)(x)?)(b)'))",
    '<analyze-string-result xmlns="http://www.w3.org/2005/xpath-functions"><non-match>&lt;</non-match><match><group nr="1"><group nr="2">a</group></group><group nr="4">b</group></match></analyze-string-result>',
  ],
  ["analyze-string('a1b22', '(\\d+)')//fn:group[@nr = 1] ! string()", ['1', '22']],
  ["tokenize('a1b', '(\\d)')", ['a', 'b']],
  ["for $t in ('1', 'x') return try { xs:integer($t) } catch * { -1 }", [1, -1]],
  ["('1', 'x')[try { xs:integer(.) > 0 } catch * { false() }]", ['1']],
  [
    "let $d := xs:date('2027-01-01') return try { try { $d + 1 } catch err:FOAR0001 { 1 } } catch * { $d instance of xs:date }",
    true,
  ],
  ["try { parse-xml('<a>') } catch * { 'try { x }' }", 'try { x }'],
  [
    'declare variable $n := 2; declare function local:f($k as xs:integer) { if ($k = 0) then 1 else $n * local:f($k - 1) }; local:f(3)',
    8,
  ],
  ['typeswitch (1) case xs:string return 1 case xs:integer return 2 default return 3', 2],
  ["('2027-02-28', '2027-02-30', '') ! (. castable as xs:date), () castable as xs:date?", [true, false, false, true]],
  ['every $n in (1, 2) satisfies $n > 0', true],
  ['<a n="{0.1 + 0.2}">{1, 2}{"x"}</a> => util:toXML()', '<a n="0.3">1 2x</a>'],
  ["util:toXML(element { 'a' } { attribute b { 1 }, text { 'c' } })", '<a b="1">c</a>'],
  [
    "util:toInteger('9007199254740993'), util:toDecimal(' -9007199254740993.00 kg')",
    ['9007199254740993', '-9007199254740993'],
  ],
  ["util:toInteger('-2.5'), util:toDecimal('.50'), util:toDecimal('n/a'), util:toDecimal('')", [-3, 0.5, 0]],
  [
    "(0, -1234, 1234) ! format-number(., '0.0e0'), format-number(-5, '0.0e0;(0.0e0)')",
    ['0.0e0', '-1.2e3', '1.2e3', '(5.0e0)'],
  ],
  ["string-to-codepoints('😀a')", [0x1f600, 97]],
  ['deep-equal(<a x="1" y="2"><b/></a>, <a y="2" x="1"><b/></a>), deep-equal(<a x="1"/>, <a x="2"/>)', [true, false]],
  ["date:toChar('2027-02-01T15:04:05.123', 'WW W J SSSSS NS YYY Y')", '05 1 2461438 54245 123000000 027 7'],
  [
    "date:toDate('2027032', 'YYYYDDD'), date:toDate('1Feb27 3:04 p.m.', 'DDMONRR HH12:MI A.M.')",
    ['2027-02-01T00:00:00', '2027-02-01T15:04:00'],
  ],
  ["date:dateDiff('2027-04-16', '2027-01-01', 'MM'), date:dateDiff('2027-02-01', '2027-01-31', 'MM')", [3.5, 0]],
  ["('HH', 'DD') ! date:dateDiff('2027-03-29T00:00:00+02:00', '2027-03-28T00:00:00+01:00', .)", [23, 1]],
  ['let $a := (let $a := 1 return $a + $a) return $a + $a', 4],
  ['let $a := (function($a as xs:double) { $a + $a })(1) return $a + $a', 4],
  ['<a><b/><c/><d/></a>/d/preceding-sibling::*[1]/name()', 'c'],
])('%s is %j', async (formula, expected) => {
  expect(await run(formula)).toEqual(expected);
});

describe('faults', () => {
  test.each([
    ['1 div 0', 'Formula.Failed', 'Division by zero.'],
    ["xs:date('2027-02-30')", 'Formula.Failed', 'is not a real date'],
    ["number('x')", 'Formula.Failed', 'NaN'],
    ["'9007199254740993' + 1", 'Formula.Failed', 'too many digits'],
    ["xs:date('2027-01-01') + 1", 'Formula.Failed', 'xs:dayTimeDuration'],
    ["matches('a', '(')", 'Formula.Failed', 'not a regular expression'],
    ["date:toDate('31/02/2027', 'DD/MM/YYYY')", 'Formula.Failed', 'of the form DD/MM/YYYY'],
    ["date:toDate('2027111', 'YYYYMMDD')", 'Formula.Failed', 'of the form YYYYMMDD'],
    ["date:toDate('2027366', 'YYYYDDD')", 'Formula.Failed', 'of the form YYYYDDD'],
    ["date:toChar(current-dateTime(), 'yyyy-MM-dd HH:mm:ss')", 'Formula.Failed', 'Minutes are MI'],
    ["util:toDecimal('12345678901234567890.12')", 'Formula.Failed', 'too many digits'],
    ["format-number(1e21, '0')", 'Formula.Failed', 'too large'],
    ['exactly-one((1, 2))', 'Formula.Failed', 'exactly-one'],
    [`parse-xml('<!DOCTYPE a [<!ENTITY x SYSTEM "a.txt">]><a>&amp;x;</a>')`, 'Formula.Failed', 'has a DTD'],
    ['declare function local:f($n) { local:f($n) + 1 }; local:f(1)', 'Formula.Failed', 'too deeply'],
    ['count(1 to 1000000000)', 'Data.TooLarge', 'items'],
    ["try { fold-left(1 to 40, 'x', function($s, $n) { $s || $s }) } catch * { 1 }", 'Data.TooLarge', 'characters'],
  ])('%s is %s', async (formula, code, reason) => {
    await expect(run(formula)).rejects.toMatchObject({ fault: { code, reason: expect.stringContaining(reason) } });
  });

  test('a formula that runs away is ended, even within a try, and the next one runs', async () => {
    const runaway = run(`try { matches('${'a'.repeat(60)}!', '^(a+)+$') } catch * { 1 }`, null, { milliseconds: 300 });
    await expect(runaway).rejects.toMatchObject({
      fault: { code: 'Timeout', reason: expect.stringContaining('temp.y') },
    });
    expect(await run("matches('a', 'a')")).toBe(true);
  });
});
