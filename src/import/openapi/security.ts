import type { JsonObject } from '#model/json.ts';
import { mostFrequent } from '../api/service.ts';
import type { ImportContext, Written } from '../asset.ts';
import { fieldName, Names } from '../names.ts';
import { listIn, objectIn, type References, textIn } from './document.ts';
import type { ApiOperation } from './operations.ts';
import type { Placed } from './parameters.ts';

/** In order of preference for unattended runs. A `token` requires an interactive login. */
const KINDS = ['client', 'key', 'bearer', 'basic', 'cookie', 'token', 'other'] as const;

interface Scheme {
  readonly name: string;
  readonly kind: (typeof KINDS)[number];
  readonly written: JsonObject;
}

/** The scheme of most operations is the connection's `auth`. Any other is a secret parameter of those that need it. */
export class Security {
  /** The connector's secret parameters, by what each is for. */
  readonly parameters = new Map<string, string>();
  private readonly names = new Names();
  private readonly schemes: readonly Scheme[];
  private readonly main: Scheme | undefined;

  constructor(
    root: JsonObject,
    private readonly operations: readonly ApiOperation[],
    references: References,
    private readonly context: ImportContext,
  ) {
    const declared = Object.entries(objectIn(root.securityDefinitions ?? objectIn(root.components).securitySchemes));
    this.schemes = declared
      .map(([name, scheme]) => schemeOf(name, references.follow(scheme) ?? {}))
      .sort((a, b) => rankOf([a]) - rankOf([b]));
    const used = operations.some(({ security }) => security)
      ? operations.flatMap((each) => this.needsOf(each))
      : this.schemes.slice(0, 1);
    this.main = mostFrequent(
      used.filter(({ kind }) => kind !== 'cookie' && kind !== 'other'),
      ({ name }) => name,
    );
    for (const { name, kind } of new Set(used)) {
      if (kind === 'other')
        context.gap('service-login', `The login "${name}" is of a kind that Stepgate does not have.`);
      if (kind === 'token' || (kind === 'client' && name !== this.main?.name)) {
        context.gap('service-login', `The login "${name}" is taken as a fixed token: get one, and renew it, yourself.`);
      }
    }
  }

  /** Adds what an operation needs besides the connection's `auth`, and says whether it is sent with that. */
  place(operation: ApiOperation, placed: Placed): boolean {
    const needs = this.needsOf(operation);
    for (const { name, kind, written } of needs.filter((scheme) => scheme !== this.main && scheme.kind !== 'other')) {
      const secret = (part = ''): string => this.parameter(`${name}${part}`);
      if (kind === 'key' || kind === 'cookie') {
        placed[written.in === 'query' || written.in === 'cookie' ? written.in : 'header'].push([
          textIn(written.name),
          secret(),
        ]);
      } else if (kind === 'basic') {
        placed.header.push([
          'Authorization',
          `'Basic ' || util:base64Encode(${secret('_user')} || ':' || ${secret('_password')})`,
        ]);
      } else placed.header.push(['Authorization', `'Bearer ' || ${secret()}`]);
    }
    return !this.main || !operation.security || needs.includes(this.main);
  }

  /** Whether a parameter only repeats what a scheme sends. */
  sends({ name, in: place }: JsonObject, operation: ApiOperation): boolean {
    const schemes = operation.security ? this.needsOf(operation) : this.main ? [this.main] : [];
    return schemes.some(({ kind, written }) => {
      const [its, where] =
        kind === 'key' || kind === 'cookie' ? [written.name, written.in] : ['Authorization', 'header'];
      return where === place && textIn(its).toLowerCase() === textIn(name).toLowerCase();
    });
  }

  auth(connection: string, baseUrl: string): Written | undefined {
    const secret = (name: string): unknown => this.context.secret(connection, name);
    if (!this.main) return undefined;
    const { name, kind, written } = this.main;
    if (kind === 'basic') return { type: 'basic', user: secret('user'), password: secret('password') };
    if (kind === 'key')
      return {
        type: 'apiKey',
        [written.in === 'query' ? 'query' : 'header']: textIn(written.name),
        key: secret('key'),
      };
    const tokenUrl =
      kind === 'client' && !/[{}]/.test(tokenUrlOf(written))
        ? URL.parse(tokenUrlOf(written), baseUrl)?.href
        : undefined;
    if (kind === 'client' && !tokenUrl)
      this.context.gap('service-login', `The login "${name}" has no usable tokenUrl.`);
    if (!tokenUrl) return { type: 'bearer', token: secret('token') };
    const scopes = new Set(
      this.operations.flatMap(({ security = [] }) => security.flatMap((way) => listIn(way[name]).map(textIn))),
    );
    const scope = scopes.size > 0 ? [...scopes] : undefined;
    return { type: 'oauth2', tokenUrl, clientId: secret('client-id'), clientSecret: secret('client-secret'), scope };
  }

  /** The schemes of its most preferred way to log in. */
  private needsOf({ security = [] }: ApiOperation): readonly Scheme[] {
    const ways = security.map((way) => this.schemes.filter(({ name }) => name in way)).filter((way) => way.length > 0);
    const rank = (way: readonly Scheme[]): number =>
      this.main && way.includes(this.main) ? -1 / way.length : rankOf(way);
    return ways.sort((a, b) => rank(a) - rank(b))[0] ?? [];
  }

  private parameter(preferred: string): string {
    if (!this.parameters.has(preferred)) this.parameters.set(preferred, this.names.take(fieldName(preferred)));
    return `$connection.${this.parameters.get(preferred)}`;
  }
}

function rankOf(way: readonly Scheme[]): number {
  return Math.max(...way.map(({ kind }) => KINDS.indexOf(kind)));
}

function schemeOf(name: string, written: JsonObject): Scheme {
  const type = textIn(written.type === 'http' ? written.scheme : written.type).toLowerCase();
  if (type === 'basic' || type === 'bearer') return { name, kind: type, written };
  if (type === 'apikey') return { name, kind: written.in === 'cookie' ? 'cookie' : 'key', written };
  if (type === 'oauth2' && tokenUrlOf(written)) return { name, kind: 'client', written };
  return { name, kind: type === 'oauth2' || type === 'openidconnect' ? 'token' : 'other', written };
}

/** The token URL of the client credentials flow, which version 2 calls `application`. */
function tokenUrlOf(scheme: JsonObject): string {
  return textIn(
    scheme.flow === 'application' ? scheme.tokenUrl : objectIn(objectIn(scheme.flows).clientCredentials).tokenUrl,
  );
}
