import { FaultError } from '#model/fault.ts';
import { isObject, type Json, plainText } from '#model/json.ts';
import { type ServiceAction, type ServiceSpec, syntaxOf, type TextBody } from '#model/service.ts';
import { requestPath, urlOf } from './address.ts';
import { bodyText, CONTENT_TYPES } from './body.ts';
import type { CallSecrets } from './call-secrets.ts';
import type { Evaluate } from './evaluate.ts';
import type { HttpHeaders, HttpRequest } from './http.ts';
import { type FileAccess, multipartBody } from './multipart.ts';
import type { CallContext } from './send.ts';
import { envelope, soapHeaders } from './soap.ts';
import { encodePairs, urlUnder, withQuery } from './url.ts';

/** An action's request, all but its credentials. Its own headers go over the connection's, and those over the body's. */
export async function requestOf(
  action: ServiceAction,
  evaluate: Evaluate,
  { spec, secrecy, files }: CallContext,
): Promise<HttpRequest> {
  const { method, path, query, headers } = action.request;
  const url = action.request.url
    ? await urlOf(action.request.url, evaluate, spec)
    : urlUnder(spec.baseUrl, await requestPath(path, evaluate));
  const own = headers && headersOf(await evaluate(headers));
  // These headers are credentials, however a formula has computed them.
  for (const [name, value] of Object.entries(own ?? {})) {
    if (/(authorization|^cookie|api-?key)$/.test(name)) secrecy.redactor.addCredential(value, name);
  }
  const given = { ...(await connectionHeaders(spec, secrecy)), ...own };
  const content = await contentOf(action, evaluate, files, String(given['content-type']));
  return {
    method,
    url: query ? withQuery(url, encodePairs('', await evaluate(query))) : url,
    headers: {
      ...(!action.soap && { accept: ACCEPTS[action.response.format ?? 'json'] }),
      ...content.headers,
      ...given,
      // Only the body knows its boundary.
      ...(action.request.body?.kind === 'multipart' && content.headers),
    },
    body: content.body,
  };
}

const ACCEPTS = { json: 'application/json, */*;q=0.8', xml: 'application/xml, */*;q=0.8', text: '*/*', base64: '*/*' };

export async function connectionHeaders({ headers }: ServiceSpec, secrecy: CallSecrets): Promise<HttpHeaders> {
  const read = Object.entries(headers).map(async ([name, value]) => [
    name,
    (typeof value === 'string' ? value : await secrecy.credential(value, name)).trim(),
  ]);
  return Object.fromEntries(await Promise.all(read));
}

function headersOf(values: Json): HttpHeaders {
  return Object.fromEntries(
    Object.entries(isObject(values) ? values : {}).flatMap(([name, value]) => {
      const items = [value].flat().filter((item) => item !== null);
      return items.length === 0 ? [] : [[name.toLowerCase(), items.map((item) => plainText(item)).join(', ')]];
    }),
  );
}

async function contentOf(
  { request: { body }, soap }: ServiceAction,
  evaluate: Evaluate,
  files: FileAccess,
  label: string,
): Promise<Pick<HttpRequest, 'headers' | 'body'>> {
  if (body?.kind === 'multipart') {
    const { contentType, content } = await multipartBody(body.parts, evaluate, files);
    return { headers: { 'content-type': contentType }, body: content };
  }
  if (body?.kind === 'bytes') {
    const base64 = plainText(await evaluate(body.base64)).replace(/\s/g, '');
    if (/[^\w+/=-]/.test(base64)) throw new FaultError('Input.Invalid', 'The body is not in Base64.');
    return { headers: { 'content-type': 'application/octet-stream' }, body: Buffer.from(base64, 'base64') };
  }
  const text = body && (await bodyText(labelled(body, label), evaluate));
  if (text === '' && body?.syntax === 'json') return { headers: {} };
  if (!soap) return { headers: body ? { 'content-type': CONTENT_TYPES[body.syntax] } : {}, body: text };
  const header = soap.header ? await bodyText(soap.header, evaluate) : '';
  return { headers: soapHeaders(soap), body: envelope(soap, text ?? '', header) };
}

/** Plain text may get its Content-Type from the connection or from a formula. A field that is all of it is the body. */
function labelled(body: TextBody, label: string): TextBody {
  const isMixed = body.kind === 'template' && body.template.some((part) => typeof part === 'string' && part.trim());
  return isMixed && body.syntax === 'text' ? { ...body, syntax: syntaxOf(label) } : body;
}
