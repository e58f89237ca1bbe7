import { parseAllDocuments } from 'yaml';
import { compile } from '#compiler/compile.ts';
import { isLoopback } from '#connections/endpoint-checks.ts';
import { importFrom } from '#import/import.ts';
import { createHandler } from '#lambdas/call-rest/handler.ts';
import { UNKNOWN_HOST } from '#model/service.ts';
import { scratchFolder } from './cli.ts';
import { compileText } from './compile.ts';
import { faultOf, invokeStep, stepPlatform, upstream } from './service.ts';

/** Imports a path, or `{ name: content }`, and compiles what comes of it. */
export function imported(given) {
  const { assets, files } = importFrom(typeof given === 'string' ? given : scratchFolder(given), { compile });
  const { build, problems } = compileText(files);
  const text = Object.values(files).join('\n---\n');
  const definitions = parseAllDocuments(text).map((document) => document.toJS({ maxAliasCount: -1 }));
  return {
    assets,
    files,
    build,
    text,
    /** All that a user gets to see. */
    everything: text + JSON.stringify(assets),
    warnings: problems.map(({ message }) => message),
    statuses: Object.fromEntries(assets.map(({ kind, name, status }) => [`${kind} ${name}`, status])),
    notes: assets.flatMap(({ notes }) => notes.map((note) => note.text)).join('\n'),
    connector: definitions.find((each) => each?.kind === 'connector'),
    connection: definitions.find((each) => each?.kind === 'connection'),
  };
}

/**
 * The same, behind the real function. Whatever host a connection names, it is pointed at a loopback server that gives
 * `answer`. The value of the secret `shop/key` is `s.shop.key`.
 */
export async function served(given, answer?) {
  const project = imported(given);
  const server = await upstream(answer);
  const { manifest } = project.build;
  const specs = Object.values(manifest.connections).filter(({ type }) => type === 'service');
  const here = (address) => address.replace(new URL(address).origin, server.url);
  const pointed = specs.map(({ baseUrl, origins, auth, ...spec }) => [
    spec.name,
    {
      ...spec,
      baseUrl: baseUrl.includes(UNKNOWN_HOST) ? baseUrl : here(baseUrl),
      origins: origins?.filter((origin) => isLoopback(new URL(origin).hostname)),
      auth: auth?.tokenUrl ? { ...auth, tokenUrl: here(auth.tokenUrl) } : auth,
    },
  ]);
  const platform = stepPlatform({
    ...manifest,
    connections: { ...manifest.connections, ...Object.fromEntries(pointed) },
  });
  const handler = createHandler({
    ...platform,
    secrets: { read: async ({ secret }) => `s.${secret.replaceAll('/', '.')}` },
  });
  const call = (action, input = {}, connection = specs[0].name) =>
    invokeStep(handler, { connection, action, with: input });
  return {
    ...project,
    ...server,
    platform,
    call,
    fault: (...args) => faultOf(call(...args)),
    /** The request that a call makes. */
    sent: (...args) => call(...args).then(() => server.requests.at(-1)),
  };
}

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');

export const tag = (name, attributes = {}, content = '') =>
  `<${name}${Object.entries(attributes)
    .map(([key, value]) => (value === undefined ? '' : ` ${key}="${escaped(String(value))}"`))
    .join('')}>${content}</${name}>`;

const each = (values, write) =>
  Object.entries(values ?? {})
    .map(([name, value]) => write(name, value))
    .join('');
const typed = (value) => (typeof value === 'string' ? { type: value } : { type: 'string', ...value });
const pairs = (name, values) => each(values, (key, text) => tag(name, { name: key }, escaped(text)));
const item = (name, entry) => `<getResponse><Item><Name>${name}</Name><Entry>${entry}</Entry></Item></getResponse>`;

const field = (element) => (name, value) => {
  const { xquery, ...attributes } = typed(value);
  return tag(element, { name, ...attributes }, xquery ? tag('xquery', {}, escaped(xquery)) : '');
};

/** An action of an Informatica connector. `body` is its text or its attributes, and `login` a user and a password. */
function actionXml(
  name,
  { input, output, url, verb = 'GET', headers, params, body, login, multiUsing, sql, inner = '', more = '', ...keys },
) {
  const binding = [
    login ? tag('authentication', {}, tag('username', {}, login[0]) + tag('password', {}, login[1])) : '',
    tag('otherParams', {}, pairs('otherParam', params)),
    tag('httpHeaders', {}, pairs('header', headers)),
    body === undefined ? '' : typeof body === 'string' ? tag('body', {}, escaped(body)) : tag('body', body),
  ];
  const bound = sql
    ? sql.map((text) => tag('sqlStatement', {}, escaped(text))).join('')
    : tag('restSimpleBinding', { url, verb, multiUsing }, binding.join('') + inner);
  const fields = tag('input', {}, each(input, field('parameter'))) + tag('output', {}, each(output, field('field')));
  return tag('action', { name, ...keys }, more + fields + tag('binding', {}, bound));
}

export function connectorXml(actions, attributes = {}, list = 'actions') {
  const declared = tag('connectionAttributes', {}, each(attributes, field('connectionAttribute')));
  return item('Api', tag('businessConnector', { name: 'Api' }, declared + tag(list, {}, each(actions, actionXml))));
}

/** A name that ends in `*` is that of an encrypted attribute. */
export const settingsXml = (values) =>
  tag(
    'attributes',
    {},
    each(values, (name, value) =>
      tag('attribute', { name: name.replace('*', ''), value, encrypted: name.endsWith('*') }),
    ),
  );

export const connectionXml = (values, to = tag('businessConnector', { name: 'Api' })) =>
  item('Shop', tag('connection', { name: 'Shop' }, settingsXml(values) + to));
