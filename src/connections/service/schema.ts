import { createHash } from 'node:crypto';
import { z } from 'zod';
import { textOrSecret, value } from '#loader/schemas.ts';
import type { Site } from '#loader/site.ts';
import { mapValues } from '#model/collections.ts';
import { fitValue } from '#model/input.ts';
import type { Json } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import { isSecretRef } from '#model/secrets.ts';
import { type ServiceSpec, UNKNOWN_HOST } from '#model/service.ts';
import type { ConnectionCatalog } from '../catalog.ts';
import { defineConnectionType } from '../connection-type.ts';
import { certificatesIn, isLoopback } from '../endpoint-checks.ts';
import { authSchema, clientCertificateSchema, httpUrl } from './auth-schema.ts';
import type { Connector } from './connector/connector.ts';
import { headersOf } from './connector/schema.ts';

const schema = z.strictObject({
  connector: z.string().describe('The connector whose actions it offers.'),
  baseUrl: httpUrl.describe("The address that the actions' paths follow."),
  origins: z.array(httpUrl).optional().describe("Where else an action's url may lead, with the same login."),
  auth: authSchema.optional().describe('How it logs in.'),
  ca: z.string().optional().describe('A PEM file with the certificate of a private authority that is to be trusted.'),
  clientCertificate: clientCertificateSchema
    .optional()
    .describe('What it presents to the service and its token server.'),
  headers: headersOf(textOrSecret).default({}).describe('Headers for every request: text, or { secret: name }.'),
  parameters: z
    .record(z.string(), value)
    .default({})
    .describe("The connector's parameters: values, or { secret: name }."),
  standIn: z.string().optional().describe('A TypeScript file that answers in its place where it is not deployed.'),
});

type Keys = z.output<typeof schema>;

/** `type: service`: a connector's actions, at one address and with one login. */
export const service = defineConnectionType({
  title: 'A REST or SOAP service',
  template: { connector: '', baseUrl: '' },
  function: 'call-rest',
  schema,
  addresses: ['baseUrl'],
  compile(keys, base, site, catalog) {
    const connector = catalog.connectors.find(keys.connector, site.at('connector'));
    const parameters = connector && parametersOf(keys, connector, site.at('parameters'));
    if (catalog.project.deployed) checkDeployable(base.name, keys, site, catalog);
    if (new URL(keys.baseUrl).hostname === UNKNOWN_HOST) {
      site.at('baseUrl').report('unfinished-service', { reason: "Write the service's address." });
    }
    for (const [name, text] of Object.entries(keys.headers)) {
      if (/^authorization$/i.test(name) && !isSecretRef(text))
        site.at('headers', name).report('written-secret', { name });
    }
    if (!connector || !parameters) return undefined;

    const spec: ServiceSpec = {
      ...base,
      capabilities: ['http'],
      baseUrl: keys.baseUrl,
      origins: keys.origins,
      auth: keys.auth,
      ca: keys.ca && certificatesIn(keys.ca, site.at('ca'), catalog),
      clientCertificate: keys.clientCertificate,
      proxy: catalog.project.environment.proxy,
      headers: Object.fromEntries(Object.entries(keys.headers).map(([name, text]) => [name.toLowerCase(), text])),
      parameters,
      credentials: Object.entries(connector.parameters).flatMap(([name, { secret }]) => (secret ? [name] : [])),
      actions: connector.actions,
    };
    const standIn = catalog.project.deployed ? undefined : keys.standIn;
    const resolved = standIn ? withStub(spec, standIn, site.at('standIn'), catalog) : spec;
    return resolved && { spec: resolved, actions: connector.calls };
  },
});

function parametersOf(keys: Keys, connector: Connector, site: Site): ServiceSpec['parameters'] {
  const known = Object.keys(connector.parameters);
  const written = new Map<string, string>();
  for (const key of Object.keys(keys.parameters)) {
    const name = matchName(key, known);
    if (name) written.set(name, key);
    else site.at(key).reportKey('unknown-name', { what: 'parameter', name: key, known });
  }
  return mapValues(connector.parameters, (field, name): Json => {
    const key = written.get(name) ?? name;
    const given = keys.parameters[key];
    if (isSecretRef(given)) return given;
    if (field.secret && given !== undefined) site.at(key).report('written-secret', { name });
    const fitted = fitValue(field, given, name);
    for (const { field: path, message } of fitted.misfits) {
      site.at(key).report('value-mismatch', { detail: `The parameter ${path} ${message}.` });
    }
    return fitted.value;
  });
}

function checkDeployable(
  connection: string,
  { baseUrl, auth }: Keys,
  site: Site,
  { project }: ConnectionCatalog,
): void {
  const addresses = new Map([[site.at('baseUrl'), baseUrl]]);
  if (auth?.type === 'oauth2') addresses.set(site.at('auth', 'tokenUrl'), auth.tokenUrl);
  for (const [at, address] of addresses) {
    const { hostname } = new URL(address);
    if (!isLoopback(hostname)) continue;
    at.report('not-deployable', {
      connection,
      environment: project.environment.name,
      because: `points at ${hostname}`,
    });
  }
}

/** A stub is never given a credential, so none has to be set. */
function withStub(spec: ServiceSpec, path: string, site: Site, { host }: ConnectionCatalog): ServiceSpec | undefined {
  const file = site.resolve(path);
  const source = host.read(file);
  if (!source) return site.report('missing-file', { path });
  const blanked = <Value>(values: Readonly<Record<string, Value>>): Record<string, Value | string> =>
    mapValues(values, (each) => (isSecretRef(each) ? 'stand-in' : each));
  return {
    ...spec,
    capabilities: [...spec.capabilities, 'stub'],
    auth: undefined,
    origins: undefined,
    clientCertificate: undefined,
    proxy: undefined,
    headers: blanked(spec.headers),
    parameters: blanked(spec.parameters),
    standIn: { file, digest: createHash('sha256').update(source).digest('hex') },
  };
}
