import type { JsonObject } from '#model/json.ts';
import type { Manifest, Process } from '#model/manifest.ts';
import { matchName, own } from '#model/names.ts';
import { PATHS } from '#runs/urls.ts';
import type { Request } from './request.ts';
import { refusal } from './response.ts';

export type ProcessAction = 'rest' | 'soap' | 'swagger' | 'wsdl';

/** What a URL asks for. An unknown `process` is reported only after authentication, so that names cannot be probed. */
export type RouteTarget =
  | {
      readonly kind: ProcessAction;
      readonly process: Process | undefined;
      readonly needsLogin: boolean;
      /** From the path of a `route`. */
      readonly parameters?: JsonObject;
    }
  | { readonly kind: 'status'; readonly runId: string }
  | { readonly kind: 'message'; readonly runId: string; readonly message: string };

export type Router = (request: Request) => RouteTarget;

export const NOTHING_HERE = 'Nothing is published at this URL.';

export function createRouter({ processes, org }: Pick<Manifest, 'processes' | 'org'>): Router {
  const routes = Object.values(processes)
    .flatMap((process) => (process.access && process.route ? [{ process, ...process.route }] : []))
    .map((route) => ({ ...route, segments: route.path.split('/').filter(Boolean) }))
    .sort((a, b) => specificity(a.segments).localeCompare(specificity(b.segments)));

  function named(request: Request, protocol: 'rest' | 'soap', name: string, needsLogin: boolean): RouteTarget {
    const found = own(processes, name) ?? own(processes, matchName(name, Object.keys(processes)) ?? '');
    const isPublished = needsLogin ? found?.access !== undefined : found?.access === 'anonymous';
    const description = wantedDescription(request);
    if (!description) allow(request, protocol === 'rest' ? ['GET', 'POST'] : ['POST']);
    return { kind: description ?? protocol, process: isPublished ? found : undefined, needsLogin };
  }

  function routed(request: Request, segments: readonly string[]): RouteTarget | undefined {
    const matches = routes.flatMap((route) => {
      const parameters = match(route.segments, segments);
      return parameters ? [{ ...route, parameters }] : [];
    });
    const chosen = matches.find(({ method }) => method === request.method);
    if (!chosen && matches.length > 0) allow(request, [...new Set(matches.map(({ method }) => method))]);
    if (!chosen) return undefined;
    const { process, parameters } = chosen;
    const kind = wantedDescription(request) ?? 'rest';
    return { kind, process, parameters, needsLogin: process.access !== 'anonymous' };
  }

  /** Each with the number of segments that follow its beginning. */
  const kinds: [string, number | undefined, (request: Request, rest: string[]) => RouteTarget | undefined][] = [
    [`${PATHS.publicRest}/${org}`, 1, (request, [name = '']) => named(request, 'rest', name, false)],
    [`${PATHS.publicSoap}/${org}`, 1, (request, [name = '']) => named(request, 'soap', name, false)],
    [PATHS.rest, 1, (request, [name = '']) => named(request, 'rest', name, true)],
    [PATHS.soap, 1, (request, [name = '']) => named(request, 'soap', name, true)],
    [PATHS.status, 1, status],
    [PATHS.messages, 2, message],
    [PATHS.api, undefined, routed],
  ];

  return (request) => {
    for (const [start, length, read] of kinds) {
      if (!request.path.startsWith(`${start}/`)) continue;
      const rest = request.path.slice(start.length).split('/').filter(Boolean).map(decodeSegment);
      const target = (length ?? rest.length) === rest.length && read(request, rest);
      if (target) return target;
    }
    throw refusal(404, NOTHING_HERE);
  };
}

function status(request: Request, [runId = '']: readonly string[]): RouteTarget {
  allow(request, ['GET']);
  return { kind: 'status', runId };
}

function message(request: Request, [runId = '', name = '']: readonly string[]): RouteTarget {
  allow(request, ['POST']);
  return { kind: 'message', runId, message: name };
}

function allow({ method }: Request, methods: readonly string[]): void {
  if (methods.includes(method)) return;
  throw refusal(405, `This URL takes ${methods.join(' or ')}, not ${method}.`, { Allow: methods.join(', ') });
}

function wantedDescription({ method, query }: Request): 'swagger' | 'wsdl' | undefined {
  if (method !== 'GET') return undefined;
  const flags = Object.keys(query).filter((name) => !query[name]?.[0]);
  return (['swagger', 'wsdl'] as const).find((kind) => matchName(kind, flags));
}

const isParameter = (segment: string): boolean => segment.startsWith('{');

/** Sorts `/vehicles/stolen` before `/vehicles/{id}`. */
function specificity(segments: readonly string[]): string {
  return segments.map((segment) => Number(isParameter(segment))).join('');
}

function match(pattern: readonly string[], segments: readonly string[]): JsonObject | undefined {
  if (pattern.length !== segments.length) return undefined;
  if (!pattern.every((each, index) => isParameter(each) || each === segments[index])) return undefined;
  return Object.fromEntries(
    pattern.flatMap((each, index) => (isParameter(each) ? [[each.slice(1, -1), segments[index] ?? '']] : [])),
  );
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw refusal(400, 'The path has a % that is not part of a UTF-8 escape. Write % itself as %25.');
  }
}
