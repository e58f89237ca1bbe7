import { describe, expect, test } from 'vitest';
import { secretsOf } from '#model/secrets.ts';
import { buildText, onlyProblem } from '#test/support/compile.ts';
import { serviceYaml } from '#test/support/service.ts';

const PROD = '\n---\nkind: project\nname: demo\nenvironments: { prod: { account: "123456789012", region: eu-west-1 } }';
const HTTPS = { environments: { prod: { baseUrl: 'https://api.example.com' } } };
const actionOf = (action) => buildText(serviceYaml(action)).manifest.connections.Api.actions.Act;

describe('an action', () => {
  test.each([
    ['{}', ['GET', false, true]],
    ['request: { json: {} }', ['POST', true, false]],
    ['request: { method: put }', ['PUT', true, true]],
    ['request: { method: DELETE }', ['DELETE', true, true]],
    ['request: { method: PATCH }', ['PATCH', true, false]],
    ['soap: {}\nwrites: false', ['POST', false, true]],
  ])('%j has the method, writes and repeatable %j', (written, expected) => {
    const { request, writes, repeatable, timeoutSeconds } = actionOf(written);
    expect([request.method, writes, repeatable, timeoutSeconds]).toEqual([...expected, 30]);
  });

  test.each([
    ['input: { id: text }\nrequest: { path: "/a/{$input.idd}" }', 'unknown-field', /Did you mean "id"/],
    ['output: { a: = $response.bdy.a }', 'unknown-field', /Did you mean "body"/],
    [
      'response: { body: { type: object, fields: { total: number } } }\noutput: { a: = $response.body.totl }',
      'unknown-field',
      /"total"/,
    ],
    ['request: { path: "/a/{id}" }', 'invalid-request', /\{\$input\.id\}/],
    ['request: { path: "https://api.example.com/a" }', 'invalid-request', /baseUrl/],
    ['request: { path: ../a }', 'invalid-request', /"\.\."/],
    ['request: { json: {}, form: {} }', 'invalid-request', /one body/],
    [`request: { json: '{"a": }' }`, 'invalid-request', /not well-formed JSON/],
    ['input: { a: text }\nrequest: { xml: "<{$input.a}/>" }', 'invalid-request', /not well-formed XML/],
    ['soap: {}\nrequest: { json: {} }', 'invalid-request', /under "xml"/],
    ['soap: {}\nrequest: { xml: <soap:Envelope/> }', 'invalid-request', /adds the envelope/],
    ['soap: { version: 2 }', 'invalid-value', /1\.[12]/],
    ['request: { headers: { Host: other } }', 'invalid-value', /set by the connection/],
    ['request: { multipart: { f: { connection: Flies, path: a } } }', 'unknown-name', /"Files"/],
    ['input: { day: { type: date, testWith: 16/04/2020 } }', 'value-mismatch', /day should be a real date/],
    ['output: { n: { type: intger, value: = $response.body } }', 'invalid-value', /"integer"/],
    ['paginate: { param: cursor }', 'invalid-paging', /what goes into cursor/],
  ])('%j is one problem', (action, code, message) => {
    expect(onlyProblem(serviceYaml(action))).toMatchObject({ code, message: expect.stringMatching(message) });
  });
});

describe('a connection', () => {
  const KEY = { key: { type: 'text', required: true, secret: true } };

  test.each([
    [{ connector: 'Apy' }, {}, 'unknown-name', /"Api"/],
    [{ baseUrl: 'api.example.com' }, {}, 'invalid-value', /whole address/],
    [{ baseUrl: 'https://raj:pw@api.example.com' }, {}, 'invalid-value', /"auth"/],
    [{ auth: { type: 'bearer', token: 'abc' } }, {}, 'invalid-value', /secret: some/],
    [{ headers: { Authorization: 'Bearer abc' } }, {}, 'written-secret', /Authorization/],
    [{ parameters: { key: 'abc' } }, KEY, 'written-secret', /"key"/],
    [{}, KEY, 'value-mismatch', /parameter key is required/],
    [{ parameters: { tenent: 'a' } }, { tenant: 'text' }, 'unknown-name', /"tenant"/],
    [{ standIn: './none.ts' }, {}, 'missing-file', /none\.ts/],
  ])('with %j is one problem', (keys, parameters, code, message) => {
    expect(onlyProblem(serviceYaml('{}', keys, parameters))).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  test('at localhost cannot be deployed, and neither can its token server', () => {
    const local = { environments: { prod: { baseUrl: 'http://localhost:8080' } } };
    const auth = { type: 'oauth2', tokenUrl: 'http://[::1]/token', clientId: 'a', clientSecret: { secret: 'b' } };
    for (const keys of [local, { ...HTTPS, auth }]) {
      expect(onlyProblem(serviceYaml('{}', keys) + PROD, 'prod').code).toBe('not-deployable');
    }
  });

  test('with a stub needs its secrets only where it is deployed', () => {
    const auth = { type: 'bearer', token: { secret: 'token' } };
    const keys = { ...HTTPS, auth, standIn: 'api.ts', parameters: { key: { secret: 'key' } } };
    const action = 'input: { a: { type: object, testWith: { secret: only-a-sample } } }';
    const files = { 'main.yaml': serviceYaml(action, keys, KEY) + PROD, 'api.ts': '' };
    const { manifest } = buildText(files, 'prod');
    expect(secretsOf(buildText(files).manifest)).toEqual([]);
    expect(secretsOf(manifest).map(({ name }) => name)).toEqual(['key', 'token']);
    expect(manifest.connections.Api.standIn).toBeUndefined();
  });
});
