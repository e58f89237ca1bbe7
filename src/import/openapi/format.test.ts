import { describe, expect, test } from 'vitest';
import { outputType } from '#model/service.ts';
import { imported, served } from '#test/support/imported-api.ts';
import { upstream } from '#test/support/service.ts';

const HEAD = {
  openapi: '3.0.3',
  info: { title: 'Shop' },
  servers: [{ url: 'https://{r}.shop.test/v1/', variables: { r: { default: 'eu' } } }],
};
const described = (operation, more = {}, path = '/things') => ({
  'api.json': JSON.stringify({ ...HEAD, paths: { [path]: { post: { operationId: 'act', ...operation } } }, ...more }),
});
const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
const list = (items) => ({ type: 'array', items });
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const content = (schema, type = 'application/json') => ({ content: { [type]: { schema } } });
const replying = (schema, schemas = {}) =>
  described({ responses: { 200: content(schema) } }, { components: { schemas } });

test('a field of the format password is secret', async () => {
  const api = await served(replying(object({ pin: { ...text, format: 'password' }, name: text })));
  const { fields } = outputType(Object.values(api.platform.manifest.connections)[0].actions.act).fields.body;
  expect(fields).toEqual({ pin: { type: 'text', secret: true }, name: { type: 'text' } });
});

test('parameters go where they belong, in their style', async () => {
  const parameters = [
    { name: 'id', in: 'path', schema: text },
    { name: 'tag', in: 'query', schema: list(text) },
    { name: 'ids', in: 'query', explode: false, schema: list(integer) },
    { name: 'none', in: 'query', explode: false, schema: list(integer) },
    { name: 'pipe', in: 'query', style: 'pipeDelimited', schema: list(text) },
    { name: 'deep', in: 'query', style: 'deepObject', schema: object({ a: text }) },
    { name: 'flat', in: 'query', schema: object({ b: text }) },
    { name: 'free', in: 'query', schema: { type: 'object' } },
    { name: '$where', in: 'query', ...content(object({ c: integer })) },
    { name: 'limit', in: 'query', schema: { ...integer, default: 20 } },
    { name: 'id', in: 'header', schema: text },
    { name: 'theme', in: 'cookie', schema: text },
  ];
  const api = await served(described({ parameters }, {}, '/things/{id}:go'));
  expect(api.connection.baseUrl).toBe('https://eu.shop.test/v1');
  const input = {
    id: 'a/b',
    tag: ['x', 'y'],
    ids: [1, 2],
    pipe: ['p', 'q'],
    deep: { a: 'A' },
    flat: { b: 'B' },
    free: { z: 1 },
    where: { c: 3 },
    id_2: 'H',
    theme: 'a;b',
  };
  const { url, headers } = await api.sent('act', input);
  expect(decodeURIComponent(url.split('?')[1])).toBe('tag=x&tag=y&ids=1,2&pipe=p|q&deep[a]=A&b=B&z=1&$where={"c":3}');
  expect([url.split('?')[0], headers.id, headers.cookie]).toEqual(['/v1/things/a%2Fb:go', 'H', 'theme=a%3Bb']);
  expect(await api.sent('act', { id: '1' })).toMatchObject({ url: '/v1/things/1:go' });
  expect((await api.fault('act', {})).reason).toContain('id is required');
});

test('an example is a test value only of an operation that reads, since test-connection sends it', () => {
  const parameters = [{ name: 'id', in: 'path', example: 1, schema: integer }];
  const { actions } = imported(described({}, { paths: { '/a/{id}': { parameters, get: {}, delete: {} } } })).connector;
  expect([actions.getAById.input.id.testWith, actions.deleteAById.input.id.testWith]).toEqual([1, undefined]);
});

describe('a body', () => {
  test('is typed, and sent with only what was given', async () => {
    const schemas = {
      Base: object({ id: { ...integer, readOnly: true }, name: text }, { required: ['id', 'name'] }),
      Pet: { allOf: [ref('Base'), object({ big: integer, tags: list(text), kind: { ...text, enum: ['cat'] } })] },
    };
    const api = await served(
      described({ requestBody: content(ref('Pet'), 'application/merge-patch+json') }, { components: { schemas } }),
    );
    const { body, headers } = await api.sent('act', {
      body: { big: '9007199254740993', name: 'Rex', kind: null, tags: [] },
    });
    expect([body, headers['content-type']]).toEqual([
      '{"name":"Rex","big":9007199254740993}',
      'application/merge-patch+json',
    ]);
    expect((await api.sent('act')).body).toBe('');
    expect((await api.fault('act', { body: { kind: 'dog' } })).reason).toMatch(/body.name is required.*one of "cat"/);
  });

  test.each([
    [
      'application/x-www-form-urlencoded',
      object({ a: text, b: list(text) }),
      { a: '&', b: ['1', '2'] },
      'a=%26&b=1&b=2',
    ],
    ['application/xml', object({ a: text }), { body: '<a>1</a>' }, '<a>1</a>'],
    ['text/csv', text, { body: 'a,b' }, 'a,b'],
    ['image/png', { ...text, format: 'binary' }, { body: btoa('PNG') }, 'PNG'],
  ])('of %s is sent as that', async (type, schema, input, body) => {
    const api = await served(described({ requestBody: content(schema, type) }));
    expect(await api.sent('act', input)).toMatchObject({ body, headers: { 'content-type': type } });
  });

  test('in parts takes its files from the stage', () => {
    const schema = object({ note: text, scan: { ...text, format: 'binary' } });
    expect(
      imported(described({ requestBody: content(schema, 'multipart/form-data') })).connector.actions.act.request
        .multipart,
    ).toEqual({
      note: '= $input.note',
      scan: { connection: 'Stage', path: '= $input.scan' },
    });
  });
});

describe('a reply loses nothing', () => {
  const Node = object({ n: integer, next: ref('Node') });
  test.each([
    ['that holds itself', ref('Node'), { Node }, { n: 1, next: { n: 2, next: { n: 3 } } }],
    [
      'with a choice',
      list({ oneOf: [object({ a: text, v: text }), object({ a: text, v: list(integer) })] }),
      {},
      [
        { a: 'x', v: 'y' },
        { a: 'z', v: [1] },
      ],
    ],
    ['with further members', object({ a: text }, { additionalProperties: text }), {}, { a: 'x', b: 'y' }],
    ['of a subtype', object({ a: text }, { discriminator: { propertyName: 'a' } }), {}, { a: 'Cat', lives: 9 }],
    ['with names that differ only in case', object({ id: text, ID: text }), {}, { id: 'a', ID: 'b' }],
    [
      'with a new choice, or without a required member',
      object({ a: { ...text, enum: ['x'] }, b: text }, { required: ['b'] }),
      {},
      { a: 'y', b: null },
    ],
    ['whose schemas are each other', ref('A'), { A: { allOf: [ref('B')] }, B: ref('A') }, { a: 1 }],
  ])('%s', async (_, schema, schemas, json) => {
    expect(await (await served(replying(schema, schemas), () => ({ json }))).call('act')).toEqual({
      status: 200,
      body: json,
    });
  });

  test('of its declared headers, or of its bytes', async () => {
    const responses = {
      201: { headers: { Location: {} }, ...content({ ...text, format: 'binary' }, 'application/pdf') },
    };
    const api = await served(described({ responses }), () => ({
      status: 201,
      headers: { location: '/1' },
      body: Buffer.from([255]),
    }));
    expect(await api.call('act')).toEqual({ status: 201, body: '/w==', Location: '/1' });
  });
});

test('a schema that doubles at each of 40 levels stays small', () => {
  const twice = (at) => ({
    allOf: [ref(`M${at}`), ref(`M${at}`)],
    properties: { a: ref(`S${at + 1}`), b: ref(`S${at + 1}`) },
  });
  const levels = Array.from({ length: 40 }, (_, at) => [
    [`S${at}`, twice(at)],
    [`M${at}`, { allOf: [ref(`M${at + 1}`), ref(`M${at + 1}`)] }],
  ]);
  const { text: yaml, statuses } = imported(
    replying(ref('S0'), Object.fromEntries([...levels.flat(), ['S40', text], ['M40', {}]])),
  );
  expect(statuses).toEqual({ 'connector Shop': 'converted' });
  expect(yaml.length).toBeLessThan(500_000);
});

describe('a login', () => {
  const securitySchemes = {
    key: { type: 'apiKey', in: 'query', name: 'k' },
    app: { type: 'apiKey', in: 'header', name: 'X-App' },
    jar: { type: 'apiKey', in: 'cookie', name: 'sid' },
    basic: { type: 'http', scheme: 'Basic' },
    bearer: { type: 'http', scheme: 'bearer' },
    client: { type: 'oauth2', flows: { clientCredentials: { tokenUrl: '/token' } } },
    person: { type: 'openIdConnect' },
  };
  const secured = (security, paths?) =>
    described({}, { security, components: { securitySchemes }, ...(paths && { paths }) });
  test.each([
    [[{ key: [], app: [] }], { url: '/v1/things?k=s.shop.key', headers: { 'x-app': 's.shop.app' } }],
    [[{ jar: [] }], { headers: { cookie: 'sid=s.shop.jar' } }],
    [[{ basic: [] }], { headers: { authorization: `Basic ${btoa('s.shop.user:s.shop.password')}` } }],
    [[{ person: [] }, { bearer: [] }], { headers: { authorization: 'Bearer s.shop.token' } }],
    [[{ client: ['read'] }], { headers: { authorization: 'Bearer T' } }],
  ])('by %j is sent', async (security, request) => {
    const api = await served(secured(security), () => ({ json: { access_token: 'T' } }));
    expect(api.statuses).toEqual({ 'connector Shop': 'converted' });
    expect(await api.sent('act')).toMatchObject(request);
  });

  test('is left out, or is another, where an operation says so', async () => {
    const api = await served(
      secured([{ bearer: [] }], {
        '/a': { get: {}, put: {}, post: { security: [] }, delete: { security: [{ basic: [] }] } },
      }),
    );
    expect((await api.sent('postA')).headers.authorization).toBeUndefined();
    expect((await api.sent('deleteA')).headers.authorization).toBe(
      `Basic ${btoa('s.shop.basic-user:s.shop.basic-password')}`,
    );
  });

  test('that needs a person is a gap', () => {
    expect(imported(secured([{ person: [] }])).statuses).toEqual({ 'connector Shop': 'partial' });
  });
});

test('version 2 has its host, forms, bodies and separators', async () => {
  const yaml = `swagger: "2.0"
info: { title: Shop }
host: shop.test
basePath: /v2
paths:
  /a/{id}:
    parameters: [{ $ref: "#/parameters/id" }]
    put:
      parameters: [{ name: it, in: body, schema: { $ref: "types/all.yaml#/It" } }]
      responses: { 200: { schema: { $ref: "types/all.yaml#/It" } } }
    post:
      parameters:
        - { name: c, in: formData, type: array, items: { type: string } }
        - { name: m, in: query, type: array, items: { type: string }, collectionFormat: multi }
parameters: { id: { name: id, in: path, type: integer } }`;
  const types = 'It: { properties: { n: { $ref: "#/N" } } }\nN: { type: integer }';
  const api = await served({ 'api.yaml': yaml, 'types/all.yaml': types }, () => ({ json: { n: '5' } }));
  expect(api.statuses).toEqual({ 'connector Shop': 'converted' });
  expect(await api.call('putAById', { id: 1, body: { n: '4' } })).toEqual({ status: 200, body: { n: 5 } });
  await api.call('postAById', { id: 2, c: ['x', 'y'], m: ['1', '2'] });
  expect(api.requests.map(({ url, body }) => `${url} ${body}`)).toEqual(['/v2/a/1 {"n":4}', '/v2/a/2?m=1&m=2 c=x%2Cy']);
});

test("an operation's own server is among the connection's origins", async () => {
  const other = await upstream();
  const api = await served(
    described({}, { paths: { '/a': { get: {} }, '/b/{id}': { servers: [{ url: other.url }], get: {} } } }),
  );
  await api.call('getBById', { id: 'x/y' });
  expect(other.requests[0].url).toBe('/b/x%2Fy');
});

test('a remote reference is never fetched, and is a gap', async () => {
  const remote = await upstream();
  const api = await served(described({ parameters: [{ $ref: `${remote.url}/p.json` }] }));
  expect(api.statuses).toEqual({ 'connector Shop': 'partial' });
  expect((await api.fault('act')).code).toBe('Todo');
  expect(remote.requests).toEqual([]);
});

test('a server with no host is a gap, and a credential is not copied', () => {
  expect(imported(described({}, { servers: [{ url: '/v3' }] })).connection.baseUrl).toBe('https://todo.invalid/v3');
  const parameters = [{ name: 'api_key', in: 'query', example: 'hunter2', schema: text }];
  const { everything, connection } = imported(
    described({ parameters }, { servers: [{ url: 'https://ada:hunter2@shop.test' }] }),
  );
  expect(connection.auth).toEqual({ type: 'basic', user: 'ada', password: { secret: 'shop/password' } });
  expect(everything).not.toContain('hunter2');
});

const doubling = (write) =>
  Array.from({ length: 40 }, (_, at) => `a${at + 1}: &a${at + 1} ${write(`*a${at}`)}`).join('\n');
test.each([
  ['cut JSON', { 'a.json': described({})['api.json'].slice(0, 60) }, 'valid JSON'],
  ['broken YAML', { 'a.yaml': 'openapi: 3.0.0\npaths: [' }, 'at line 2'],
  ['no paths', { 'a.yaml': 'openapi: 3.0.0' }, 'no operation'],
  [
    'aliases without end',
    { 'a.yaml': `openapi: 3.0.0\na0: &a0 [x]\n${doubling((alias) => `[${alias}, ${alias}]`)}` },
    'repeat too much',
  ],
  [
    'merges without end',
    { 'a.yaml': `openapi: 3.0.0\na0: &a0 { x: 1 }\n${doubling((alias) => `{ <<: [${alias}, ${alias}] }`)}` },
    'repeat too much',
  ],
])('a file with %s is skipped', (_, files, reason) => {
  expect(imported(files).assets).toMatchObject([
    { status: 'skipped', notes: [{ text: expect.stringContaining(reason) }] },
  ]);
});
