import { expect, test } from 'vitest';
import { compileText, onlyProblem } from '#test/support/compile.ts';

const PROJECT = `
kind: connector
name: Shop
actions:
  Price:
    input: { sku: text }
    request: { method: GET, path: / }
    output: { price: = $response.body.price, result: = $response.body.result }
---
{ kind: connection, name: Shop, type: service, connector: Shop, baseUrl: "http://127.0.0.1:9" }
---
{ kind: connection, name: Files, type: files }
---
kind: process
name: Main
input: { quantity: integer }
output: { total: number, line: { type: object, fields: { sku: text } } }
state: { since: date }
steps:
  - { receive: Approval, access: anonymous, input: { approved: boolean } }
`;

const withTest = (keys) => ({ 'main.yaml': PROJECT, 'main.test.yaml': `kind: test\nname: it works\n${keys}` });

function mockOf(name, written) {
  const { problems, tests } = compileText(withTest(`run: Main\nmocks:\n  ${name}: ${written}`));
  expect(problems).toEqual([]);
  const { always, answers } = tests[0].mocks.get(name);
  return { always, answers: answers.map(({ result, fault }) => fault?.code ?? result) };
}

test.each([
  ['run: Mian', 'Mian', 'Did you mean "Main"?'],
  ['run: Main\ninput: { quantiy: 1 }', 'quantiy', 'Did you mean "quantity"?'],
  ['run: Main\ninput: { quantity: many }', 'input', 'quantity should be a whole number'],
  ['run: Main\nstate: { snce: 2027-01-01 }', 'snce', 'Did you mean "since"?'],
  ['run: Main\nnow: tomorrow', 'tomorrow', 'Write a date and time'],
  ['run: Main\nmocks: { Shop.Prise: {} }', 'Shop.Prise', 'Did you mean "Shop.Price"?'],
  ['run: Main\nmocks: { Shop.Price: [{}, { prise: 1 }] }', 'prise', 'Did you mean "price"?'],
  ['run: Main\nmocks: { Shop.Price: { when: { skew: a } } }', 'skew', 'Did you mean "sku"?'],
  ['run: Main\nmocks: { Shop.Price: {}, shop.price: {} }', 'shop.price', 'already a mock'],
  ['run: Main\nmessages: { Aproval: {} }', 'Aproval', 'Did you mean "Approval"?'],
  ['run: Main\nmessages: { Approval: { approved: perhaps } }', 'Approval', 'should be true or false'],
  ['run: Main\nfiles: { a.csv: x }', 'a.csv', 'Write the connection and the path'],
  ['run: Main\nfiles: { Files/a.csv: { file: none.csv } }', 'none.csv', 'There is no file'],
  ['run: Main\nfiles: { Shop/a.csv: x }', 'Shop/a.csv', 'cannot reach files'],
  ['run: Main\nexpect: { outptu: {} }', 'outptu', 'Did you mean "output"?'],
  ['run: Main\nexpect: { output: { line: { skew: a } } }', 'skew', 'Did you mean "sku"?'],
  ['run: Main\nexpect: { output: { total: { $matches: "(" } } }', '"("', 'Invalid regular expression'],
  ['run: Main\nexpect: { output: {}, fault: Timeout }', 'output', 'has none'],
  ['run: Main\nexpect: { calls: { Files.wirte: 0 } }', 'Files.wirte', 'Did you mean "Files.write"?'],
  ['run: Main\nexpect: { calls: { Files.write: [{ pth: a }] } }', 'pth', 'Did you mean "path"?'],
  ['run: Main\nexpect: { emails: [{ subjet: a }] }', 'subjet', 'Did you mean "subject"?'],
  ['run: Main\nexpect: { rows: { Files: { t: 1 } } }', 'Files', 'needs an embedded database'],
])('check finds the mistake in %j', (keys, marked, message) => {
  expect(onlyProblem(withTest(keys))).toMatchObject({ marked, message: expect.stringContaining(message) });
});

test('input that a test expects to be refused is no problem', () => {
  expect(compileText(withTest('run: Main\ninput: { quantity: many }\nexpect: { fault: Input.* }')).problems).toEqual(
    [],
  );
});

test('a test is not blamed for naming what is broken elsewhere', () => {
  const files = withTest('run: Main\nmocks: { Shop.Price: {} }');
  expect(onlyProblem({ ...files, 'main.yaml': PROJECT.replace('baseUrl', 'basUrl') }).marked).toBe('basUrl');
});

test('a list is the result of an action that gives a list, unless it holds lists or faults', () => {
  expect(mockOf('Files.rows', '[]')).toEqual({ always: true, answers: [[]] });
  expect(mockOf('Files.rows', '[{ result: ok }]')).toEqual({ always: true, answers: [[{ result: 'ok' }]] });
  expect(mockOf('Files.rows', '[[{ a: 1 }], []]')).toEqual({ always: false, answers: [[{ a: 1 }], []] });
  expect(mockOf('Files.rows', '[{ fault: Timeout }, []]')).toEqual({ always: false, answers: ['Timeout', []] });
});

test('an output that is called "result" is an output', () => {
  expect(mockOf('Shop.Price', '{ result: ok }').answers).toEqual([{ price: null, result: 'ok' }]);
  expect(mockOf('Shop.Price', '{ after: 1s, result: { price: 2 } }').answers).toEqual([{ price: 2, result: null }]);
});
