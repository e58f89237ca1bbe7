import type { Manifest, Process } from '#model/manifest.ts';

/** Where each kind of URL begins. All but `api` are Informatica's, so that its callers change only the host. */
export const PATHS = {
  rest: '/active-bpel/rt',
  soap: '/active-bpel/soap',
  publicRest: '/active-bpel/public/rt',
  publicSoap: '/active-bpel/public/soap',
  status: '/active-bpel/services/tf/status',
  messages: '/active-bpel/services/runs',
  api: '/api',
} as const;

export interface ProcessUrls {
  readonly rest: string;
  readonly soap: string;
  readonly route?: { readonly method: string; readonly path: string };
}

/** The paths at which a process is called. Without `access` it has none. */
export function processUrls({ org }: Pick<Manifest, 'org'>, { name, access, route }: Process): ProcessUrls | undefined {
  if (access === undefined) return undefined;
  const [rest, soap] =
    access === 'anonymous' ? [`${PATHS.publicRest}/${org}`, `${PATHS.publicSoap}/${org}`] : [PATHS.rest, PATHS.soap];
  return {
    rest: `${rest}/${encodeURIComponent(name)}`,
    soap: `${soap}/${encodeURIComponent(name)}`,
    ...(route && { route: { method: route.method, path: PATHS.api + route.path } }),
  };
}

export interface ApiResource {
  readonly path: string;
  readonly method: 'ANY';
  /** Whether a call may need a login, which only an authorizer can ask a browser for. */
  readonly authorizer: boolean;
}

/** API Gateway's resources. All lead to the gateway, and they are the same however many processes there are. */
export function apiResources({ processes }: Pick<Manifest, 'processes'>): ApiResource[] {
  const all = Object.values(processes);
  const guarded = all.filter(({ access }) => access !== undefined && access !== 'anonymous');
  const needsLogin = {
    '': false,
    '/active-bpel/public': false,
    '/active-bpel/services': guarded.length > 0 || all.some(({ messages }) => Object.keys(messages).length > 0),
    [PATHS.rest]: guarded.length > 0,
    [PATHS.soap]: guarded.length > 0,
    [PATHS.api]: guarded.some(({ route }) => route),
  };
  return Object.entries(needsLogin).map(([path, authorizer]) => ({
    path: `${path}/{proxy+}`,
    method: 'ANY',
    authorizer,
  }));
}

/** The `WWW-Authenticate` of a 401. */
export function challenge({ prefix }: Pick<Manifest, 'prefix'>): string {
  return `Basic realm="${prefix}", charset="UTF-8"`;
}

export const UNAUTHORIZED = {
  code: 'Unauthorized',
  message: 'Log in with a user name and password, or send a valid bearer token.',
} as const;
