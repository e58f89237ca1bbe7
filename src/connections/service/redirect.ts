import { FaultError } from '#model/fault.ts';
import type { CallSecrets } from './call-secrets.ts';
import type { HttpReply, HttpRequest } from './http.ts';

export const MAX_REDIRECTS = 5;

export function isRedirect({ status }: HttpReply): boolean {
  return [301, 302, 303, 307, 308].includes(status);
}

/** The request that a redirect asks for. Another origin gets a bare GET: no header, body or secret of the call. */
export function redirected(request: HttpRequest, reply: HttpReply, secrecy: CallSecrets): HttpRequest {
  const { location } = reply.headers;
  const url = location ? URL.parse(location, reply.url.href) : null;
  const refuse = (because: string): never => {
    const to = url ? ` to ${url.protocol}//${url.host}${url.pathname}` : '';
    const reason = `The service redirected the call (${reply.status})${to}, ${because}.`;
    throw new FaultError('Redirect.Refused', reason, { status: reply.status });
  };
  if (!url || !/^https?:$/.test(url.protocol)) return refuse('without a usable Location');

  const reads = ['GET', 'HEAD'].includes(request.method);
  if (!reads && reply.status < 303) {
    // Browsers go on with a GET, which would succeed without doing what was asked.
    refuse(
      `which does not say whether the ${request.method} was done. Correct the baseUrl or path, or accept that status`,
    );
  }
  const { 'content-type': _type, ...bodiless } = request.headers;
  const next = reply.status === 303 && !reads ? { method: 'GET', url, headers: bodiless } : { ...request, url };
  if (url.origin === request.url.origin) return next;

  const staysPlain = request.url.protocol === 'http:' && url.hostname === request.url.hostname;
  if (url.protocol === 'http:' && !staysPlain) refuse('which is not encrypted');
  if (!['GET', 'HEAD'].includes(next.method) || next.body) refuse('and what it sends is only for the baseUrl');
  if (secrecy.redactor.hide(url.href) !== url.href) refuse('with a secret in the URL');
  return { method: next.method, url, headers: {} };
}
