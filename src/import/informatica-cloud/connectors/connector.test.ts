import { describe, expect, test } from 'vitest';
import { connectionXml, connectorXml, imported, served, tag } from '#test/support/imported-api.ts';
import { upstream } from '#test/support/service.ts';

const URL = 'https://{$host}/v1';
const exported = (actions, attributes = {}, settings = {}) => ({
  'Api.AI_SERVICE_CONNECTOR.xml': connectorXml(actions, { host: {}, ...attributes }),
  'Shop.AI_CONNECTION.xml': connectionXml({ host: 'shop.test', ...settings }),
});
const one = (action, answer?) => served(exported({ Act: { url: URL, ...action } }), answer);
const post = (action) => one({ verb: 'POST', ...action });
const hidden = { nogen: true };
const basic = (login) => `Basic ${btoa(login)}`;

describe('a request', () => {
  test('has its path, and its other inputs in the query under their own names', async () => {
    const input = { id: hidden, $filter: {}, 'Page Size': 'int', unset: {} };
    const api = await one({ url: `${URL}/Orders('{$id}'):x?a=1&amp;b={$id}`, input, params: { v: '{1 + 1}' } });
    expect(api.statuses).toEqual({ 'connector Api': 'converted', 'connection Shop': 'converted' });
    expect(api.connection.baseUrl).toBe('https://shop.test');
    const { url } = await api.sent('Act', { id: 'a/b c%2F?&', _filter: "x eq 'y'", Page_Size: 5 });
    expect(url).toBe(
      "/v1/Orders('a/b%20c%2F%3F%26'):x?a=1&b=a%2Fb%20c%2F%3F%26&$filter=x%20eq%20%27y%27&Page%20Size=5&v=2",
    );
  });

  test('inherits, extends, overrides and excludes over two generations', async () => {
    const rule = (section, name, inherit, type) =>
      tag('section', { type: section }, tag('attribute', { name, inherit, type }));
    const rules = (...all) => tag('inheritanceMetadata', {}, all.join(''));
    const extend = rule('restSimpleBinding', 'url', 'extend', 'url');
    const api = await served(
      exported({
        Base: {
          isAbstract: true,
          url: URL,
          input: { a: {}, b: {} },
          headers: { X: '1', Y: '2', Z: '3' },
          output: { code: { type: 'int', responseStatusCode: true } },
        },
        Middle: {
          isAbstract: true,
          inherits: 'Base',
          url: '/m',
          more: rules(extend, rule('httpHeaders', 'X', 'exclude', 'header')),
        },
        Act: {
          inherits: 'Middle',
          url: '/n',
          headers: { Y: '{$a}' },
          more: rules(extend, rule('inputParameters', 'b', 'exclude', 'parameter')),
        },
      }),
    );
    expect(Object.keys(api.connector.actions)).toEqual(['Act']);
    expect(await api.call('Act', { a: 'A', b: 'B' })).toEqual({ code: 200 });
    const [{ url, headers }] = api.requests;
    expect([url, headers.x, headers.y, headers.z]).toEqual(['/v1/m/n?a=A', undefined, 'A', '3']);
  });

  const json = { generateUsing: 'UnwrappedJSON' };
  const labelled = (type) => ({ 'Content-Type': type });
  test.each([
    [
      'generated JSON',
      { body: json, input: { a: {}, n: 'int', l: 'objectlist', id: hidden } },
      { n: 2, id: 'x' },
      '{"n":2}',
    ],
    ['a lone object, unwrapped', { body: json, input: { o: 'reference' } }, { o: { a: 1 } }, '{"a":1}'],
    [
      'a lone object, wrapped',
      { body: { generateUsing: 'JSON' }, input: { o: 'reference' } },
      { o: { a: 1 } },
      '{"o":{"a":1}}',
    ],
    [
      'a form',
      { body: { generateUsing: 'Form' }, input: { a: {} }, params: { g: 'x y' } },
      { a: '&' },
      'a=%26&g=x%20y',
    ],
    [
      'choices',
      { body: { generateUsing: 'Form' }, input: { c: 'multipicklist' }, multiUsing: 'appendBrackets' },
      { c: 'a;b' },
      'c%5B%5D=a&c%5B%5D=b',
    ],
    [
      'typed JSON',
      { body: '{{"a": "{$a}", "o": {{"n": {$n}}}}}', input: { a: {}, n: 'int' } },
      { a: '"', n: 1 },
      '{"a": "\\"", "o": {"n": 1}}',
    ],
    [
      'typed JSON with single braces',
      { body: '{"o": {"a": "{$a}"}}', input: { a: {} } },
      { a: '"' },
      '{"o": {"a": "\\""}}',
    ],
    [
      'JSON with a piece of JSON',
      { body: '{{"a": "{$a}", "b": {$b}, "c": {count($a)}}}', input: { a: {}, b: {} } },
      { a: '"', b: '[1]' },
      '{"a": "\\"", "b": [1], "c": 1}',
    ],
    [
      'an input as it is',
      { body: '{$a}', input: { a: {} }, headers: labelled('application/json') },
      { a: '{"x":1}' },
      '{"x":1}',
    ],
    [
      'a typed form',
      {
        body: 'a={$a}&amp;b={encode-for-uri($a)}',
        input: { a: {} },
        headers: labelled('application/x-www-form-urlencoded'),
      },
      { a: '&' },
      'a=%26&b=%26',
    ],
    [
      'XML with a loop',
      {
        body: `<?xml version="1.0"?><p:a xmlns:p="urn:p">it's {for $l in $o/l where 1 <2 return <p:b n="{$l}"/>}{$a}</p:a>`,
        input: { o: 'reference', a: {} },
      },
      { o: { l: [1, 2] }, a: '<' },
      `<p:a xmlns:p="urn:p">it's <p:b n="1"/><p:b n="2"/>&lt;</p:a>`,
    ],
    [
      'an attachment',
      { body: '', input: { file: 'attachment' } },
      { file: { base64: btoa('%PDF'), contentType: 'application/pdf' } },
      '%PDF',
    ],
  ])('sends %s', async (_, action, input, body) => {
    const api = await post(action);
    expect(api.statuses['connector Api']).toBe('converted');
    expect(await api.sent('Act', input)).toMatchObject({ method: 'POST', url: '/v1', body });
  });

  test('goes to a host that its caller names only if the connection allows it', async () => {
    const [known, other] = [await upstream(), await upstream()];
    const api = await served(
      exported({ Login: { url: URL }, Act: { url: '{$at}/data', input: { at: { ...hidden, testWith: known.url } } } }),
    );
    await api.call('Act', { at: `${known.url}/v2` });
    expect(known.requests[0].url).toBe('/v2/data');
    expect((await api.fault('Act', { at: other.url })).reason).toContain('origins');
    expect(other.requests).toEqual([]);
  });

  test('has the login of its own action, or none', async () => {
    const shared = { url: URL, login: ['{$user}', '{$pw}'] };
    const actions = {
      A: shared,
      B: shared,
      Own: { url: URL, login: ['{$as}', '{$pw}'], input: { as: hidden } },
      None: { url: URL },
    };
    const api = await served(exported(actions, { user: {}, pw: {} }, { user: 'ada', pw: 'hunter2' }));
    const logins = [];
    for (const name of ['A', 'Own', 'None']) logins.push((await api.sent(name, { as: 'bob' })).headers.authorization);
    expect(logins).toEqual([basic('ada:s.shop.pw'), basic('bob:s.shop.pw'), undefined]);
    expect(api.everything).not.toContain('hunter2');
  });
});

describe('an output', () => {
  const json = {
    json: { owner: { id: 1, geo: { lat: 1.5 } }, id: 2, rows: [{ n: 1 }], '@next': 'x' },
    headers: { etag: 'e1' },
  };
  const xml = {
    headers: { 'content-type': 'text/xml' },
    body: '<s:E xmlns:s="urn:s"><s:B><R a="1"><x>1</x><x>2</x></R></s:B></s:E>',
  };
  test.each([
    [{ type: 'int', property: 'id' }, json, 2],
    [{ type: 'double', property: 'lat' }, json, 1.5],
    [{ property: 'absent' }, json, null],
    [{ property: '@next' }, json, 'x'],
    [{ type: 'objectlist', property: 'rows' }, json, [{ n: 1 }]],
    [{ type: 'reference', entireResponse: true }, json, json.json],
    [{ entireResponse: true }, xml, xml.body],
    [{ type: 'reference', xmlElement: '.' }, xml, { B: { R: { a: '1', x: ['1', '2'] } } }],
    [{ type: 'objectlist', property: 'x' }, xml, ['1', '2']],
    [{ responseHeader: 'ETag' }, json, 'e1'],
    [
      {
        xquery:
          "{svc:getResponseHeader($ResponseHeaders, 'Age', 'new')}-{$ResponseHeaders[@name = 'ETag']/text()}-{$ResponseStatusCode}",
      },
      json,
      'new-e1-200',
    ],
    [{ type: 'reference', xquery: "{util:simplifyXml(//*[local-name()='R'])}" }, xml, { a: '1', x: ['1', '2'] }],
    [{ type: 'int', xquery: '{count(//*:x) + //@a}' }, xml, 3],
    [{ type: 'int', xquery: '{owner/id}' }, json, 1],
    [
      {
        type: 'objectlist',
        xquery: '{for $r in util:parseJSON($RESTResponse/*:payload/text())/rows return <row>{$r/*}</row>}',
      },
      json,
      [{ n: 1 }],
    ],
  ])('from %j', async (out, reply, value) => {
    expect(await (await one({ output: { out } }, () => reply)).call('Act')).toEqual({ out: value });
  });

  test('is read from an error only where the action does not fail on one', async () => {
    const output = { code: { type: 'int', responseStatusCode: true }, why: { property: 'message' } };
    const answer = () => ({ status: 404, json: { message: 'gone' } });
    expect(await (await one({ output, failOnError: false }, answer)).call('Act')).toEqual({ code: 404, why: 'gone' });
    expect((await (await one({ output, failOnError: true }, answer)).fault('Act')).code).toBe('Http.404');
  });
});

describe('a credential', () => {
  test.each([
    ['a header', { headers: { 'X-Api-Key': 'hunter2' } }, 's.shop.x-api-key'],
    ['a header that looks like a label', { headers: { 'X-Api-Key': 'hunter2=' } }, '"s.shop.x-api-key"'],
    ['a header with a scheme', { headers: { Authorization: 'Bearer hunter2' } }, 'Bearer s.shop.authorization'],
    ['a concatenation', { headers: { Authorization: "{concat('Token ', 'hunter2')}" } }, 'Token s.shop.authorization'],
    [
      'an encoded login',
      { headers: { Authorization: "Basic {util:base64Encode('ada:hunter2')}" } },
      basic('s.shop.authorization'),
    ],
    ['a variable', { headers: { X: "{let $password := 'hunter2' return $password}" } }, 's.shop.password'],
    ['a query', { url: `${URL}?a=1&amp;apikey=hunter2&amp;b=2` }, 'a=1&apikey=s.shop.apikey&b=2'],
    ['a parameter', { params: { client_secret: 'hunter2' } }, 'client_secret=s.shop.client-secret'],
    ['a login', { login: ['ada', 'hunter2'] }, basic('ada:s.shop.password')],
    ['an address', { url: 'https://ada:hunter2@{$host}/v1' }, basic('ada:s.shop.password')],
    ["a webhook's path", { url: `${URL}/hunter2a1b2c3d4e5f6g7h8` }, '/v1/s.shop.token'],
    ['JSON', { body: '{{"user": "ada", "password": "hunter2"}}' }, '\\"password\\": \\"s.shop.password\\"'],
    ['XML', { body: '<a xmlns:w="urn:w"><w:Password T="x">hunter2</w:Password></a>' }, '>s.shop.password<'],
    ['a form', { body: 'grant_type=password&amp;password=hunter2' }, 'grant_type=password&password=s.shop.password'],
  ])('in %s becomes a secret', async (_, action, onWire) => {
    const api = await post(action);
    expect(api.everything).not.toContain('hunter2');
    const { url, headers, body } = await api.sent('Act');
    expect(JSON.stringify([url, headers, body])).toContain(onWire);
  });

  test('in an attribute, a test value, a description or a draft is not written', () => {
    const action = {
      url: `${URL}?x={$a}{$b}{$token}{nope('https://ada:hunter2@h/')}`,
      input: {
        sessionId: { testWith: 'hunter2' },
        q: { testWith: '{"password":"hunter2"}', description: 'As in ?key=hunter2' },
      },
    };
    const files = exported(
      { Act: action },
      { a: { masked: true, testWith: 'hunter2' }, b: {}, token: {} },
      { a: 'hunter2', 'b*': 'hunter2', token: 'hunter2' },
    );
    const { everything, connection } = imported(files);
    expect(everything).not.toContain('hunter2');
    expect(connection.parameters).toEqual({
      a: { secret: 'shop/a' },
      b: { secret: 'shop/b' },
      token: { secret: 'shop/token' },
      password: { secret: 'shop/password' },
    });
  });
});

describe('what cannot be converted is loud', () => {
  test.each([
    ['an unknown function', { headers: { X: '{vendor:sign(1)}' } }, 'vendor:sign'],
    ['an unknown variable', { verb: 'POST', body: '{$AllParameters}' }, 'AllParameters'],
    ['an unknown part of the binding', { inner: '<signing on="true"/>' }, 'signing'],
    ['an unknown kind of body', { verb: 'POST', body: { generateUsing: 'Avro' } }, 'Avro'],
    ['an unknown kind of output', { output: { all: { attachments: true } } }, 'output all'],
    ['a missing parent', { inherits: 'Gone' }, 'Gone'],
    ['an action that inherits itself', { inherits: 'Act' }, 'leads back'],
    ['an open brace', { url: `${URL}/{$a` }, 'never closed'],
  ])('%s', async (_, action, reason) => {
    const api = await served(exported({ Act: { url: URL, ...action }, Good: { url: URL } }));
    expect(api.statuses['connector Api']).toBe('partial');
    expect(api.warnings).toEqual([expect.stringContaining(reason)]);
    expect(await api.fault('Act')).toMatchObject({ code: 'Todo', reason: expect.stringContaining(reason) });
    expect(await api.call('Good')).toEqual({ status: 200 });
    expect(api.requests).toHaveLength(1);
  });

  test('a connection whose address is blank', async () => {
    const api = await served(exported({ Act: { url: URL } }, {}, { host: '' }));
    expect(api.statuses).toEqual({ 'connector Api': 'converted', 'connection Shop': 'partial' });
    expect(api.warnings).toHaveLength(1);
    expect((await api.fault('Act')).code).toBe('Todo');
  });
});

test('a connector with no connection gets one from its test values', () => {
  const { connection } = imported({
    'Api.xml': connectorXml({ Act: { url: `${URL}/{$v}` } }, { host: { testWith: 'try.test' }, v: { testWith: '2' } }),
  });
  expect(connection).toMatchObject({ name: 'Api', baseUrl: 'https://try.test', parameters: { v: '2' } });
});

test('an action that writes loses its test values, since test-connection sends them', () => {
  const action = (verb) => ({ url: URL, verb, input: { id: { testWith: '7' } } });
  const { connector, notes } = imported(exported({ Get: action('GET'), Delete: action('DELETE') }));
  expect([connector.actions.Get.input.id.testWith, connector.actions.Delete.input.id]).toEqual(['7', 'text']);
  expect(notes).toContain('Delete: It may change data');
});
