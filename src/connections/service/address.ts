import { FaultError } from '#model/fault.ts';
import { plainText } from '#model/json.ts';
import type { RequestTemplate, ServiceFormula, ServiceSpec } from '#model/service.ts';
import type { Evaluate } from './evaluate.ts';
import { escapeForPath, escapeForQuery, urlUnder } from './url.ts';

/** A placeholder for an empty value, until the path's segments have been checked. */
const EMPTY = '\0';

export async function requestPath(path: RequestTemplate | ServiceFormula, evaluate: Evaluate): Promise<string> {
  if ('value' in path) {
    const whole = plainText(await evaluate(path));
    if (whole === '' || whole.includes('//')) throw emptySegment();
    return whole.split('/').map(escapeForPath).join('/');
  }
  let text = '';
  for (const part of path) {
    if (typeof part === 'string') {
      text += part;
      continue;
    }
    const items = [await evaluate(part)].flat().map((item) => plainText(item));
    text += text.includes('?') ? items.map(escapeForQuery).join() : items.map(escapeForPath).join() || EMPTY;
  }
  return withoutEmptySegment(text);
}

/** An action's `url`: a whole address at one of the connection's origins, or what follows its baseUrl. */
export async function urlOf(template: RequestTemplate, evaluate: Evaluate, spec: ServiceSpec): Promise<URL> {
  let text = '';
  for (const part of template) {
    if (typeof part === 'string') text += part;
    else if (part.value.kind !== 'path') text += plainText(await evaluate(part));
    else text += fieldInUrl(plainText(await evaluate(part)), text);
  }
  if (text === '') throw emptySegment();
  const [, origin, rest = ''] = /^(https?:\/\/[^/?#\\]*)?(.*)$/is.exec(withoutEmptySegment(text).trim()) ?? [];
  if (!origin) return urlUnder(spec.baseUrl, rest);
  const allowed = [spec.baseUrl, ...(spec.origins ?? [])].map((each) => new URL(each).origin);
  const wanted = URL.parse(origin)?.origin;
  if (wanted && allowed.includes(wanted)) return urlUnder(wanted, rest);
  const reason = `The url leads to ${wanted ?? 'no valid host'}, which is neither the baseUrl's nor among the "origins".`;
  throw new FaultError('Input.Invalid', reason);
}

/**
 * The value keeps its slashes and %-escapes. At the start, and where a query parameter begins, it may be whole parts of
 * a URL.
 */
function fieldInUrl(value: string, before: string): string {
  if (before === '') return value || EMPTY;
  if (/[?&]$/.test(before) && before.includes('?')) return value;
  if (before.includes('?')) return value.replace(/(?:[^%]|%(?![\da-f]{2}))+/gi, escapeForQuery);
  return value.replace(/(?:[^%/:@,;=]|%(?![\da-f]{2}))+/gi, escapeForQuery) || EMPTY;
}

function withoutEmptySegment(text: string): string {
  if (text.split(/[/?]/).some((segment) => segment !== '' && segment.replaceAll(EMPTY, '') === ''))
    throw emptySegment();
  return text.replaceAll(EMPTY, '');
}

/** `DELETE /orders/{id}` without an id would be `DELETE /orders/`. */
function emptySegment(): FaultError {
  return new FaultError('Input.Invalid', 'A value in the path is empty, which would lead to another path.');
}
