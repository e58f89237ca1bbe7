import { FaultError } from '#model/fault.ts';
import { listOf } from '#model/fields.ts';
import { byteSize, type Json, plainText } from '#model/json.ts';
import type { Paging, ServiceAction } from '#model/service.ts';
import type { ActionScope, Evaluate } from './evaluate.ts';
import { BODY_BYTES, BODY_MEGABYTES, type HttpReply } from './http.ts';
import { nextLink, nextUrl, refuseMissedPage } from './next-page.ts';
import { itemsAt, refuseReportedError, withItems } from './page-items.ts';
import { requestOf } from './request.ts';
import { fitted, type ResponseValue, responseOf } from './response.ts';
import { type CallContext, send } from './send.ts';
import { statusFault } from './status.ts';
import { withParameter } from './url.ts';

export interface Page {
  readonly response: ResponseValue;
  readonly items: readonly Json[];
}

/** Each page is asked for only when the one before has been taken. */
export async function* pagesOf(
  action: ServiceAction,
  paging: Paging,
  scope: ActionScope,
  context: CallContext,
): AsyncIterable<Page> {
  const { next, param, maxPages } = paging;
  const byUrl = next.by === 'link' || next.by === 'url';
  let position: Json = 'start' in next ? next.start : null;
  let previous: HttpReply | undefined;
  for (let count = 1; ; count++) {
    const request = await requestOf(action, scope({ page: position }), context);
    let { url } = request;
    const written = param && url.searchParams.get(param);
    if (!previous && written && 'start' in next) position = Number(written);
    if (previous && byUrl) url = nextUrl(plainText(position), previous.url, url.origin);
    else if (param && position !== null) url = withParameter(url, param, position);

    // An error on a later page is never accepted: the earlier pages would be mistaken for the whole result.
    const here = previous ? { ...context, accept: [] } : context;
    const reply = await send({ ...request, url }, action, here);
    const response = responseOf(reply, action, here);
    if (reply.status >= 300 && previous) throw statusFault(reply, context.secrecy);
    if (reply.status >= 300) return yield { response, items: [] };

    const evaluate = scope({ page: position, response });
    const found = 'value' in paging.items ? await evaluate(paging.items) : itemsAt(paging.items, response.body, count);
    if (found === null || (Array.isArray(found) && found.length === 0 && 'value' in paging.items))
      refuseReportedError(response.body, count, context.secrecy);
    const listed = found === null || found === '' ? [] : [found].flat();
    const items = paging.typed ? [fitted(listOf(paging.item), listed, 'items')].flat() : listed;
    if (items.length > 0 && previous?.bytes.equals(reply.bytes)) {
      const reason = `Page ${count} is the same as the one before, so maxPages would be reached. Check "next" and "param".`;
      throw new FaultError('Paging.Limit', reason);
    }
    yield { response, items };

    if (context.firstPageOnly) return;
    const more = paging.more && String(await evaluate(paging.more));
    if (more === 'false') return;
    const following = await after(position, next, { reply, items, evaluate });
    // Some services end with an empty page that gives its own cursor again.
    const isRepeat = following === position && items.length === 0;
    if (following === null || following === '' || following === false || isRepeat) {
      if (count === 1 && more !== 'true') refuseMissedPage(next, response, 'value' in paging.items ? [] : paging.items);
      if (more !== 'true') return;
      throw new FaultError(
        'Data.Invalid',
        `Page ${count} says that there is more, but "next" leads to no further page.`,
      );
    }
    position = following;
    if (count === maxPages) {
      throw new FaultError(
        'Paging.Limit',
        `The last page was not among the first ${maxPages}. Raise maxPages, or ask for less.`,
      );
    }
    previous = reply;
  }
}

async function after(
  position: Json,
  next: Paging['next'],
  { reply, items, evaluate }: { readonly reply: HttpReply; readonly items: Json[]; readonly evaluate: Evaluate },
): Promise<Json> {
  if ('value' in next) return evaluate(next.value);
  if (next.by === 'link') return nextLink(reply.headers.link);
  return items.length === 0 ? null : Number(position) + (next.by === 'page' ? 1 : items.length);
}

/** The last page's response, with the items of all. */
export async function allPages(
  action: ServiceAction,
  paging: Paging,
  scope: ActionScope,
  context: CallContext,
): Promise<ResponseValue> {
  let last: ResponseValue = { status: 0, body: null };
  const items: Json[] = [];
  let size = 0;
  for await (const page of pagesOf(action, paging, scope, context)) {
    last = page.response;
    size += byteSize(page.items);
    if (size > BODY_BYTES) {
      throw new FaultError('Data.TooLarge', `The pages hold more than ${BODY_MEGABYTES} MB. Read them in a mapping.`);
    }
    for (const item of page.items) items.push(item);
  }
  if (last.status >= 300 || 'value' in paging.items) return { ...last, items };
  return { ...last, items, body: withItems(last.body, paging.items, items) };
}
