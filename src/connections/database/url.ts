import { unescape as percentDecoded } from 'node:querystring';
import type { Address, DialectName, Tls } from '#model/database.ts';

export interface DatabaseUrl {
  readonly address: Address;
  /** It says itself whether to encrypt. */
  readonly namesTls?: boolean;
  readonly user?: string | undefined;
  readonly schema?: string | undefined;
  /** Options that have no effect, as they are written. */
  readonly ignored: readonly string[];
}

const SCHEMES = new Map<string, DialectName>([
  ['postgres', 'postgres'],
  ['postgresql', 'postgres'],
  ['mysql', 'mysql'],
  ['mariadb', 'mysql'],
  ['oracle', 'oracle'],
  ['mssql', 'mssql'],
  ['sqlserver', 'mssql'],
]);

/** What each one's own clients assume. */
const DEFAULTS: Readonly<Record<DialectName, Pick<Address, 'port' | 'tls'>>> = {
  postgres: { port: 5432, tls: 'preferred' },
  mysql: { port: 3306, tls: 'preferred' },
  oracle: { port: 1521, tls: 'off' },
  mssql: { port: 1433, tls: 'verified' },
};

/** The values of `sslmode`, `ssl`, `useSSL` and `encrypt`. To ask for TLS is to ask for a checked certificate. */
const TLS_MODES: readonly (readonly [Tls, RegExp])[] = [
  ['off', /^(disabled?|false|no|0|optional)$/i],
  ['preferred', /^(allow|prefer(red)?)$/i],
  ['unverified', /^(no-verify|trust)$/i],
  ['verified', /^(|true|yes|1|required?|mandatory|strict|verify[-_](ca|full|identity))$/i],
];

const EXAMPLES = 'postgres://host:5432/database, or the same with mysql://, oracle:// or mssql://, or a JDBC URL';
const AUTHORITY = /^(?:([^@/]*)@)?(\[[\da-f:.]+\]|[\w.-]+)(?:\\([\w$]+))?(?::(\d{1,5}))?(?:([/:])([^/]*))?$/i;

export function holdsPassword(url: string): boolean {
  return /\/\/[^/@;?:]*:[^;]*@|thin:[^@/]+\/.*@|[?&;(]\s*\w*(password|pwd)\s*=/i.test(url);
}

/** Reads a URL or its JDBC spelling, or says why it cannot. */
export function parseDatabaseUrl(url: string): DatabaseUrl | string {
  const [, scheme = '', rest = ''] = /^(?:jdbc:)?(\w+):(?:thin:@|\/\/)(.*)$/is.exec(url.trim()) ?? [];
  const dialect = SCHEMES.get(scheme.toLowerCase());
  if (!dialect) return `Write the URL as ${EXAMPLES}.`;
  if (dialect === 'oracle' && rest.startsWith('(')) return { address: described(rest), namesTls: true, ignored: [] };

  const [, protocol, place = '', query = ''] = /^(?:(tcps?):)?(?:\/\/)?([^?;]*)[?;]?(.*)$/is.exec(rest) ?? [];
  const [, user, host, instance, port, separator, path] = AUTHORITY.exec(place) ?? [];
  if (!host || Number(port) > 65_535 || (separator === ':' && dialect !== 'oracle')) {
    return `"${place}" is not one host with its port and database. Write the URL as ${EXAMPLES}.`;
  }
  const options = [...new URLSearchParams(query.replaceAll(';', '&'))];
  const take = (...names: string[]): string | undefined => {
    const index = options.findIndex(([name]) => names.includes(name.trim().toLowerCase()));
    return index < 0 ? undefined : options.splice(index, 1)[0]?.[1];
  };

  const asked = [take('sslmode', 'ssl-mode'), take('requiressl'), take('ssl', 'usessl', 'encrypt')].find(
    (mode) => mode !== undefined,
  );
  const mode = asked ?? (protocol && String(protocol.toLowerCase() === 'tcps'));
  const tls = mode === undefined ? DEFAULTS[dialect].tls : TLS_MODES.find(([, spelling]) => spelling.test(mode))?.[0];
  if (!tls) return `"${mode}" is not a TLS mode. Choose from require, no-verify, prefer and disable.`;
  const trusting =
    /^true$/i.test(take('trustservercertificate') ?? '') || /^false$/i.test(take('verifyservercertificate') ?? '');

  // Left out, it would send writes to a table of the same name in another schema.
  const searchPath = options.find(([name, value]) => /search[_-]?path/i.test(`${name}=${value}`));
  if (searchPath) return `"${searchPath.join('=')}" is not read. Remove it, and name the schema with the key "schema".`;

  const address: Address = {
    dialect,
    host: host.replace(/^\[|\]$/g, ''),
    port: Number(port ?? DEFAULTS[dialect].port),
    database: take('databasename', 'database') ?? (decoded(path) || undefined),
    tls: trusting && tls === 'verified' ? 'unverified' : tls,
    instance: port ? undefined : (instance ?? take('instancename')),
  };
  const named = dialect === 'oracle' && !port && !path;
  if (named) take('tns_admin');
  return {
    address: { ...address, descriptor: named ? host : undefined, isSid: separator === ':' || undefined },
    namesTls: mode !== undefined || trusting,
    user: take('user', 'username') ?? decoded(user),
    schema: take('currentschema', 'schema'),
    ignored: options.map(([name]) => name),
  };
}

function described(descriptor: string): Address {
  const setting = (name: string): string | undefined =>
    new RegExp(`\\(\\s*${name}\\s*=\\s*([^\\s)]+)`, 'i').exec(descriptor)?.[1];
  const tls = setting('protocol')?.toLowerCase() === 'tcps' ? 'verified' : 'off';
  return {
    dialect: 'oracle',
    host: setting('host') ?? '',
    port: Number(setting('port') ?? DEFAULTS.oracle.port),
    tls,
    descriptor,
  };
}

function decoded(part: string | undefined): string | undefined {
  return part && percentDecoded(part);
}
