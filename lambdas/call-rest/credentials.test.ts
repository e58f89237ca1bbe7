import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { api, upstream } from '#test/support/service.ts';

const SECRET = 'p&ss/wörd "1"+long-enough';
const secret = { secret: 'api/secret' };
const withAuth = (auth, value = SECRET) => ({ connection: { auth }, secrets: { 'api/secret': value } });

const AUTHS = [
  { type: 'basic', user: 'raj', password: secret },
  { type: 'bearer', token: secret },
  { type: 'apiKey', key: secret },
  { type: 'apiKey', key: secret, query: 'key' },
];

test.each([
  [AUTHS[0], { headers: { authorization: `Basic ${btoa('raj:k&y')}` } }],
  [AUTHS[1], { headers: { authorization: 'Bearer k&y' } }],
  [AUTHS[2], { headers: { 'x-api-key': 'k&y' } }],
  [AUTHS[3], { url: '/?key=k%26y' }],
  [{ type: 'basic', username: 'raj', password: secret }, { headers: { authorization: `Basic ${btoa('raj:k&y')}` } }],
  [{ type: 'apiKey', name: 'X-Key', value: secret }, { headers: { 'x-key': 'k&y' } }],
  [{ type: 'apiKey', name: 'key', in: 'query', key: secret }, { url: '/?key=k%26y' }],
  [
    { type: 'apiKey', key: secret, header: 'Authorization', prefix: 'Token' },
    { headers: { authorization: 'Token k&y' } },
  ],
])('%j is sent as its kind asks', async (auth, expected) => {
  const { call, requests } = await api('{}', undefined, withAuth(auth, 'k&y'));
  await call();
  expect(requests[0]).toMatchObject(expected);
});

test('a secret that is not set is a fault, and nothing is sent', async () => {
  const { fault, requests } = await api('{}', undefined, { connection: { auth: AUTHS[1] } });
  expect(await fault()).toMatchObject({
    code: 'Secret.Missing',
    reason: expect.stringMatching(/^Api\.Act.*api\/secret/),
  });
  expect(requests).toEqual([]);
});

describe('a secret that the server echoes', () => {
  const echo =
    (status) =>
    ({ url, headers }) => {
      const sent = Buffer.from(headers.authorization ?? headers['x-api-key'] ?? '', 'latin1').toString();
      return { status, json: { message: `${'.'.repeat(280)} ${SECRET}`, url, sent, [SECRET]: 1 } };
    };

  test.each(AUTHS)('is in no fault and no output, with %j', async (auth) => {
    const [refused, fine] = [await api('{}', echo(401), withAuth(auth)), await api('{}', echo(200), withAuth(auth))];
    for (const result of [await refused.fault(), await refused.call({}, { accept: ['401'] }), await fine.call()]) {
      expect(JSON.stringify(result)).toContain('[secret]');
      expect(JSON.stringify(result)).not.toMatch(/p&ss|p%26ss|long-enough|cmFq/);
    }
  });

  test('is hidden when it is a parameter', async () => {
    const { fault } = await api(
      'request: { path: "/hook/{$connection.key}" }',
      ({ url }) => ({ status: 404, json: url }),
      {
        parameters: { key: { type: 'text', secret: true } },
        connection: { parameters: { key: secret } },
        secrets: { 'api/secret': SECRET },
      },
    );
    expect((await fault()).reason).toMatch(/\/hook\/\[secret\] answered 404 Not Found: \/hook\/\[secret\]$/);
  });

  test('is hidden in a successful reply if its parameter is declared secret', async () => {
    const action = 'request: { query: { key: = $connection.key, tenant: = $connection.tenant } }';
    const { call } = await api(action, ({ url }) => ({ json: { self: url } }), {
      parameters: { key: { type: 'text', secret: true }, tenant: 'text' },
      connection: { parameters: { key: secret, tenant: { secret: 'tenant' } } },
      secrets: { 'api/secret': `${SECRET}'!`, tenant: 'tenant-0123456789' },
    });
    expect((await call()).body.self).toBe('/?key=[secret]&tenant=tenant-0123456789');
  });

  test('does not change honest data that holds a short password by chance', async () => {
    const { call } = await api('{}', () => ({ json: 'a test order' }), withAuth(AUTHS[0], 'test'));
    expect((await call()).body).toBe('a test order');
  });
});

describe('a redirect', () => {
  const to =
    (location, status = 302) =>
    (_, count) =>
      count === 1 ? { status, headers: { location } } : { json: 'there' };

  test('within the origin keeps the credentials, and with 307 the body', async () => {
    const { call, requests } = await api('request: { json: [1] }', to('/new', 307), withAuth(AUTHS[3], 'k'));
    await call();
    expect(requests[1]).toMatchObject({ method: 'POST', url: '/new?key=k', body: '[1]' });
  });

  test.each(AUTHS)('to another origin carries nothing of the call, with %j', async (auth) => {
    const other = await upstream(() => ({ json: 'elsewhere' }));
    const { call } = await api('request: { headers: { X-Session: s-1 } }', to(`${other.url}/file`), withAuth(auth));
    expect((await call()).body).toBe('elsewhere');
    expect(other.requests[0].url).toBe('/file');
    expect(Object.keys(other.requests[0].headers).sort()).toEqual([
      'accept',
      'accept-encoding',
      'connection',
      'host',
      'user-agent',
    ]);
  });

  test('back from another origin gets no credentials either', async () => {
    const other = await upstream(() => ({ status: 302, headers: { location: `${home.url}/admin` } }));
    const home = await api('{}', to(other.url), withAuth(AUTHS[1]));
    await home.call();
    expect(home.requests[1].headers.authorization).toBeUndefined();
  });

  test.each([
    ['a body', 'request: { json: [1] }', 307, ''],
    ['the key in its URL', '{}', 302, `/?key=${encodeURIComponent(SECRET)}`],
  ])('to another origin with %s is refused', async (_, action, status, rest) => {
    const other = await upstream();
    const { fault } = await api(action, to(other.url + rest, status), withAuth(AUTHS[3]));
    expect((await fault()).code).toBe('Redirect.Refused');
    expect(other.requests).toEqual([]);
  });

  test('turns a POST into a GET only with 303', async () => {
    const seeOther = await api('request: { json: [1] }', to('/result', 303));
    await seeOther.call();
    expect(seeOther.requests[1]).toMatchObject({ method: 'GET', body: '' });
    expect((await (await api('request: { json: [1] }', to('/moved', 301))).fault()).code).toBe('Redirect.Refused');
  });

  test('that never ends is a fault, and one that is accepted is not followed', async () => {
    const { fault, call } = await api('{}', () => ({ status: 302, headers: { location: '/' } }));
    expect((await fault()).reason).toMatch(/more than 5 times/);
    expect((await call({}, { accept: ['3xx'] })).status).toBe(302);
  });
});

describe('OAuth 2', () => {
  const issue = (_, count) => ({ json: { access_token: `token-${count}`, expires_in: 60 } });

  async function oauth({ answer, tokens = issue, ...keys } = {}) {
    const issuer = await upstream(tokens);
    const auth = { type: 'oauth2', tokenUrl: issuer.url, clientId: 'app', clientSecret: secret, ...keys };
    const service = await api('{}', answer, withAuth(auth, 's3+cret'));
    return { ...service, issuer, bearers: () => service.requests.map(({ headers }) => headers.authorization.slice(7)) };
  }

  test('a token of 60 s is reused, and 61 s later a new one is fetched before the call', async () => {
    const { call, bearers } = await oauth();
    await call();
    await call();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
    onTestFinished(() => vi.useRealTimers());
    await call();
    expect(bearers()).toEqual(['token-1', 'token-1', 'token-2']);
  });

  test('the client logs in with a header, or in the body', async () => {
    const [header, body] = [
      await oauth({ scope: ['a', 'b'] }),
      await oauth({ credentialsIn: 'body', params: { audience: 'x' } }),
    ];
    await Promise.all([header.call(), body.call()]);
    expect(header.issuer.requests[0]).toMatchObject({
      headers: { authorization: `Basic ${btoa('app:s3%2Bcret')}` },
      body: 'grant_type=client_credentials&scope=a+b',
    });
    expect(body.issuer.requests[0].body).toBe(
      'grant_type=client_credentials&audience=x&client_id=app&client_secret=s3%2Bcret',
    );
  });

  test('calls at the same time share one token, and one renewal when it is revoked', async () => {
    const { call, issuer } = await oauth({
      answer: ({ headers }) => ({ status: headers.authorization.endsWith('-1') ? 401 : 200 }),
    });
    const results = await Promise.all(Array.from({ length: 20 }, () => call()));
    expect(results.every(({ status }) => status === 200)).toBe(true);
    expect(issuer.requests).toHaveLength(2);
  });

  test('a second 401 is the fault, without either token', async () => {
    const { fault, bearers } = await oauth({ answer: () => ({ status: 401, json: 'not token-1, nor token-2' }) });
    expect(await fault()).toMatchObject({ code: 'Http.401', detail: { body: 'not [secret], nor [secret]' } });
    expect(bearers()).toEqual(['token-1', 'token-2']);
  });

  test('a refusal by the token server is Auth.Failed, and is not remembered', async () => {
    const refusal = { status: 400, json: { error: 'invalid_client', error_description: 'Bad secret s3+cret' } };
    const { fault, call } = await oauth({
      tokens: (request, count) => (count === 1 ? refusal : issue(request, count)),
    });
    expect(await fault()).toMatchObject({
      code: 'Auth.Failed',
      reason: expect.stringMatching(/Bad secret \[secret\]$/),
    });
    expect((await call()).status).toBe(200);
  });
});

test('$check changes nothing, and fails only on a refused login', async () => {
  const { call, fault, requests } = await api(
    '{}',
    (_, count) => ({ status: count === 1 ? 404 : 401 }),
    withAuth(AUTHS[1]),
  );
  expect(await call({}, { action: '$check' })).toEqual({ status: 404 });
  expect((await fault({}, { action: '$check' })).code).toBe('Auth.Failed');
  expect(requests.map(({ method }) => method)).toEqual(['HEAD', 'HEAD']);
});

test.each(['k-1', 'short-key-1', 'a key & 100% "more"'])(
  'the key %s is redacted where a good reply echoes it',
  async (key) => {
    const echo = ({ headers, url, query }) => ({
      json: { url, args: Object.fromEntries(query), seen: `Bearer ${headers['x-own']}` },
    });
    const connection = {
      auth: { type: 'apiKey', query: 'code', key: { secret: 'key' } },
      headers: { 'X-Own': { secret: 'key' } },
    };
    const { call } = await api('{}', echo, { connection, secrets: { key } });
    expect((await call()).body).toEqual({
      url: '/?code=[secret]',
      args: { code: '[secret]' },
      seen: 'Bearer [secret]',
    });
  },
);

test('a short key of letters and digits is redacted without a label', async () => {
  const connection = { auth: { type: 'bearer', token: { secret: 'key' } } };
  const json = { echo: 'k3y9z', said: 'got k3y9z.', other: 'k3y9zz' };
  const { call } = await api('{}', () => ({ json }), { connection, secrets: { key: 'k3y9z' } });
  expect((await call()).body).toEqual({ echo: '[secret]', said: 'got [secret].', other: 'k3y9zz' });
});

test('data that only resembles a short password is left alone', async () => {
  const json = { role: 'admin', title: 'the administrator', codes: ['xshort-key-1', 'short-key-12'] };
  const connection = {
    auth: { type: 'basic', user: 'ada', password: { secret: 'word' } },
    headers: { 'X-Own': { secret: 'key' } },
  };
  const { call } = await api('{}', () => ({ json: { ...json, echo: 'short-key-1' } }), {
    connection,
    secrets: { word: 'admin', key: 'short-key-1' },
  });
  expect((await call()).body).toEqual({ ...json, echo: '[secret]' });
});

test.each([
  'path: "/a/{$connection.key}"',
  'path: = "/a/" || $connection.key',
  'url: "/a/{$connection.key}"',
  'url: "/a?k={$connection.key}"',
  'query: { k: = $connection.key }',
  'headers: { X-K: = $connection.key }',
  'form: { k: = $connection.key }',
  'json: { k: = $connection.key }',
  'xml: { k: = $connection.key }',
  'multipart: { k: = $connection.key }',
  'query: { k: = util:base64Encode($connection.key) }',
])('a key that is sent as %s is in no fault that quotes the request', async (request) => {
  const key = `Head7 !"#$&'()*+,/:;<=>?@[]^|~é Tail7`;
  const echo = ({ url, headers, body }) => ({
    status: 400,
    body: `${url} ${headers['x-k']} ${body}`,
    headers: { 'content-type': 'text/plain' },
  });
  const { fault } = await api(`request:\n  ${request}`, echo, {
    parameters: { key: { type: 'text', secret: true } },
    connection: { parameters: { key: { secret: 'key' } } },
    secrets: { key },
  });
  const said = JSON.stringify(await fault());
  expect(said).toContain('[secret]');
  expect(said).not.toMatch(/Head7|Tail7|SGVhZDc/);
});
