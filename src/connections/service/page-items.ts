import { FaultError } from '#model/fault.ts';
import { isObject, type Json, plainText } from '#model/json.ts';
import { matchName } from '#model/names.ts';
import type { CallSecrets } from './call-secrets.ts';
import { givenUnder } from './input.ts';

/** A service may omit an empty list. But if a first page has a list under another name, the path is misspelt. */
export function itemsAt(path: readonly string[], body: Json, page: number): Json {
  if (path.length === 0 && isObject(body)) {
    throw new FaultError('Data.Invalid', 'The reply is not a list. Say with "items" where in it the items are.');
  }
  let found = body;
  for (const key of path) {
    const member = isObject(found) ? givenUnder(found, key) : undefined;
    if (member === undefined) {
      const other = page === 1 ? listIn(found) : undefined;
      if (!other) return null;
      throw new FaultError('Data.Invalid', `The reply has no "${key}" for the items of "paginate", but ${other}.`);
    }
    found = member;
  }
  return found;
}

function listIn(value: Json): string | undefined {
  const filled = (each: Json): boolean => Array.isArray(each) && each.some(isObject);
  if (filled(value)) return 'is itself a list';
  const entries = Object.entries(isObject(value) ? value : {});
  const key = entries.find(([name, member]) => filled(member) && !/links|warnings/i.test(name))?.[0];
  return key && `it has the list "${key}"`;
}

/** `body` with `items` at `path`, so that a formula for the items of one page gives those of all. */
export function withItems(body: Json, [first, ...rest]: readonly string[], items: Json[]): Json {
  if (first === undefined) return items;
  const object = isObject(body) ? body : {};
  const key = matchName(first, Object.keys(object)) ?? first;
  return { ...object, [key]: withItems(givenUnder(object, key) ?? null, rest, items) };
}

/** GraphQL, and many other services, report errors with status 200. Such a page must not be mistaken for the last. */
export function refuseReportedError(body: Json, page: number, secrecy: CallSecrets): void {
  const error = isObject(body) ? (givenUnder(body, 'errors') ?? givenUnder(body, 'error')) : undefined;
  const said = plainText(secrecy.redactor.hide(error ?? null));
  if (['', '[]', '{}', '0', 'false'].includes(said)) return;
  throw new FaultError('Data.Invalid', `Page ${page} has an error in place of its items: ${said.slice(0, 300)}`);
}
