import { httpUrl } from '#connections/service/auth-schema.ts';
import type { Field } from '#model/fields.ts';
import { fitValue } from '#model/input.ts';
import type { Json } from '#model/json.ts';
import { UNKNOWN_HOST } from '#model/service.ts';
import type { Converted, ImportContext, Written } from '../asset.ts';
import { holdsCredential, isCredentialName, withoutCredentials } from '../credentials.ts';
import { longForm, writtenField } from '../written.ts';

/** The headers that HTTP itself sets. */
export const OWN_HEADER = /^(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i;

export const UNKNOWN_URL = `https://${UNKNOWN_HOST}`;

export interface AddressKeys {
  readonly baseUrl: string;
  readonly auth?: Written;
}

/** Something in one action that cannot be converted. The action gets a `todo`, and the others are kept. */
export class Unconverted extends Error {}

/** `head` with what `convert` gives, or else with a `todo`. */
export function actionOrTodo(name: string, head: Written, context: ImportContext, convert: () => Written): Written {
  try {
    return { ...head, ...convert() };
  } catch (error) {
    if (!(error instanceof Unconverted)) throw error;
    return { ...head, todo: noteTodo(name, error.message, context) };
  }
}

/** An action that does not compile keeps its formulas as a draft, under a `todo`. */
export function actionRepairer(
  actions: Readonly<Record<string, Written>>,
  context: ImportContext,
): NonNullable<Converted['repair']> {
  return ({ path: [key, name = ''], message }) => {
    const action = key === 'actions' ? actions[name] : undefined;
    if (!action || action.todo) return false;
    action.todo = noteTodo(String(name), message.replace(/\s+/g, ' '), context);
    return true;
  };
}

function noteTodo(action: string, because: string, context: ImportContext): string {
  const reason = withoutCredentials(because);
  context.gap('service-action', `${action}: ${reason}`);
  return reason;
}

/**
 * Converts an address to a connection's keys, moving any login or API key to `auth`. Undefined if the address is
 * incomplete, or contains a credential that `auth` cannot hold.
 */
export function addressKeys(address: string, connection: string, context: ImportContext): AddressKeys | undefined {
  const url = URL.parse(address.trim());
  if (!url || /[{}]/.test(address)) return undefined;
  const logins: Written[] = [];
  if (url.username) {
    const user = url.password ? decodeURIComponent(url.username) : context.secret(connection, 'user');
    logins.push({
      type: 'basic',
      user,
      password: url.password ? context.secret(connection, 'password') : undefined,
    });
  }
  for (const query of [...url.searchParams.keys()].filter(isCredentialName)) {
    logins.push({ type: 'apiKey', query, key: context.secret(connection, query) });
    url.searchParams.delete(query);
  }
  const baseUrl = `${url.origin}${url.pathname === '/' ? '' : url.pathname}${url.search}`;
  const isUsable =
    logins.length <= 1 && httpUrl.safeParse(baseUrl).success && !holdsCredential(url.pathname + url.search);
  return isUsable ? { baseUrl, ...(logins[0] && { auth: logins[0] }) } : undefined;
}

/** A connection's keys for the server that a description names. `all` are the servers of all its operations. */
export function serverKeys(
  server: string,
  all: readonly string[],
  connection: string,
  context: ImportContext,
): AddressKeys & Written {
  const keys = addressKeys(server, connection, context);
  if (!keys)
    context.gap(
      'service-address',
      'It does not give a whole address for its server, or gives one with a credential in it.',
    );
  const { baseUrl, auth } = keys ?? { baseUrl: `${UNKNOWN_URL}${/^(\/[\w.~-]+)+$/.test(server) ? server : ''}` };
  const origins = new Set(all.flatMap((each) => (/^https?:[^{}]+$/i.test(each) && URL.parse(each)?.origin) || []));
  origins.delete(new URL(baseUrl).origin);
  return { baseUrl, origins: origins.size > 0 ? [...origins] : undefined, auth };
}

/** The first of those whose key is the most frequent. */
export function mostFrequent<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => string = JSON.stringify,
): Item | undefined {
  const counts = new Map<string, { readonly item: Item; count: number }>();
  for (const item of items) {
    const counted = counts.get(keyOf(item)) ?? { item, count: 0 };
    counted.count++;
    counts.set(keyOf(item), counted);
  }
  return [...counts.values()].sort((a, b) => b.count - a.count)[0]?.item;
}

const MAX_SAMPLE_LENGTH = 200;

/**
 * Whether an action may have test values. It must be read-only, so that samples are never written to a real service.
 */
export function onlyReads(method: string): boolean {
  return ['GET', 'HEAD', 'OPTIONS'].includes(method);
}

/** An action's input. Its sample is kept if it is valid, short and not a credential. */
export function writtenInput(name: string, field: Field, sample?: Json): unknown {
  const text = typeof sample === 'object' ? '' : String(sample ?? '');
  const isKept = text && text.length <= MAX_SAMPLE_LENGTH && !isCredentialName(name) && !holdsCredential(text);
  const fitted = isKept ? fitValue(field, sample, name) : undefined;
  return fitted?.misfits.length === 0 ? { ...longForm(field), testWith: fitted.value } : writtenField(field);
}
