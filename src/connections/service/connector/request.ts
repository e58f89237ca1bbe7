import type { Site } from '#loader/site.ts';
import { type ServiceBody, type ServiceRequest, type Soap, syntaxOf } from '#model/service.ts';
import { formulaIn } from '#xquery/check/formula-source.ts';
import type { ConnectionCatalog } from '../../catalog.ts';
import { compileBody, compileParts } from './body.ts';
import type { ActionFormulas } from './formulas.ts';
import type { WrittenAction } from './schema.ts';

type WrittenRequest = WrittenAction['request'];

const BODY_KEYS = ['json', 'form', 'xml', 'text', 'base64', 'multipart'] as const;

export function compileRequest(
  action: WrittenAction,
  site: Site,
  formulas: ActionFormulas,
  catalog: ConnectionCatalog,
): ServiceRequest {
  const { method, path, url, query, headers } = action.request;
  const [key, second] = BODY_KEYS.filter((each) => action.request[each] !== undefined);
  if (second) {
    site.at(second).reportKey('invalid-request', { detail: `A request has one body, and this one has "${key}" too.` });
  } else if (action.soap && key && key !== 'xml') {
    site.at(key).reportKey('invalid-request', { detail: 'The body of a SOAP call is written under "xml".' });
  }
  if (path && url) site.at('url').reportKey('invalid-request', { detail: 'A request has a "path" or a "url".' });
  return {
    method: method ?? (key || action.soap ? 'POST' : 'GET'),
    path: compilePath(path, site.at('path'), formulas),
    url: url === undefined ? undefined : compileUrl(url, site.at('url'), formulas),
    query: query === undefined ? undefined : formulas.value(query, site.at('query'), { type: 'object' }),
    headers: headers && formulas.value(headers, site.at('headers')),
    body: key && bodyUnder(key, action.request, site.at(key), formulas, catalog),
  };
}

function compilePath(written: string, site: Site, formulas: ActionFormulas): ServiceRequest['path'] {
  if (formulaIn(written, site)) return formulas.value(written, site);
  const template = formulas.template(written, site) ?? [];
  const fixed = template.map((part) => (typeof part === 'string' ? part : 'x')).join('');
  const [, bare] = /\{([\w.-]+)\}/.exec(fixed) ?? [];
  const mistakes: [unknown, string][] = [
    [/^(\w+:)?\/\//.test(fixed), "The host belongs in the connection's baseUrl. Write only what follows it."],
    [/(^|\/)\.\.?(\/|\?|$)/.test(fixed), 'A path cannot hold "." or "..". Shorten the baseUrl instead.'],
    [bare, `To fill in an input, write {$input.${bare?.replace(/^input\./, '')}}.`],
  ];
  const detail = mistakes.find(([found]) => found)?.[1];
  if (detail) site.report('invalid-request', { detail });
  return template;
}

function compileUrl(written: string, site: Site, formulas: ActionFormulas): ServiceRequest['url'] {
  return formulaIn(written, site) ? [formulas.value(written, site)] : formulas.template(written, site);
}

function bodyUnder(
  key: (typeof BODY_KEYS)[number],
  request: WrittenRequest,
  site: Site,
  formulas: ActionFormulas,
  catalog: ConnectionCatalog,
): ServiceBody | undefined {
  if (key === 'multipart') return { kind: key, parts: compileParts(request.multipart ?? {}, site, formulas, catalog) };
  if (key === 'base64') return { kind: 'bytes', base64: formulas.value(request.base64 ?? '', site) };
  const body = compileBody(request[key] ?? null, key, site, formulas);
  if (body?.kind === 'value') return { ...body, nulls: request.nulls };
  const label = Object.entries(request.headers ?? {}).find(([name]) => name.toLowerCase() === 'content-type')?.[1];
  return key === 'text' && body ? { ...body, syntax: syntaxOf(String(label)) } : body;
}

export function compileSoap({ soap, request }: WrittenAction, site: Site, formulas: ActionFormulas): Soap | undefined {
  if (!soap) return undefined;
  if (typeof request.xml === 'string' && /^\s*(<\?xml[^>]*>\s*)?<([\w-]+:)?Envelope\b/.test(request.xml)) {
    const detail = '"soap" adds the envelope. Write only what is inside its Body.';
    site.at('request', 'xml').report('invalid-request', { detail });
  }
  const header =
    soap.header === undefined ? undefined : compileBody(soap.header, 'xml', site.at('soap', 'header'), formulas);
  return { version: soap.version, action: soap.action, header };
}
