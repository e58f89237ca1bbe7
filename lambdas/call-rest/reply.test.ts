import http from 'node:http';
import zlib from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { api, faultOf, listening } from '#test/support/service.ts';

const bodyOf = async (reply, action = '{}') => (await (await api(action, () => reply)).call()).body;
const typed = (type, body) => ({ headers: { 'content-type': type }, body });

describe('a reply', () => {
  test('keeps the digits of a long id', async () => {
    const { call } = await api('output: { id: = $response.body.id }', () => ({ body: '{"id":9007199254740993}' }));
    expect(await call()).toEqual({ id: '9007199254740993' });
  });

  test.each([201, 204])('of %i with a JSON content type and no body is a success with a null body', async (status) => {
    expect(await (await api('{}', () => ({ status, body: '' }))).call()).toEqual({ status, body: null });
  });

  test.each([
    ['application/json', Buffer.from('{"w":"créée äöü"}'), { w: 'créée äöü' }],
    ['application/json', Buffer.from('\uFEFF{"w":1}'), { w: 1 }],
    ['application/json; charset=ISO-8859-1', Buffer.from('{"w":"é"}', 'latin1'), { w: 'é' }],
    ['text/plain; charset="windows-1252"', Buffer.from([0x80]), '€'],
    ['text/xml', Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><w>é</w>', 'latin1'), { w: 'é' }],
    ['text/html', '{"w":1}', { w: 1 }],
    ['text/plain', '[not json', '[not json'],
    ['application/problem+json', '1', 1],
  ])('of %s is read as it declares (%#)', async (type, bytes, body) => {
    expect(await bodyOf(typed(type, bytes))).toEqual(body);
  });

  test('that is a file can be taken as base64', async () => {
    expect(await bodyOf(typed('image/png', Buffer.from([255, 0])), 'response: { format: base64 }')).toBe('/wA=');
  });

  test.each([
    ['gzip', zlib.gzipSync],
    ['deflate', zlib.deflateSync],
    ['deflate', zlib.deflateRawSync],
    ['br', zlib.brotliCompressSync],
  ])('is decompressed from %s', async (encoding, compress) => {
    expect(await bodyOf({ headers: { 'content-encoding': encoding }, body: compress('[1]') })).toEqual([1]);
  });

  test.each([zlib.deflateSync, zlib.deflateRawSync])(
    'in deflate is read whole, or refused if cut',
    async (compress) => {
      const numbers = Array.from({ length: 30_000 }, (_, index) => (index * 7919) % 10_007);
      const [headers, body] = [{ 'content-encoding': 'deflate' }, compress(JSON.stringify(numbers))];
      expect(await bodyOf({ headers, body })).toEqual(numbers);
      const cut = await faultOf(bodyOf({ headers, body: body.subarray(0, 9000) }));
      expect(cut.reason).toMatch(/compressed with deflate/);
    },
  );

  test('that is too large is refused, also when it is small while compressed', async () => {
    const body = Buffer.alloc(33 * 2 ** 20);
    const packed = (encoding, compress) => ({ headers: { 'content-encoding': encoding }, body: compress(body) });
    for (const reply of [{ body }, packed('gzip', zlib.gzipSync), packed('deflate', zlib.deflateRawSync)]) {
      expect(await faultOf(bodyOf(reply))).toMatchObject({
        code: 'Data.TooLarge',
        reason: expect.stringMatching(/32 MB/),
      });
    }
  });

  test.each([
    [typed('application/json', '{"a":'), /not valid JSON/],
    [typed('application/json', Buffer.from('{"a":"é"}', 'latin1')), /cannot be read as UTF-8/],
    [typed('text/html', '<html>Please log in'), /text\/html, where JSON or XML is needed/],
    [typed('text/xml', '<!DOCTYPE a><a/>'), /DTD/],
  ])('that cannot be read is a fault, not a row of nulls (%#)', async (reply, reason) => {
    const { fault } = await api('output: { a: = $response.body.a }', () => reply);
    expect(await fault()).toMatchObject({ code: 'Data.Invalid', reason: expect.stringMatching(reason) });
  });

  test('is not held against a call whose outputs do not read it', async () => {
    const { call } = await api('output: { at: = $response.headers.Location }', () => ({
      headers: { location: '/1' },
      body: 'OK',
    }));
    expect(await call()).toEqual({ at: '/1' });
  });

  test('is converted to the types of the outputs, or is a fault', async () => {
    const action =
      'output: { n: { type: integer, value: = $response.body.n }, all: { type: list, value: = $response.body.n } }';
    const { call, fault } = await api(action, (_, count) => ({ json: { n: count === 1 ? '7' : 'seven' } }));
    expect(await call()).toEqual({ n: 7, all: ['7'] });
    expect((await fault()).reason).toMatch(/n should be a whole number/);
  });

  test('keeps lists of one and of none, and is never evaluated', async () => {
    const json = { one: [1], none: [], text: '= 1 + {$input.a}' };
    const action = 'output: { one: = $response.body.one, none: = $response.body.none, text: = $response.body.text }';
    expect(await (await api(action, () => ({ json }))).call()).toEqual(json);
  });
});

describe('an error', () => {
  test('is a fault that names connection, action, status and what the server said', async () => {
    const { fault } = await api('request: { path: /stock }', () => ({
      status: 409,
      json: { error: { message: 'no "blue"' } },
    }));
    expect(await fault()).toMatchObject({
      code: 'Http.409',
      reason: expect.stringMatching(/^Api\.Act: .*\/stock answered 409 Conflict: no "blue"$/),
      detail: { status: 409, body: { error: { message: 'no "blue"' } } },
    });
  });

  test('that is accepted gives the outputs that it can', async () => {
    const action = `output:
  status: = $response.status
  deep: = $response.body.data.n
  cast: = xs:integer($response.text)
  must: { type: list, required: true, value: = $response.body.rows }`;
    const { call, fault } = await api(action, () => ({ status: 503, body: '<h1>Down' }));
    expect(await call({}, { accept: ['5xx'] })).toEqual({ status: 503, deep: null, cast: null, must: [] });
    expect((await fault({}, { accept: ['404'] })).code).toBe('Http.503');
  });

  test('a closed port, a broken connection and silence each say what happened', async () => {
    const server = http.createServer();
    const baseUrl = await listening(server);
    server.close();
    expect((await (await api('{}', undefined, { connection: { baseUrl } })).fault()).reason).toMatch(
      /Nothing listens on port/,
    );
    const broken = await api('{}', ({ socket }) => socket.destroy() && {});
    expect(await broken.fault()).toMatchObject({ code: 'Network.Failed', reason: expect.stringMatching(/broke/) });
    const silent = await api('{}', () => new Promise(() => {}));
    expect(await silent.fault({}, { timeoutSeconds: 0.1 })).toMatchObject({
      code: 'Timeout',
      reason: expect.stringMatching(/^Api\.Act/),
    });
  });
});

describe('trying again', () => {
  const busy = (status, wait?) => (_, count) =>
    count === 1 ? { status, headers: wait === undefined ? {} : { 'retry-after': wait } } : { json: 'done' };

  test('a call waits as long as Retry-After asks', async () => {
    const times = [];
    const { call } = await api(
      'request: { method: POST }',
      (request, count) => times.push(Date.now()) && busy(429, '1')(request, count),
    );
    expect((await call()).body).toBe('done');
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
  });

  test('Retry-After may be a date', async () => {
    expect((await (await api('{}', busy(503, new Date().toUTCString()))).call()).body).toBe('done');
  });

  test.each([
    ['a POST that met a 503', 'request: { method: POST }', busy(503, '0'), { status: 503 }],
    ['a wait that is longer than the step has', '{}', busy(429, '3600'), { retryAfter: 3600 }],
    ['an error without Retry-After', '{}', busy(503), { status: 503 }],
  ])("%s is left to the step's retry", async (_, action, answer, detail) => {
    const { fault, requests } = await api(action, answer);
    expect((await fault()).detail).toMatchObject(detail);
    expect(requests).toHaveLength(1);
  });

  test('outside a step, only a repeatable action is tried again', async () => {
    expect((await (await api('{}', busy(502))).open().call('Act', {})).status).toBe(200);
    const post = await api('request: { method: POST }', busy(502));
    expect((await faultOf(post.open().call('Act', {}))).fault.code).toBe('Http.502');
  });

  test("outside a step, a request has the action's time", async () => {
    const { open } = await api('timeout: 1s\nrequest: { method: POST }', () => new Promise(() => {}));
    expect((await faultOf(open().call('Act', {}))).fault.reason).toBe('Api.Act: No reply within 1 s.');
  });
});
