import { distance } from 'fastest-levenshtein';
import type { Site } from '#loader/site.ts';
import { ANY } from '#model/fields.ts';
import { spreadSecrecy } from '#model/secret-fields.ts';
import type { Paging, ServiceFormula } from '#model/service.ts';
import { itemOf } from '#xquery/check/types.ts';
import type { ActionFormulas } from './formulas.ts';
import type { WrittenAction } from './schema.ts';

type Paginate = NonNullable<WrittenAction['paginate']>;

const WAYS = ['page', 'offset', 'link'];

/** The header's text is no URL, but a list of them. */
const LINK_HEADER = /^(=?\s*\$response\.headers\.)?link$/i;

/** `placed`: the request reads `$page`, and so needs no `param`. */
export function compilePaging(
  keys: Paginate,
  placed: boolean,
  site: Site,
  formulas: ActionFormulas,
): Paging | undefined {
  const formula = (key: 'items' | 'next' | 'more'): ServiceFormula =>
    pathOrFormula(keys[key] ?? '', site.at(key), formulas);
  const by = LINK_HEADER.test(keys.next ?? '') ? 'link' : (keys.next ?? impliedBy(keys.param));
  if (by === undefined) {
    const detail = `Say with "next" what goes into ${keys.param}: page, offset, or a formula for the cursor.`;
    return site.reportKey('invalid-paging', { detail });
  }
  const meant = WAYS.find((way) => way !== by && distance(way, by.toLowerCase()) <= 1);
  if (meant) {
    const detail = `Did you mean "${meant}"? For the reply's own "${by}", write = $response.body.${by}.`;
    return site.at('next').report('invalid-paging', { detail });
  }
  const counts = by === 'page' || by === 'offset';
  if (keys.start !== undefined && !counts) {
    site.at('start').reportKey('invalid-paging', { detail: '"start" is only for next: page and next: offset.' });
  }
  if (by === 'link' && keys.param) {
    site.at('param').reportKey('invalid-paging', { detail: 'A Link header gives the whole URL. Leave out "param".' });
  }

  let next: Paging['next'];
  if (counts) next = { by, start: keys.start ?? (by === 'page' ? 1 : 0) };
  else next = by === 'link' ? { by } : { by: keys.param || placed ? 'cursor' : 'url', value: formula('next') };
  const items = formula('items');
  const [part, ...path] = items.value.kind === 'path' && items.value.field === 'response' ? items.value.members : [];
  return {
    items: part?.toLowerCase() === 'body' ? path : items,
    item: keys.of ? spreadSecrecy(keys.of) : itemOf(items.type),
    typed: keys.of !== undefined,
    next,
    param: keys.param ?? (counts && !placed ? by : undefined),
    more: keys.more === undefined ? undefined : formula('more'),
    maxPages: keys.maxPages,
  };
}

function impliedBy(param: string | undefined): string | undefined {
  if (param === undefined) return 'link';
  if (/^page[_-]?(n(o|um|umber))?$/i.test(param)) return 'page';
  return /^\$?(offset|skip)$/i.test(param) ? 'offset' : undefined;
}

/** Bare keys lead into the body: `meta.next`, or OData's one key `@odata.nextLink`. The `=` of a formula is optional. */
function pathOrFormula(written: string, site: Site, formulas: ActionFormulas): ServiceFormula {
  if (!/^[@\w][\w.-]*$/.test(written)) return formulas.value(written.replace(/^=?/, '='), site);
  const keys = written.startsWith('@') ? [written] : written.split('.');
  return { value: { kind: 'path', field: 'response', members: ['body', ...keys] }, type: ANY };
}
