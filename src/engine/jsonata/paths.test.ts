import fc from 'fast-check';
import jsonata from 'jsonata';
import { expect, test } from 'vitest';
import { realClock } from '../clock.ts';
import { Pacer } from '../pacer.ts';
import { Evaluator } from './evaluator.ts';
import { EXECUTION_INPUT, extractPaths } from './paths.ts';

const evaluator = new Evaluator(realClock, new Pacer(realClock));

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, 0, 2, '', 'text', false),
    fc.array(tie('value'), { maxLength: 2 }),
    ...Array(3).fill(fc.dictionary(fc.constantFrom('a', 'b c'), tie('value'), { minKeys: 1 })),
  ),
}));

const path = fc
  .tuple(
    fc.constantFrom('$v', '$unset', '$states.input', '$states.context.Execution.Input'),
    fc.array(fc.constantFrom('.a', '.a', '.`b c`'), { maxLength: 3 }),
  )
  .map(([start, names]) => start + names.join(''));

const USES = [
  'P',
  '[P]',
  'P[]',
  'P[0]',
  '(P).a',
  '{ "k": P }',
  '$count(P)',
  '$exists(P) ? $type(P) : "none"',
  'P = $v.a',
  '$append(P, P)',
  '[1, 2].(P)',
  '($v := { "a": 7 }; P)',
  '$map([{ "a": 8 }], function($v) { P })',
  '[{ "a": 9 }]@$v.(P)',
  '[5, 6]#$v.(P)',
  '[5, 6][$ > 5]#$v.(P)',
];

test('an expression gives what it gives in jsonata itself', async () => {
  const property = fc.asyncProperty(fc.constantFrom(...USES), path, value, async (use, written, data) => {
    const source = use.replaceAll('P', () => written);
    const variables = () => {
      const v = JSON.parse(JSON.stringify(data));
      return { v, [EXECUTION_INPUT]: v, states: { input: v, context: { Execution: { Input: v } } } };
    };
    const ours = variables();
    const result = await evaluator.parse(source)((name) => ours[name]);
    expect(JSON.stringify(result)).toBe(JSON.stringify(await jsonata(source).evaluate(undefined, variables())));
  });
  await fc.assert(property, { seed: 9, numRuns: 3000 });
});

test('only plain paths from outer variables are taken out', () => {
  const source = '($own := 1; [$a.b.c, $a.b[0], $a.*, $own.b, $.b, $states.context.Execution.Input.run.id])';
  expect(extractPaths(jsonata(source).ast())).toMatchObject([
    { variable: 'a', names: ['b', 'c'] },
    { variable: EXECUTION_INPUT, names: ['run', 'id'] },
  ]);
});
