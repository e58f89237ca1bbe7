import { FaultError } from '#model/fault.ts';
import { isObject, type Json } from '#model/json.ts';

/** A value inside a path is one segment, or part of one, whatever it holds. */
export function escapeForPath(text: string): string {
  // Its slashes are escaped, but some servers unescape before they resolve.
  if (text.split(/[/\\]/).includes('..')) throw dotSegment();
  return escapeForQuery(text);
}

/** `path`, already escaped and with any query of its own, under the base's path. The host cannot change. */
export function urlUnder(baseUrl: string, path: string): URL {
  const url = new URL(baseUrl);
  const [segments = '', ...query] = path.split('?');
  if (/(^|[/\\])(\.|%2e){1,2}([/\\]|$)|(^|[/\\]|%2f|%5c)(\.|%2e){2}([/\\]|%2f|%5c|$)/i.test(segments))
    throw dotSegment();
  if (segments) url.pathname = `${url.pathname.replace(/\/$/, '')}/${segments.replace(/^\//, '')}`;
  return withQuery(url, query.join('?'));
}

export function withQuery(url: URL, query: string): URL {
  const extended = new URL(url);
  extended.search = [url.search.slice(1), query].filter(Boolean).join('&');
  return extended;
}

/** Sets one parameter. The others keep their encoding, which URLSearchParams would change. */
export function withParameter(url: URL, name: string, value: Json): URL {
  const others = new URL(url);
  others.search = url.search
    .slice(1)
    .split('&')
    .filter((pair) => !new URLSearchParams(pair).has(name))
    .join('&');
  return withQuery(others, encodePairs(name, value));
}

/** For a query or a form. A list repeats its name, an object's members are `name[key]`, and a null is left out. */
export function encodePairs(name: string, value: Json): string {
  if (value === null) return '';
  if (!isObject(value) && !Array.isArray(value)) return `${encodeName(name)}=${escapeForQuery(String(value))}`;
  const pairs = Array.isArray(value)
    ? value.map((item, index) => encodePairs(isObject(item) ? `${name}[${index}]` : name, item))
    : Object.entries(value).map(([key, member]) => encodePairs(name ? `${name}[${key}]` : key, member));
  return pairs.filter(Boolean).join('&');
}

/** OData's `$filter` is not known to every server as `%24filter`. */
function encodeName(name: string): string {
  return escapeForQuery(name).replaceAll('%24', '$');
}

/** Half a surrogate pair, which has no encoding, becomes U+FFFD. */
export function escapeForQuery(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}

function dotSegment(): FaultError {
  return new FaultError('Input.Invalid', 'A part of the path is "." or "..", which would lead to another path.');
}
