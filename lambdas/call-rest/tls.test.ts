import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { secretsOf } from '#model/secrets.ts';
import { scratchFolder } from '#test/support/cli.ts';
import { buildText } from '#test/support/compile.ts';
import { faultOf, invokeStep, listening, serviceYaml, stepPlatform, upstream } from '#test/support/service.ts';
import { createHandler } from './handler.ts';

/** A self-signed certificate and its key, in the forms that users have them in. */
function identity(name) {
  const cwd = scratchFolder();
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd, stdio: 'ignore' });
  const names = `-subj /CN=${name} -addext subjectAltName=IP:127.0.0.1,DNS:service.test`;
  openssl(`req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${names} -keyout key -out cert`);
  openssl('pkcs8 -topk8 -in key -passout pass:open-sesame -out locked');
  openssl('pkcs12 -export -inkey key -in cert -passout pass:open-sesame -out p12');
  const [key, cert, locked] = ['key', 'cert', 'locked'].map((file) => readFileSync(`${cwd}/${file}`, 'utf8'));
  return { key, cert, locked, pem: key + cert, p12: readFileSync(`${cwd}/p12`, 'base64').replace(/.{76}/g, '$&\n') };
}

/** Calls the connection, whose `ca.pem` is `pem`, in an environment that is not deployed. */
function callWith(keys, { pem = '', secrets = {}, environment = {} } = {}) {
  const project = JSON.stringify({ kind: 'project', name: 'demo', environments: { dev: environment } });
  const { manifest } = buildText({ 'main.yaml': serviceYaml('{}', keys), 'p.yaml': project, 'ca.pem': pem }, 'dev');
  expect(JSON.stringify(manifest)).not.toContain('PRIVATE KEY');
  expect(Object.keys(secrets)).toEqual(expect.arrayContaining(secretsOf(manifest).map(({ name }) => name)));
  return invokeStep(createHandler(stepPlatform(manifest, { secrets })), { connection: 'Api', action: 'Act', with: {} });
}

/** An https server with a certificate of its own making. */
async function privateServer(listener, options = {}, { pem } = identity('server')) {
  const server = https.createServer({ key: pem, cert: pem, ...options }, listener);
  const baseUrl = (await listening(server)).replace('http', 'https');
  return { baseUrl, pem, call: (keys, more?) => callWith({ baseUrl, ...keys }, { pem, ...more }) };
}

const hello = (_, response) => response.end('hello');
const callerOf = ({ socket }) => socket.getPeerCertificate().subject?.CN ?? 'nobody';
const greet = (request, response) => response.end(`hello ${callerOf(request)}`);
const ca = 'ca.pem';

test("a private authority's certificate is trusted only when the connection names it", async () => {
  const { call } = await privateServer(hello);
  expect(await faultOf(call({}))).toMatchObject({ code: 'Auth.Failed', reason: expect.stringMatching(/not trusted/) });
  expect(await call({ ca })).toEqual({ status: 200, body: 'hello' });
});

test('a redirect from https to http is refused', async () => {
  const plain = await upstream();
  const { call } = await privateServer((_, response) => response.writeHead(302, { location: plain.url }).end());
  expect((await faultOf(call({ ca }))).reason).toMatch(/not encrypted/);
  expect(plain.requests).toEqual([]);
});

describe('a client certificate', () => {
  const [certificate, key, passphrase] = ['cert', 'key', 'phrase'].map((secret) => ({ secret }));
  async function demanding(listener = greet) {
    const ada = identity('ada');
    const secrets = { ...ada, phrase: 'open-sesame', wrong: 'not-this', other: identity('bo').key };
    const server = await privateServer(listener, { requestCert: true, ca: ada.cert });
    return {
      ...server,
      secrets,
      call: (clientCertificate, keys?) => server.call({ ca, clientCertificate, ...keys }, { secrets }),
    };
  }

  test.each([
    { certificate, key },
    { certificate: { secret: 'pem' } },
    { certificate, key: { secret: 'locked' }, passphrase },
    { pkcs12: { secret: 'p12' }, passphrase },
  ])('is presented from %j', async (written) => {
    expect((await (await demanding()).call(written)).body).toBe('hello ada');
  });

  test.each([
    [{ certificate }, /must both be in PEM form/],
    [{ certificate, key: { secret: 'other' } }, /belongs to another certificate/],
    [{ certificate, key: { secret: 'locked' } }, /passphrase is wrong or missing/],
    [{ pkcs12: { secret: 'p12' }, passphrase: { secret: 'wrong' } }, /passphrase is wrong or missing/],
    [{ pkcs12: { secret: 'pem' } }, /PKCS#12 file in Base64/],
  ])('of %j fails with its cause', async (written, reason) => {
    const fault = await faultOf((await demanding()).call(written));
    expect(fault).toMatchObject({ code: 'Auth.Failed', reason: expect.stringMatching(reason) });
  });

  test('is suggested when the server refuses the handshake, or hangs up after it', async () => {
    expect((await faultOf((await demanding()).call(undefined))).reason).toContain('"clientCertificate"');
    const older = await privateServer(greet, { requestCert: true, maxVersion: 'TLSv1.2' });
    expect((await faultOf(older.call({ ca }))).reason).toContain('"clientCertificate"');
  });

  test('goes to the token server too, which has the same private authority', async () => {
    const { call, baseUrl } = await demanding((request, response) => {
      if (request.url === '/token') response.end(JSON.stringify({ access_token: `for-${callerOf(request)}` }));
      else response.end(request.headers.authorization === 'Bearer for-ada' ? 'in' : 'out');
    });
    const auth = { type: 'oauth2', tokenUrl: `${baseUrl}/token`, clientId: 'app', clientSecret: passphrase };
    expect((await call({ certificate, key }, { auth })).body).toBe('in');
  });

  test('is not shown to the host that a redirect leads to', async () => {
    const [own, ada] = [identity('server'), identity('ada')];
    const asking = { requestCert: true, rejectUnauthorized: false };
    const elsewhere = await privateServer(greet, asking, own);
    const redirect = (_, response) => response.writeHead(302, { location: elsewhere.baseUrl }).end();
    const { call } = await privateServer(redirect, asking, own);
    expect((await call({ ca, clientCertificate: { certificate, key } }, { secrets: ada })).body).toBe('hello nobody');
  });
});

describe('a proxy', () => {
  /** Leads every host name to this machine. */
  async function proxy({ login, status } = {}) {
    const seen = [];
    const refusal = ({ headers }) =>
      status ?? (login && headers['proxy-authorization'] !== `Basic ${btoa(login)}` ? 407 : undefined);
    const server = http.createServer((request, response) => {
      seen.push(`${request.method} ${request.url}`);
      response.writeHead(refusal(request) ?? 200).end('proxied');
    });
    server.on('connect', (request, socket) => {
      seen.push(`CONNECT ${request.url}`);
      if (refusal(request)) return socket.end(`HTTP/1.1 ${refusal(request)} No\r\n\r\n`);
      const target = net.connect(Number(request.url.split(':')[1]), '127.0.0.1');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      for (const [from, to] of [
        [socket, target],
        [target, socket],
      ])
        from.on('error', () => to.destroy()).pipe(to);
    });
    return { url: await listening(server), seen };
  }
  function variables(values) {
    for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY']) {
      vi.stubEnv(name, values[name]);
      vi.stubEnv(name.toLowerCase(), undefined);
    }
    onTestFinished(() => vi.unstubAllEnvs());
  }

  test('of HTTPS_PROXY gets a tunnel, in which the authority and the client certificate hold', async () => {
    const [{ url, seen }, ada] = [await proxy({ login: 'me:p@ss' }), identity('ada')];
    const { call, baseUrl } = await privateServer(greet, { requestCert: true, ca: ada.cert });
    variables({ HTTPS_PROXY: url.replace('http://', 'me:p%40ss@') });
    const keys = {
      baseUrl: baseUrl.replace('127.0.0.1', 'service.test'),
      clientCertificate: { certificate: { secret: 'pem' } },
    };
    expect((await call({ ...keys, ca }, { secrets: ada })).body).toBe('hello ada');
    expect(seen).toEqual([`CONNECT service.test:${new URL(baseUrl).port}`]);
    expect((await faultOf(call(keys, { secrets: ada }))).reason).toMatch(/certificate of service.test is not trusted/);
  });

  test('of HTTP_PROXY gets plain requests, but not for the hosts in NO_PROXY', async () => {
    const [{ url, seen }, direct] = [await proxy(), await upstream(() => ({ json: 'direct' }))];
    variables({ HTTP_PROXY: url });
    expect((await callWith({ baseUrl: direct.url })).body).toBe('proxied');
    variables({ HTTP_PROXY: url, NO_PROXY: 'example.com, 127.0.0.1' });
    expect((await callWith({ baseUrl: direct.url })).body).toBe('direct');
    expect(seen).toEqual([`GET ${direct.url}/`]);
  });

  test('of the environment comes before the variables, and takes its password from a secret', async () => {
    const [named, other] = [await proxy({ login: 'me:100% sure' }), await proxy()];
    const { call } = await privateServer(hello);
    variables({ HTTPS_PROXY: other.url, NO_PROXY: '*' });
    const settings = { url: named.url, user: 'me', password: { secret: 'word' } };
    const through = (proxy, word) => call({ ca }, { environment: { proxy }, secrets: { word } });
    expect((await through(settings, '100% sure')).body).toBe('hello');
    expect(await faultOf(through(settings, 'wrong'))).toMatchObject({
      code: 'Auth.Failed',
      reason: expect.stringMatching(/proxy refused the login/),
    });
    expect((await through({ ...settings, except: ['127.0.0.1'] }, 'wrong')).body).toBe('hello');
    expect([named.seen.length, other.seen.length]).toEqual([2, 0]);
  });

  test('is named by the fault when it refuses, is not there, or is misspelt', async () => {
    const { call } = await privateServer(hello);
    const reasonWith = async (HTTPS_PROXY) => {
      variables({ HTTPS_PROXY });
      return (await faultOf(call({ ca }))).reason;
    };
    expect(await reasonWith((await proxy({ status: 403 })).url)).toMatch(/The proxy answered 403/);
    expect(await reasonWith('http://127.0.0.1:9')).toMatch(/Nothing listens on port 9 of the proxy 127.0.0.1/);
    expect(await reasonWith('http://me:secret@')).toMatch(/^Api.Act: The variable HTTPS_PROXY is no proxy's address/);
  });
});
