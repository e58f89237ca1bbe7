import type { Json, JsonObject } from '#model/json.ts';
import { listIn, objectIn, type References, textIn } from './document.ts';
import { fromVersion2 } from './version-2.ts';

/** An operation with everything that it inherits from its path and its document, in OpenAPI 3 terms. */
export interface ApiOperation {
  readonly name: string;
  readonly method: string;
  readonly path: string;
  readonly description: string;
  /** It may be relative, or empty. */
  readonly server: string;
  readonly parameters: readonly JsonObject[];
  readonly requestBody?: JsonObject;
  /** The non-error responses. */
  readonly responses: readonly JsonObject[];
  /** The ways to log in, each with the schemes that it needs. Absent where the description does not say. */
  readonly security?: readonly JsonObject[];
  /** Whether all the references to its parameters and its body could be followed. */
  readonly isWhole: boolean;
}

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace'];

export function operationsOf(root: JsonObject, references: References): ApiOperation[] {
  return Object.entries(objectIn(root.paths)).flatMap(([path, written]) => {
    const item = path.startsWith('x-') ? {} : { ...references.follow(written), ...objectIn(written) };
    const methods = Object.keys(item).filter((key) => METHODS.includes(key.toLowerCase()));
    return methods.map((method): ApiOperation => {
      const operation = references.follow(item[method]) ?? {};
      const followed = [...listIn(item.parameters), ...listIn(operation.parameters)].map((each) =>
        references.follow(each),
      );
      const parameters = lastOfEach(followed.filter((each) => each !== undefined));
      const requestBody = operation.requestBody ? references.follow(operation.requestBody) : undefined;
      const responses = successesOf(objectIn(operation.responses)).map((each) => references.follow(each) ?? {});
      const security = operation.security ?? root.security;
      const common = {
        name: textIn(operation.operationId) || nameOf(method, path),
        method: method.toUpperCase(),
        path: path.replace(/#.*/, ''),
        description: wordsAbout(operation),
        security: security ? listIn(security).map(objectIn) : undefined,
        isWhole: !followed.includes(undefined) && (!operation.requestBody || requestBody !== undefined),
      };
      if (!root.swagger)
        return { ...common, server: serverOf([operation, item, root]), parameters, requestBody, responses };
      return { ...common, ...fromVersion2({ ...root, ...operation }, parameters, responses) };
    });
  });
}

/** An operation's parameter overrides its path's. */
function lastOfEach(parameters: readonly JsonObject[]): JsonObject[] {
  return [...new Map(parameters.map((each) => [`${textIn(each.in)} ${textIn(each.name)}`, each])).values()];
}

function wordsAbout({ deprecated, summary, description }: JsonObject): string {
  const paragraphs = new Set([deprecated ? 'Deprecated.' : '', textIn(summary), textIn(description)]);
  return [...paragraphs].filter(Boolean).join('\n\n');
}

function successesOf(responses: JsonObject): Json[] {
  const successes = Object.entries(responses).filter(([status]) => status.startsWith('2'));
  return successes.map(([, response]) => response);
}

/** `GET /pets/{id}` is `getPetsById`. */
function nameOf(method: string, path: string): string {
  const words = path.replaceAll('{', '/by/').split(/[^\p{L}\p{N}]+/u);
  return method.toLowerCase() + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
}

function serverOf(owners: readonly JsonObject[]): string {
  const servers = listIn(owners.find((each) => listIn(each.servers).length > 0)?.servers).map(objectIn);
  const urls = servers.map(({ url, variables }) =>
    textIn(url).replace(/\{([^{}]+)\}/g, (whole, name) => {
      const value = objectIn(objectIn(variables)[name]).default;
      return typeof value === 'string' || typeof value === 'number' ? String(value) : whole;
    }),
  );
  const url = urls.find((each) => /^(https?:)?\/\//i.test(each)) ?? urls[0] ?? '';
  return url.replace(/^\/\//, 'https://').replace(/\/$/, '');
}
