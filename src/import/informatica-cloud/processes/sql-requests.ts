import type { Element } from 'slimdom';
import { all, attribute, first, textAt } from '../../elements.ts';
import { optionOf } from '../fields.ts';
import { idsOf, nextOf, nodesOf } from './nodes.ts';
import { readRequest, type SqlRequest } from './sql-request.ts';

export interface BoundRequest extends SqlRequest {
  /** A name for its data source. */
  readonly database: string;
  /** The `temp.` field that held the request, and now holds only its values. */
  readonly field?: string;
}

/**
 * The requests to the Data Access Service that can be taken apart, by the `<service>` that sends each and by the
 * `<operation>` that builds it. A field is converted only if that holds for all that is done with it.
 */
export function sqlRequestsOf(process: Element): Map<Element, BoundRequest> {
  const inside = (name: string): Element[] => process.getElementsByTagNameNS('*', name);
  const requests = new Map<Element, BoundRequest>();
  const senders = new Map<string, Element[]>();
  for (const service of inside('service').filter((each) => textAt(each, 'serviceName') === 'execSQL')) {
    const [given, ...more] = all(service, 'serviceInput/parameter').filter((each) => each.textContent?.trim());
    if (!given || more.length > 0) continue;
    const inline = requestIn(given, process);
    const field = plain(given.textContent);
    if (inline) requests.set(service, inline);
    else if (/^temp\.\w+$/.test(field)) senders.set(field, [...(senders.get(field) ?? []), service]);
  }
  const jumpedTo = new Set(inside('jumpTo').map((jump) => attribute(first(jump, 'link'), 'targetId')));
  for (const [field, services] of senders) {
    const writes = writesOf(field, process);
    const built = new Map(writes.map((each) => [each, requestIn(each, process)]));
    const sent = services.map((service) => {
      const write = writes.length === 1 ? writes[0] : lastWrite(service, writes, jumpedTo);
      return [service, write && built.get(write)] as const;
    });
    const uses = [...inside('parameter'), ...inside('operation'), ...inside('arg')].filter(({ textContent }) =>
      new RegExp(`${field}\\b`, 'i').test(plain(textContent)),
    );
    const pairs = [...built, ...sent];
    const isWhole = writes.every((each) => plain(attribute(each, 'to')) === field);
    if (!isWhole || uses.length > services.length || pairs.some(([, request]) => !request)) continue;
    for (const [element, request] of pairs) if (request) requests.set(element, { ...request, field });
  }
  return requests;
}

function plain(path: string | null | undefined): string {
  return path?.replace(/(?<=temp\.)\s+/g, '').trim() ?? '';
}

function writesOf(field: string, process: Element): Element[] {
  const operations = process.getElementsByTagNameNS('*', 'operation');
  return operations.filter((each) => plain(attribute(each, 'to')).split(/[[/]/)[0] === field);
}

function requestIn(holder: Element, process: Element): BoundRequest | undefined {
  const request = readRequest(textAt(holder, 'expression') ?? '');
  const database = request && databaseOf(request.dataSource, process);
  return request && database ? { ...request, database } : undefined;
}

/** A data source that is fixed, or set by a URN mapping, is one database. One that a run chooses is not. */
function databaseOf(written: string, process: Element): string | undefined {
  if (!written.includes('{')) return written || 'DataSource';
  const formula = written.replace(/^\{|\}$/g, '').trim();
  const declared = all(process, 'tempFields/field').find((each) => `$temp.${attribute(each, 'name')}` === formula);
  if (!declared) return nameIn(formula);
  const settings = [optionOf(declared, 'initialvalue'), ...writesOf(formula.slice(1), process)];
  const [only, ...others] = settings.filter((each) => each?.textContent?.trim());
  const text = only?.textContent?.trim() ?? '';
  if (others.length > 0 || attribute(only, 'source') === 'field') return undefined;
  return first(only, 'expression') || text.includes('{') ? nameIn(text) : text;
}

function nameIn(formula: string): string | undefined {
  const found = /resolveURN\(\s*['"](?:urn:)?([^'"]+)|^['"]([^'"]+)['"]$/.exec(formula);
  return formula.includes('$') ? undefined : (found?.[1] ?? found?.[2]);
}

/** The one of `writes` that is always the last before `node`, if there is one. */
function lastWrite(node: Element, writes: readonly Element[], jumpedTo: ReadonlySet<unknown>): Element | undefined {
  const seen = new Set<Element>();
  for (let at: Element | null = node; at && !seen.has(at); ) {
    seen.add(at);
    const ids = idsOf(at);
    const parent: Element | null = at.parentElement;
    const before: Element[] = nodesOf(parent ?? undefined).filter((each) => ids.includes(nextOf(each) ?? ''));
    if (before.length > 1 || ids.some((id) => jumpedTo.has(id))) return undefined;
    const own = writes.findLast((write) => before[0]?.contains(write));
    if (own) return own.parentElement === before[0] ? own : undefined;
    at = before[0] ?? parent;
  }
  return undefined;
}
