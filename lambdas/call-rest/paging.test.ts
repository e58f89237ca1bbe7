import { expect, test } from 'vitest';
import { onlyProblem } from '#test/support/compile.ts';
import { api, serviceYaml, upstream } from '#test/support/service.ts';

const ALL = [1, 2, 3, 4, 5].map((id) => ({ id }));
const from = (offset) => ALL.slice(Number(offset), Number(offset) + 2);
const following = (offset) => (Number(offset) + 2 < ALL.length ? Number(offset) + 2 : null);
const byCursor = ({ query }) => ({ json: { data: from(query.get('at')), next: following(query.get('at')) } });
const CURSOR = 'items: = $response.body.data, next: = $response.body.next, param: at';

test.each([
  ['a cursor', `paginate: { ${CURSOR} }`, byCursor],
  ['a cursor, named by bare keys', 'paginate: { items: data, next: next, param: at }', byCursor],
  ['page numbers', 'paginate: { next: page }', ({ query }) => ({ json: from((query.get('page') - 1) * 2) })],
  [
    'page numbers that start where the query does',
    'request: { query: { page: 0 } }\npaginate: { param: page }',
    ({ query }) => ({ json: from(query.get('page') * 2) }),
  ],
  ['offsets', 'paginate: { next: offset, param: $skip }', ({ query }) => ({ json: from(query.get('$skip')) })],
  [
    'a Link header',
    'paginate: { next: link }',
    ({ query }) => {
      const next = following(query.get('at'));
      const link = `</?at=0>; rel="first"${next ? `, </?f=a,b;c&at=${next}>; title="x, <y>"; rel="next last"` : ''}`;
      return { json: from(query.get('at')), headers: { link } };
    },
  ],
  [
    'a URL in the body',
    'paginate: { items: value, next: "@odata.nextLink" }',
    ({ query, headers }) => {
      const next = following(query.get('at'));
      return {
        json: { value: from(query.get('at')), '@odata.nextLink': next && `http://${headers.host}/?at=${next}` },
      };
    },
  ],
  [
    'a cursor that the request places itself',
    'request: { json: { after: = $page } }\npaginate: { items: data, next: next }',
    ({ body }) => byCursor({ query: new Map([['at', JSON.parse(body).after]]) }),
  ],
  [
    'a cursor that never ends, with more',
    'paginate: { items: data, next: "= $response.body.data[last()]/id", param: at, more: = $response.body.has_more }',
    ({ query }) => ({ json: { data: from(query.get('at')), has_more: following(query.get('at')) !== null } }),
  ],
])('all items are read by %s', async (_, action, answer) => {
  expect(await (await api(action, answer)).call()).toEqual({ items: ALL });
});

test("an output that reads a page's items gets those of all pages", async () => {
  const output = 'output: { rows: = $response.body.data, count: = count($response.items) }';
  expect(await (await api(`paginate: { ${CURSOR} }\n${output}`, byCursor)).call()).toEqual({ rows: ALL, count: 5 });
});

test('needing more than maxPages is a fault, and needing just so many is not', async () => {
  expect((await (await api(`paginate: { ${CURSOR}, maxPages: 3 }`, byCursor)).call()).items).toHaveLength(5);
  const { fault, requests } = await api(`paginate: { ${CURSOR}, maxPages: 2 }`, byCursor);
  expect([(await fault()).code, requests.length]).toEqual(['Paging.Limit', 2]);
});

test('an empty page with a cursor is not the end', async () => {
  const answer = (_, count) => ({ json: count === 1 ? { next: 'b' } : { data: ALL } });
  expect(await (await api(`paginate: { ${CURSOR} }`, answer)).call()).toEqual({ items: ALL });
});

test('a service that ignores the parameter is noticed on the second page', async () => {
  const { fault, requests } = await api('paginate: { next: page }', () => ({ json: ALL }));
  expect((await fault()).reason).toMatch(/same as the one before/);
  expect(requests).toHaveLength(2);
});

test('misspelt items are a fault, not an empty list', async () => {
  const { fault } = await api('paginate: { items: dta, next: next, param: at }', byCursor);
  expect((await fault()).reason).toMatch(/no "dta".*has the list "data"/);
});

test.each([
  ['paginate: { next: page }', /not a list/],
  ['paginate: { items: data, next: nxt, param: at, more: has_more }', /says that there is more/],
])('%s does not pass one page off as all', async (action, reason) => {
  const { fault } = await api(action, () => ({ json: { data: ALL, next: 5, has_more: true } }));
  expect((await fault()).reason).toMatch(reason);
});

test('a next page at another origin is refused', async () => {
  const other = await upstream();
  const { fault } = await api('paginate: { next: link }', () => ({
    json: ALL,
    headers: { link: `<${other.url}>; rel=next` },
  }));
  expect((await fault()).code).toBe('Redirect.Refused');
  expect(other.requests).toEqual([]);
});

test('an error is accepted of the first page only, so that some pages never pass for all', async () => {
  const failing = (page) =>
    api(`paginate: { ${CURSOR} }`, (request, count) => (count === page ? { status: 404 } : byCursor(request)));
  expect(await (await failing(1)).call({}, { accept: ['404'] })).toEqual({ items: [] });
  expect((await (await failing(2)).fault({}, { accept: ['404'] })).code).toBe('Http.404');
});

test('as a stream, a page is fetched only when its items are wanted', async () => {
  const { open, requests } = await api(`paginate: { ${CURSOR} }`, byCursor);
  const fetchedAtEach = [];
  for await (const _item of open().items('Act', {})) fetchedAtEach.push(requests.length);
  expect(fetchedAtEach).toEqual([1, 1, 2, 2, 3]);
});

test.each([
  ['next: nxt, param: at', { json: { data: ALL, next: 'b' } }, 'body.next'],
  ['next: next_cursor, param: at', { json: { data: ALL, meta: { nextCursor: 'b' } } }, 'body.meta.nextCursor'],
  ['next: "= $response.body.cursr", param: at', { json: { data: ALL, cursor: 'b' } }, 'body.cursor'],
  ['next: "= $response.body.data[last()]/di", param: at', { json: { data: ALL, has_more: true } }, 'body.has_more'],
  [
    'next: "= $response.headers.x-nxt", param: at',
    { json: { data: ALL }, headers: { 'x-next-page': '2' } },
    'headers.x-next-page',
  ],
  ['next: link', { json: { data: ALL, '@odata.nextLink': '/2' } }, 'body.@odata.nextLink'],
])('%s is a fault where the reply shows a further page', async (keys, reply, shown) => {
  const { fault } = await api(`paginate: { items: data, ${keys} }`, () => reply);
  expect(await fault()).toMatchObject({ code: 'Data.Invalid', reason: expect.stringContaining(`$response.${shown} `) });
});

test.each([
  {},
  { next: null, has_more: true },
  { has_more: false, nextSyncToken: 's', next_billing_date: '2027-01-31', cursors: { after: 'a' }, text: 't' },
])('a lone page with %j is whole', async (more) => {
  const { call } = await api(`paginate: { ${CURSOR} }`, () => ({ json: { data: [{ next: 1 }], ...more } }));
  expect(await call()).toEqual({ items: [{ next: 1 }] });
});

test('a misspelt way of paging is a problem', () => {
  expect(onlyProblem(serviceYaml('paginate: { next: pages }')).message).toContain('Did you mean "page"?');
});

test('a formula that is the Link header follows its next link', async () => {
  const answer = ({ query }) => ({
    json: from(query.get('at')),
    headers: query.get('at') ? {} : { link: '</?at=2>; rel="next"' },
  });
  const { call } = await api('paginate: { next: = $response.headers.Link }', answer);
  expect(await call()).toEqual({ items: ALL.slice(0, 4) });
});

test.each([
  ['items: data.rows', { json: { data: null, errors: [{ message: 'Throttled' }] } }, /Page 2 has an error.*Throttled/],
  [
    'items: "= $response.body.data.rows[. > 0]"',
    { json: { error: 'ratelimited' } },
    /Page 2 has an error.*ratelimited/,
  ],
  ['items: data.rows', { status: 304, body: '' }, /answered 304/],
])('with %s, a later page of %j does not pass for the last', async (items, second, reason) => {
  const answer = (_, count) => (count === 1 ? { json: { data: { rows: [1], next: 'b' } } } : second);
  expect((await (await api(`paginate: { ${items}, next: data.next, param: at }`, answer)).fault()).reason).toMatch(
    reason,
  );
});

test('a last page with no items and no errors is the end', async () => {
  const answer = (_, count) => ({ json: count === 1 ? { data: ALL, next: 'b' } : { errors: [], error: false } });
  expect(await (await api(`paginate: { ${CURSOR} }`, answer)).call()).toEqual({ items: ALL });
});
