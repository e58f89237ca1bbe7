import { distance } from 'fastest-levenshtein';
import { FaultError } from '#model/fault.ts';
import { isObject, type Json } from '#model/json.ts';
import type { Paging } from '#model/service.ts';
import { givenUnder } from './input.ts';

/** The names that services use for a next-page link or flag, in lower case and without punctuation. */
const LEADS_ON =
  /^(x|odata)?(next(page|records?)?(cursor|token|link|url|uri|href|offset|marker|key|number)?|(next)?continuation(token)?|has(more|next)(pages?|items|results)?|istruncated)$/;

/** Deep enough for `meta.paging.next`. */
const DEPTH = 4;

/**
 * Checks a first page on which `next` found nothing. That is normal for a last page, but if the reply shows a next page
 * under another name, `next` is misspelt.
 */
export function refuseMissedPage(next: Paging['next'], response: Json, itemKeys: readonly string[]): void {
  const value = 'value' in next ? next.value.value : undefined;
  const path = value?.kind === 'path' ? value.members : [];
  const isThere = path.length > 0 && path.reduce<Json | undefined>(memberOf, response) !== undefined;
  if (isThere || 'start' in next) return;
  const wanted = plain(path.at(-1) ?? '');
  const isNear = (name: string): boolean =>
    wanted.length > 4 && (LEADS_ON.test(wanted) || /cursor|token/.test(name)) && distance(wanted, name) <= 2;
  const formula = value?.kind === 'formula' ? value.formula : '';
  const leadsOn = (key: string): boolean =>
    !formula.match(/[\w@-]+/g)?.includes(key) && (LEADS_ON.test(plain(key)) || isNear(plain(key)));
  const found = pathsIn(response, [], ['body', ...itemKeys].join('.')).find((keys) => leadsOn(keys.at(-1) ?? ''));
  if (!found) return;
  const reason = `The "next" of "paginate" finds nothing in the first page, but $response.${found.join('.')} shows that there are more. Correct "next", or say with "more" which page is the last.`;
  throw new FaultError('Data.Invalid', reason);
}

function memberOf(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) ? givenUnder(value, key) : undefined;
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, '');
}

/** The paths of all that is set, outside lists and the items. */
function pathsIn(value: Json, path: readonly string[], items: string): (readonly string[])[] {
  if (!isObject(value)) return !value || value === 'false' || value === '0' || Array.isArray(value) ? [] : [path];
  if (path.length === DEPTH || (path.length > 1 && path.join('.') === items)) return [];
  const inside = Object.entries(value).flatMap(([key, member]) => pathsIn(member, [...path, key], items));
  return inside.length > 0 && path.length > 1 ? [...inside, path] : inside;
}

/** RFC 8288. A URL may hold commas and semicolons, and `rel` several names. */
export function nextLink(header = ''): string | null {
  for (const [, url = '', parameters = ''] of header.matchAll(/<([^<>]*)>((?:[^<"]|"[^"]*")*)/g)) {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))/i.exec(parameters) ?? [];
    if ((quoted ?? bare)?.toLowerCase().split(/\s+/).includes('next')) return url;
  }
  return null;
}

export function nextUrl(link: string, from: URL, origin: string): URL {
  // A bare token would parse as a relative URL.
  const url = /[/?]/.test(link) ? URL.parse(link, from.href) : null;
  if (!url)
    throw new FaultError('Data.Invalid', 'The "next" of "paginate" is no URL. If it is a cursor, name its "param".');
  if (url.origin === origin) return url;
  throw new FaultError('Redirect.Refused', `The next page is at ${url.origin}, and the call is only for ${origin}.`);
}
