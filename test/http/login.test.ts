import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, test } from 'vitest';
import { createHandler as createAuthorizer } from '#lambdas/authorizer/handler.ts';
import { startRun } from '#runs/start.ts';
import { apiResources } from '#runs/urls.ts';
import { basic, PRIVATE, PUBLIC, STATUS, served, stageEvent } from '../support/gateway.ts';
import { listening } from '../support/service.ts';

const who = (name, more) => `
kind: process
name: ${name}
${more}
output: { user: text }
steps: [{ assign: { output.user: = $run.user } }]
`;
const DEFINITIONS = [
  who('Who', 'access: { users: [raj], groups: [sales] }\nroute: GET /who'),
  who('Open', 'access: anonymous\nroute: GET /open'),
  who('Inner', ''),
].join('---');
const bearer = (token) => ({ authorization: `Bearer ${token}` });

test('a password or an API key lets in the users and groups of `access`, and nobody else', async () => {
  const { call, logged } = await served(DEFINITIONS);
  const cases = [
    [basic('raj'), 200, 'raj'],
    [bearer('raj-key'), 200, 'raj'],
    [basic('zoë', 'pä:ss'), 200, 'zoë'],
    [basic('eve'), 403],
    [basic('ops'), 403],
    [{}, 401],
    [basic('raj', 'wrong-pass'), 401],
    [basic('raj', 'raj-key'), 401],
    [bearer('raj-pass'), 401],
    [basic('nil', ''), 401],
    [basic('unset', ''), 401],
    [basic('constructor', ''), 401],
    [bearer(''), 401],
  ];
  for (const [headers, status, user] of cases) {
    for (const path of [`${PRIVATE}/Who`, '/api/who']) {
      const answer = await call(path, { headers });
      expect([headers, answer.status, answer.body.user]).toEqual([headers, status, user]);
      expect(answer.headers['www-authenticate']?.startsWith('Basic ') ?? false).toBe(status === 401);
    }
  }
  expect(logged.filter((line) => line.includes('STEPGATE_SECRET_USERS_UNSET'))).toHaveLength(1);
  expect(logged.join()).not.toMatch(/-pass|raj-key/);
});

test('no other URL leads to a guarded process, or tells that it exists', async () => {
  const { call } = await served(DEFINITIONS);
  const statuses = async (paths, headers) =>
    Promise.all(paths.map(async (path) => (await call(path, { headers })).status));
  const open = [`${PUBLIC}/Who`, `${PUBLIC}/who?swagger`, '/active-bpel/public/soap/acme/Who?wsdl', `${PUBLIC}/Inner`];
  expect(await statuses(open, basic('raj'))).toEqual([404, 404, 404, 404]);
  const guarded = [`${PRIVATE}/Who?swagger`, '/active-bpel/soap/Who?wsdl', `${PRIVATE}/Inner`, `${PRIVATE}/None`];
  expect(await statuses(guarded)).toEqual([401, 401, 401, 401]);
  expect(await statuses(guarded, basic('eve'))).toEqual([403, 403, 404, 404]);
});

test("a run is shown to its user and to operators, and only an anonymous caller's to anyone", async () => {
  const { call, host } = await served(DEFINITIONS);
  const seen = (runId) =>
    Promise.all(
      [{}, basic('raj'), basic('eve'), basic('ops')].map(
        async (headers) => (await call(`${STATUS}/${runId}`, { headers })).status,
      ),
    );
  const started = async (path, headers) => (await call(path, { headers })).headers['x-run-id'];
  const runnable = host.platform.manifest.processes.Open;
  const scheduled = await startRun(host.platform, { runnable, input: {}, startedBy: 'schedule' });
  expect(await seen(await started(`${PRIVATE}/Who`, basic('raj')))).toEqual([401, 200, 403, 200]);
  expect(await seen(await started(`${PUBLIC}/Open`))).toEqual([200, 200, 200, 200]);
  expect(await seen(scheduled.runId)).toEqual([401, 403, 403, 200]);
  expect(await seen('0'.repeat(34))).toEqual([404, 404, 404, 404]);
});

test("another site's form or image cannot use a browser's login, but its link can", async () => {
  const { host } = await served(DEFINITIONS);
  const from = async (httpMethod, dest) => {
    const headers = { ...basic('raj'), 'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Dest': dest };
    return (await host.invoke('gateway', stageEvent(`${PRIVATE}/Who`, { httpMethod, headers }))).statusCode;
  };
  expect([await from('POST', 'document'), await from('GET', 'image'), await from('GET', 'document')]).toEqual([
    403, 403, 200,
  ]);
});

test('the authorizer stands before every URL that can answer 401, and turns away only those requests', async () => {
  const { host, call } = await served(DEFINITIONS);
  const authorize = createAuthorizer(host.platform);
  const runOf = async (path, headers) => `${STATUS}/${(await call(path, { headers })).headers['x-run-id']}`;
  const paths = [
    `${PRIVATE}/Who`,
    '/api/who',
    '/api/open',
    '/api/none',
    await runOf('/api/open'),
    await runOf('/api/who', basic('raj')),
  ];
  const resources = apiResources(host.platform.manifest).filter(({ authorizer }) => authorizer);
  const refused = [];
  for (const path of paths) {
    for (const headers of [{}, basic('eve')]) {
      const event = stageEvent(path, { headers, methodArn: `arn:aws:execute-api:eu-west-1:1:abc/v1/GET${path}` });
      const verdict = await authorize(event).then(
        ({ policyDocument }) => policyDocument.Statement[0].Effect,
        (error) => error.message,
      );
      const { statusCode } = await host.invoke('gateway', event);
      expect(verdict).toBe(statusCode === 401 ? 'Unauthorized' : 'Allow');
      if (statusCode === 401) refused.push(path);
    }
  }
  expect(refused).toEqual([paths[0], paths[1], paths[5]]);
  for (const path of refused)
    expect(resources.some((each) => path.startsWith(each.path.replace('{proxy+}', '')))).toBe(true);
});

async function loopbackIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'k1' }];
  const issuer = { isUp: true, requests: 0 };
  const server = createServer((request, response) => {
    issuer.requests++;
    response.statusCode = issuer.isUp ? 200 : 500;
    response.end(JSON.stringify(request.url === '/keys' ? { keys } : { issuer: url, jwks_uri: `${url}/keys` }));
  });
  const url = await listening(server);
  const claims = { iss: url, aud: 'api', sub: 'ann', groups: ['sales'], exp: Math.floor(Date.now() / 1000) + 600 };
  const sign = (more, key = privateKey, alg = 'ES256') =>
    new SignJWT({ ...claims, ...more }).setProtectedHeader({ alg, kid: 'k1' }).sign(key);
  return Object.assign(issuer, { claims, sign, settings: `oidc: { issuer: "${url}", audience: api }` });
}

test("a JWT counts only if it is the issuer's, for this audience, and in date", async () => {
  const { sign, claims, settings } = await loopbackIssuer();
  const { call } = await served(DEFINITIONS, settings);
  const cases = [
    [sign({}), 200],
    [sign({ groups: 'sales' }), 200],
    [sign({ sub: 'zoë', groups: undefined }), 200],
    [sign({ groups: ['other'] }), 403],
    [sign({ aud: 'other' }), 401],
    [sign({ iss: `${claims.iss}/other` }), 401],
    [sign({ exp: claims.exp - 700 }), 401],
    [sign({ exp: undefined }), 401],
    [sign({ sub: undefined }), 401],
    [sign({}, (await generateKeyPair('ES256')).privateKey), 401],
    [sign({}, new Uint8Array(32), 'HS256'), 401],
    [new UnsecuredJWT(claims).encode(), 401],
    ['a.b.c', 401],
  ];
  const answers = [];
  for (const [token] of cases) answers.push(await call('/api/who', { headers: bearer(await token) }));
  expect(answers.map(({ status }) => status)).toEqual(cases.map(([, status]) => status));
  expect(answers[0].body).toEqual({ user: 'ann' });
});

test('an issuer that is down gives 503, is asked again, and is then remembered', async () => {
  const issuer = await loopbackIssuer();
  const { call } = await served(DEFINITIONS, issuer.settings);
  const status = async () => (await call('/api/who', { headers: bearer(await issuer.sign({})) })).status;
  issuer.isUp = false;
  expect(await status()).toBe(503);
  issuer.isUp = true;
  expect([await status(), await status(), issuer.requests]).toEqual([200, 200, 3]);
});
