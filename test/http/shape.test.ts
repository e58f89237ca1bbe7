import { expect, test } from 'vitest';
import { onlyProblem } from '../support/compile.ts';
import { PUBLIC, served } from '../support/gateway.ts';

const URL = `${PUBLIC}/Echo`;
const echo = (http, type = 'any') => `kind: process
name: Echo
access: anonymous
http: ${http}
input: { given: ${type} }
output: { got: ${type}, none: list }
steps: [{ assign: { output.got: = $input.given } }]`;

test("callers' names hold in the query, the body, the answer and the OpenAPI document", async () => {
  const { call } = await served(echo('{ names: { given: First Name, got: Full Name } }', 'text'));
  for (const reply of [await call(`${URL}?first+name=Ada`), await call(URL, { json: { 'First Name': 'Ada' } })]) {
    expect(reply.body).toEqual({ 'Full Name': 'Ada', none: [] });
  }
  expect((await call(`${URL}?swagger`)).text).toMatch(/First Name.*Full Name/s);
});

test('one field may be the whole body, as JSON or XML, and one the whole answer', async () => {
  const { call } = await served(echo('{ request: given, response: got }'));
  const posted = (body) => call(URL, { method: 'POST', body, headers: { 'content-type': 'application/xml' } });
  expect((await call(URL, { json: [1, { a: 2 }] })).body).toEqual([1, { a: 2 }]);
  expect((await posted('<order><id>7</id></order>')).body).toEqual({ id: '7' });
  expect((await posted('<order>')).status).toBe(400);
});

test('empty text and lists may be answered as null', async () => {
  const { call } = await served(echo('{ nullIfEmpty: [text, list] }', 'text'));
  expect((await call(`${URL}?given=`)).body).toEqual({ got: null, none: null });
});

test.each([
  ['{ request: got }', 'unknown-name'],
  ['{ names: { got: none } }', 'name-clash'],
])('check refuses %s', (http, code) => {
  expect(onlyProblem(echo(http)).code).toBe(code);
});
