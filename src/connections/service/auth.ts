import type { Auth } from '#model/service.ts';
import type { CallSecrets } from './call-secrets.ts';
import type { HttpRequest } from './http.ts';
import type { Tokens } from './oauth.ts';
import { withParameter } from './url.ts';

export interface Authorized extends HttpRequest {
  /** The OAuth token that it carries. */
  readonly token?: string;
}

/** The request with the connection's credentials. Keys and tokens are trimmed: they are often saved with a line end. */
export async function authorize(
  request: HttpRequest,
  auth: Auth | undefined,
  { secrecy, tokens, signal }: { readonly secrecy: CallSecrets; readonly tokens: Tokens; readonly signal: AbortSignal },
): Promise<Authorized> {
  const withHeader = (name: string, value: string): HttpRequest => ({
    ...request,
    headers: { ...request.headers, [name.toLowerCase()]: value },
  });
  switch (auth?.type) {
    case undefined:
      return request;
    case 'basic': {
      const login = `${await secrecy.setting(auth.user)}:${await secrecy.credential(auth.password ?? '')}`;
      return withHeader('authorization', `Basic ${await secrecy.credential(Buffer.from(login).toString('base64'))}`);
    }
    case 'bearer':
      return withHeader('authorization', `Bearer ${(await secrecy.credential(auth.token)).trim()}`);
    case 'apiKey': {
      const key = [auth.prefix, (await secrecy.credential(auth.key, auth.query ?? auth.header)).trim()]
        .filter(Boolean)
        .join(' ');
      if (auth.query) return { ...request, url: withParameter(request.url, auth.query, key) };
      return withHeader(auth.header ?? 'x-api-key', key);
    }
    case 'oauth2': {
      const token = await secrecy.credential(await tokens.current(auth, secrecy, signal));
      return { ...withHeader('authorization', `Bearer ${token}`), token };
    }
  }
}
