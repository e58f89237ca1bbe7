import { expect, test } from 'vitest';
import { compileText, onlyProblem } from '#test/support/compile.ts';

const process = (keys) => `kind: process\nname: P\n${keys}`;
const greeting = (text) =>
  process(`input: { name: text }\noutput: { a: text }\nsteps: [{ assign: { output.a: ${JSON.stringify(text)} } }]`);

test.each([
  ['input: { a: int }\nsteps: [{ end: true }]', 'integer'],
  ['input: { a: string }\nsteps: [{ end: true }]', 'text'],
  ['onError: []\nsteps: [{ end: true }]', 'onFailure'],
  ['steps: [{ task: m }]', 'runTask'],
])("another tool's word in %j leads to %s", (keys, word) => {
  expect(onlyProblem(process(keys)).message).toContain(`Did you mean "${word}"?`);
});

test.each([`$\{input.name}`, '{{ input.name }}', '{input.name}', '$input.name'])(
  '%s in text is not left unfilled in silence',
  (written) => {
    for (const text of [`Dear ${written}.`, `{$run.id}: ${written}`]) {
      expect(onlyProblem(greeting(text))).toMatchObject({
        code: 'unfilled-field',
        message: `${written} stays in the text as it is. To fill the field in, write {$input.name}.`,
      });
    }
  },
);

test.each(['It costs $1.50', 'See {$$input.name}', 'Dear {{ customer.name }}', "= 'Write $input.name'"])(
  '%s is taken as meant',
  (text) => {
    expect(compileText(greeting(text)).problems).toEqual([]);
  },
);
