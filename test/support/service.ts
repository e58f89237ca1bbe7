import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { openService } from '#connections/service/open.ts';
import { localEndpoints } from '#connections/stubs.ts';
import { createHandler } from '#lambdas/call-rest/handler.ts';
import { localSecrets, secretVariable } from '#platform/local/secrets.ts';
import { localStorage } from '#platform/local/storage.ts';
import { scratchFolder } from './cli.ts';
import { buildText } from './compile.ts';
import { callStep } from './step.ts';

/** Serves on a free loopback port until the test ends, and gives the URL. */
export async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A server that records its requests. `answer(request, count)` gives `{ status, headers, json | body }`. */
export async function upstream(answer = () => ({ json: {} })) {
  const requests = [];
  const server = http.createServer(async (incoming, outgoing) => {
    const bytes = await buffer(incoming);
    const { method, url, headers, socket } = incoming;
    const query = new URLSearchParams(url.split('?').slice(1).join('?'));
    const request = { method, url, query, headers, bytes, body: bytes.toString(), socket };
    const reply = await answer(request, requests.push(request));
    outgoing.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers });
    outgoing.end(reply.body ?? JSON.stringify(reply.json));
  });
  return { url: await listening(server), requests };
}

/** The parts of the local platform that a step's function takes. `files` go under the data folder. */
export function stepPlatform(manifest, { secrets = {}, files = {} } = {}) {
  const data = scratchFolder(files);
  const variables = Object.fromEntries(Object.entries(secrets).map(([name, value]) => [secretVariable(name), value]));
  const onClose = (close) => onTestFinished(close);
  return {
    data,
    manifest,
    onClose,
    log: { info() {}, error() {} },
    storage: localStorage(data),
    secrets: localSecrets(`${data}/definitions`, variables),
    endpoints: localEndpoints({ data, onClose }),
  };
}

export const invokeStep = (handler, payload) => callStep(handler, { runId: 'run-1', step: 'Step', ...payload }, 60_000);

/** The connection `Api`, whose connector has the one action `Act`, written as `action` in YAML. */
export function serviceYaml(action, connection = {}, parameters = {}) {
  const keys = { kind: 'connection', name: 'Api', type: 'service', connector: 'Api', ...connection };
  return [
    `kind: connector\nname: Api\nparameters: ${JSON.stringify(parameters)}\nactions:\n  Act:\n${action.replace(/^/gm, '    ')}`,
    stringify({ baseUrl: 'http://127.0.0.1:9', ...keys }),
    'kind: connection\nname: Files\ntype: files',
  ].join('\n---\n');
}

/** That connection, compiled, behind the real function, with a server that gives `answer`. */
export async function api(action, answer?, { connection = {}, parameters, path = '', ...platformOptions } = {}) {
  const server = await upstream(answer);
  const keys = { baseUrl: server.url + path, ...(typeof connection === 'function' ? connection(server) : connection) };
  const { manifest } = buildText(serviceYaml(action, keys, parameters));
  const platform = stepPlatform(manifest, platformOptions);
  const handler = createHandler(platform);
  const call = (input = {}, step = {}) =>
    invokeStep(handler, { connection: 'Api', action: 'Act', with: input, ...step });
  return {
    ...server,
    call,
    fault: (input?, step?) => faultOf(call(input, step)),
    /** As a mapping has it. */
    open() {
      const service = openService(manifest.connections.Api, platform);
      onTestFinished(() => service.close());
      return service;
    },
  };
}

export function faultOf(promise) {
  return promise.then(
    (result) => Promise.reject(new Error(`Expected a fault, and got ${JSON.stringify(result)}`)),
    (fault) => fault,
  );
}
