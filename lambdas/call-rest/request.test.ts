import { describe, expect, test } from 'vitest';
import { api } from '#test/support/service.ts';

/** What the server got for one call. */
async function sent(action, input?, options?) {
  const { call, requests } = await api(action, undefined, options);
  await call(input);
  return requests[0];
}

describe('the path', () => {
  const BY_ID = 'input: { id: text }\nrequest: { method: DELETE, path: "/items/{$input.id}" }';
  const WHOLE = 'input: { id: text }\nrequest: { path: = $input.id }';

  test("follows the base's path, keeps its query, and holds a value as one segment", async () => {
    const { method, url } = await sent(BY_ID, { id: 'a/b c?#%é' }, { path: '/v1/?version=2' });
    expect([method, url]).toEqual(['DELETE', '/v1/items/a%2Fb%20c%3F%23%25%C3%A9?version=2']);
  });

  test.each(['..', '.', '../admin', 'a/../../b', '..\\admin', '', null])('refuses the value %j', async (id) => {
    for (const action of [BY_ID, WHOLE]) {
      const { fault, requests } = await api(action);
      expect(await fault({ id })).toMatchObject({
        code: 'Input.Invalid',
        reason: expect.stringMatching(/^Api\.Act: /),
      });
      expect(requests).toEqual([]);
    }
  });

  test.each([
    ['@127.0.0.1:9/x', '/v1/%40127.0.0.1%3A9/x'],
    ['/%2e%2e/a?b=1', '/v1/%252e%252e/a%3Fb%3D1'],
    ['\\\\127.0.0.1', '/v1/%5C%5C127.0.0.1'],
  ])('stays under the base when a formula gives %s', async (id, url) => {
    expect((await sent(WHOLE, { id }, { path: '/v1' })).url).toBe(url);
  });
});

describe('the query and headers', () => {
  test('a list repeats its name, and an unset value is left out', async () => {
    const action =
      'input: { no: text }\nrequest: { query: { colour: [red, blue], no: = $input.no, zero: 0, empty: "" } }';
    expect((await sent(action)).url).toBe('/?colour=red&colour=blue&zero=0&empty=');
  });

  test('a value is encoded once', async () => {
    const q = "size eq 'x l' & more+100%";
    const { query } = await sent(
      'input: { q: text }\nrequest: { path: "/?a={$input.q}", query: { $filter: = $input.q } }',
      { q },
    );
    expect([...query]).toEqual([
      ['a', q],
      ['$filter', q],
    ]);
  });

  test("an action's headers go over the connection's, and an unset one is left out", async () => {
    const { headers } = await sent(
      'input: { no: text }\nrequest: { headers: { X-A: own, X-No: = $input.no, X-Tenant: = $connection.tenant } }',
      {},
      {
        parameters: { tenant: { type: 'text', default: 'acme' } },
        connection: { headers: { 'x-a': 'shared', 'X-B': { secret: 'b' } } },
        secrets: { b: 'from-secret' },
      },
    );
    expect(headers).toMatchObject({ 'x-a': 'own', 'x-b': 'from-secret', 'x-tenant': 'acme' });
    expect(headers).not.toHaveProperty('x-no');
  });

  test('a line break in a value starts no header', async () => {
    const { fault, requests } = await api('input: { a: text }\nrequest: { headers: { X-A: = $input.a } }');
    expect((await fault({ a: '1\r\nX-Admin: yes' })).code).toBe('Input.Invalid');
    expect(requests).toEqual([]);
  });
});

describe('a body', () => {
  const ID = '9007199254740993';
  const TRICKY = 'a "b" <c> & \\d\n{$input.n}';

  test('a long id is sent on with its digits: a number where it is declared one, else text', async () => {
    const { body, headers, method } = await sent(
      `input: { n: integer, t: text, rows: { type: list, of: { type: object, fields: { id: integer } } } }
request: { json: { n: = $input.n, t: = $input.t, deep: [{ a: x }, { a: = $input.n }], rows: = $input.rows } }`,
      { n: ID, t: ID, rows: [{ id: ID }] },
    );
    expect(body).toBe(`{"n":${ID},"t":"${ID}","deep":[{"a":"x"},{"a":${ID}}],"rows":[{"id":${ID}}]}`);
    expect([method, headers['content-type']]).toEqual(['POST', 'application/json']);
  });

  test('an object is sent with the members that it was given, so that a PATCH erases nothing', async () => {
    const action = `input: { pet: { type: object, fields: { name: text, tag: text, age: integer, toys: list } } }
request: { method: PATCH, json: = $input.pet }`;
    expect((await sent(action, { pet: { NAME: 'Rex', tag: null } })).body).toBe('{"name":"Rex","tag":null}');
  });

  test.each([
    ['send', '{"a":null,"b":1}'],
    ['omit', '{"b":1}'],
  ])('nulls: %s', async (nulls, body) => {
    expect((await sent(`input: { a: text }\nrequest: { json: { a: = $input.a, b: 1 }, nulls: ${nulls} }`)).body).toBe(
      body,
    );
  });

  test.each(['json', 'text'])(
    'JSON written as %s escapes a value inside quotes, and quotes one outside',
    async (key) => {
      const action = `input: { a: text, n: integer }
request:
  headers: { Content-Type: application/json }
  ${key}: '{"in": "\\"{$input.a}", "out": {$input.a}, "n": {$input.n}}'`;
      expect(JSON.parse((await sent(action, { a: TRICKY, n: 1 })).body)).toEqual({
        in: `"${TRICKY}`,
        out: TRICKY,
        n: 1,
      });
    },
  );

  test("the connection's Content-Type keeps a field of a text as text, unless that field is the whole body", async () => {
    const options = { connection: { headers: { 'Content-Type': 'application/json' } } };
    const bodyOf = async (text, a) =>
      (await sent(`input: { a: text }\nrequest: { text: '${text}' }`, { a }, options)).body;
    expect(JSON.parse(await bodyOf('{"name": "{$input.a}"}', '", "admin": "yes'))).toEqual({
      name: '", "admin": "yes',
    });
    expect(await bodyOf('{$input.a}', '{"ready":1}')).toBe('{"ready":1}');
  });

  test('a form is encoded, without its unset values', async () => {
    const action = 'input: { a: text, no: text }\nrequest: { form: { a: = $input.a, no: = $input.no, m: { k: 1 } } }';
    const { body, headers } = await sent(action, { a: TRICKY });
    expect([...new URLSearchParams(body)]).toEqual([
      ['a', TRICKY],
      ['m[k]', '1'],
    ]);
    expect(headers['content-type']).toBe('application/x-www-form-urlencoded');
  });

  test.each([`'<r a="{$input.a}">{$input.a}</r>'`, '{ r: { "@a": = $input.a, _text: = $input.a } }'])(
    'XML written as %s keeps a value as text',
    async (xml) => {
      const { body } = await sent(`input: { a: text }\nrequest: { xml: ${xml} }`, { a: '"><x/>&' });
      expect(body).toBe('<r a="&quot;&gt;&lt;x/&gt;&amp;">&quot;&gt;&lt;x/&gt;&amp;</r>');
    },
  );

  test('text is sent as it is', async () => {
    expect((await sent('input: { a: text }\nrequest: { text: "Say {$input.a}" }', { a: TRICKY })).body).toBe(
      `Say ${TRICKY}`,
    );
  });

  test('a multipart form carries values and files', async () => {
    const content = Buffer.from([0, 255, 13, 10]);
    const { bytes, headers } = await sent(
      `input: { path: text, no: text }
request:
  headers: { Content-Type: multipart/form-data }
  multipart:
    title: März
    no: = $input.no
    file: { connection: Files, path: = $input.path }
    note: { content: "a,b", filename: note.csv }`,
      { path: 'in/a "b".pdf' },
      { files: { 'files/Files/in/a "b".pdf': content } },
    );
    const form = await new Response(bytes, { headers }).formData();
    expect([...form.keys()]).toEqual(['title', 'file', 'note']);
    expect(form.get('title')).toBe('März');
    expect([form.get('file').name, form.get('file').type]).toEqual(['a "b".pdf', 'application/pdf']);
    expect(Buffer.from(await form.get('file').arrayBuffer())).toEqual(content);
    expect([form.get('note').type, await form.get('note').text()]).toEqual(['text/csv', 'a,b']);
  });
});

test('input that does not fit is refused before anything is sent', async () => {
  const { fault, requests } = await api('input: { day: { type: date, required: true }, n: integer }');
  expect((await fault({ n: 'x' })).reason).toMatch(/^Api\.Act: .*day is required.*n should be a whole number/);
  expect(requests).toEqual([]);
});

test.each([
  ['"/a/{$input.v}"', 'x/%2e%2E/y'],
  ['"/a/{$input.v}"', '..%2Fy'],
  ['"/a/{$input.v}/b"', ''],
  ['= $input.v', 'http://127.0.0.1:9/'],
  ['= $input.v', ''],
])('the url %s does not lead elsewhere with %j', async (url, v) => {
  const { fault, requests } = await api(`input: { v: text }\nrequest: { url: ${url} }`);
  expect((await fault({ v })).code).toBe('Input.Invalid');
  expect(requests).toEqual([]);
});

test('a url that is no whole address stays under the baseUrl', async () => {
  const { call, requests } = await api('input: { v: text }\nrequest: { url: = $input.v }', undefined, { path: '/v1' });
  await call({ v: '//127.0.0.1:9/a?b=1' });
  expect(requests[0].url).toBe('/v1//127.0.0.1:9/a?b=1');
});
