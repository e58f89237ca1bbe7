import { expect, test } from 'vitest';
import { RESOURCES } from '#model/asl.ts';
import { call, callAndWait, distributed, machine, map, parallel, pass } from '#test/support/engine.ts';
import { lintMachine } from './lint.ts';

const output = (source) => ({ A: pass({ Output: `{% ${source} %}` }) });
const catching = (...lists) => call('f', {}, { Catch: lists.map((ErrorEquals) => ({ ErrorEquals, Next: 'B' })) });
const assignX = pass({ Assign: { x: 1 } });

test.each([
  ['a missing Next target', { A: pass({ Next: 'C' }), B: pass() }, /goes on to "C"/],
  ['an unreachable state', { A: pass({ End: true }), B: pass() }, /"B": nothing leads to it/],
  ['one name in two branches', { P: parallel([{ A: pass() }, { A: pass() }]) }, /same name/],
  ['a name of 81 characters', { ['a'.repeat(81)]: pass() }, /1 to 80 characters/],
  ['a syntax error', output('1 +'), /Output is not JSONata/],
  ['an unclosed {%', { A: pass({ Output: { a: ['{% 1 '] } }) }, /Output\/a\[0\] begins with \{%/],
  ['ResultPath', { A: pass({ ResultPath: '$.a' }) }, /ResultPath/],
  ['$states.result in a Pass', output('$states.result'), /\$states.result/],
  ['$states.result in Arguments', { A: call('f', '{% $states.result %}') }, /\$states.result/],
  ['$states.errorOutput outside a Catch', { A: call('f', {}, { Output: '{% $states.errorOutput %}' }) }, /errorOutput/],
  ['a misspelt part of $states', output('$states.inputs'), /\$states.inputs/],
  ['the Map item outside ItemSelector', output('$states.context.Map.Item.Value'), /context.Map/],
  ['a token in a task that has none', { A: call('f', '{% $states.context.Task.Token %}') }, /context.Task/],
  ['$eval', output('$eval("1")'), /\$eval/],
  ['a top-level $', output('$.a'), /"\$" where there is no context/],
  ['a bare name', output('phone'), /"phone" where there is no context/],
  ['a bare name in a function', output('$map([1], function($v) { phone })'), /"phone"/],
  ['$$ in a filter', output('$x[a = $$.a]'), /\$\$/],
  ['the ?? of a later JSONata', output('$a ?? 1'), /not JSONata 2.0.6/],
  ['an inner scope that assigns an outer name', { M: map({ A: assignX }), B: assignX }, /outer scope/],
  ['an outer variable in an iteration', { B: assignX, M: distributed(output('$x')) }, /reads \$x from outside/],
  ['a bad variable name', { A: pass({ Assign: { 'a-b': 1 } }) }, /"a-b" cannot name/],
  ['a variable named states', { A: pass({ Assign: { states: 1 } }) }, /"states" cannot name/],
  ['Assign on Succeed', { A: { Type: 'Succeed', Assign: { a: 1 } } }, /Assign/],
  ['States.ALL before another catcher', { A: catching(['States.ALL'], ['X']), B: pass() }, /alone, and last/],
  ['States.ALL beside another name', { A: catching(['States.ALL', 'X']), B: pass() }, /alone, and last/],
  ['an invented States error', { A: catching(['States.Nope']), B: pass() }, /no such error/],
  ['an unknown action', { A: { Type: 'Task', Resource: 'arn:aws:states:::aws-sdk:s3:nope' } }, /not a known/],
  ['an invoke with no function', { A: call('f', {}, { Arguments: { Payload: 1 } }) }, /lacks FunctionName/],
  ['an unknown argument', { A: call('f', {}, { Arguments: { FunctionName: 'f', Body: 1 } }) }, /no argument Body/],
  ['a token that is not passed on', { A: call('f', {}, { Resource: RESOURCES.invokeAndWait }) }, /do not pass on/],
  ['a token in an Express iteration', { M: distributed({ A: callAndWait('f') }, {}, 'EXPRESS') }, /Express/],
  ['a Choice with no rules', { A: { Type: 'Choice', Choices: [], Default: 'B' }, B: pass() }, /Choices/],
  ['both Next and End', { A: pass({ Next: 'B', End: true }), B: pass() }, /one of Next and End/],
  ['a flow with no end', { A: pass({ Next: 'A' }) }, /has no end/],
  ['a Wait for nothing', { A: { Type: 'Wait' } }, /one of Seconds and Timestamp/],
  ['a fraction of a second', { A: { Type: 'Wait', Seconds: 0.5 } }, /whole number/],
  [
    'a retry with no interval',
    { A: call('f', {}, { Retry: [{ ErrorEquals: ['X'], IntervalSeconds: 0 }] }) },
    /Interval/,
  ],
  ['a Label with a space', { M: distributed({ A: pass() }, { Label: 'a b' }) }, /Label/],
  ['more than 1 MB', { A: pass({ Output: 'x'.repeat(2 ** 20) }) }, /1 MB/],
])('notices %s', (_, states, mistake) => {
  expect(lintMachine(machine(states), 'STANDARD')).toContainEqual(expect.stringMatching(mistake));
});

test.each([
  ['a token', callAndWait('f')],
  ['a job', { Type: 'Task', Resource: RESOURCES.job, Arguments: { ProjectName: 'p' } }],
  ['a Distributed Map', distributed({ B: pass() })],
])('refuses %s in an Express machine only', (_, A) => {
  expect(lintMachine(machine({ A }), 'STANDARD')).toEqual([]);
  expect(lintMachine(machine({ A }), 'EXPRESS')).toEqual([expect.stringMatching(/an Express machine cannot/)]);
});

test('notices a state that is left to JSONPath', () => {
  const definition = machine({ A: pass() }, { QueryLanguage: undefined });
  expect(lintMachine(definition, 'STANDARD')).toEqual(['State "A": its QueryLanguage is not JSONata.']);
});

test.each([
  '$x.items[value > 3].name',
  '$x.(a & b).$string($)',
  '$x^(>a){k: v}',
  '$x ~> |a|{"b": c}, ["d"]|',
  '[1, 2][$ > 1]',
  '$x#$i.{"i": $i, "all": *}',
  '$substring(?, 1)($states.input)',
  '$states.context.Execution.Id',
])('accepts %s', (source) => {
  expect(lintMachine(machine(output(source)), 'EXPRESS')).toEqual([]);
});

test('accepts one name in sibling scopes, and a local name that hides an outer one', () => {
  const states = {
    P: parallel([{ A: assignX }, { B: assignX }], { Assign: { y: 1 } }),
    M: distributed({ C: pass({ Output: '{% ($y := 1; $y) %}' }) }, { ItemSelector: '{% $y %}' }),
  };
  expect(lintMachine(machine(states), 'STANDARD')).toEqual([]);
});
