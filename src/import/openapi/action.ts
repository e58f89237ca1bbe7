import { Unconverted } from '../api/service.ts';
import type { Written } from '../asset.ts';
import { asValue, type Parts, quoted } from '../formulas.ts';
import { mapOf } from '../written.ts';
import { replyOf, requestBody } from './bodies.ts';
import { Inputs } from './inputs.ts';
import type { ApiOperation } from './operations.ts';
import { type Placed, placeParameters } from './parameters.ts';
import type { Schemas, TypeOf } from './schema.ts';
import type { Security } from './security.ts';

/** What all of a description's actions are made with. */
export interface Api {
  readonly schemas: Schemas;
  readonly typeOf: TypeOf;
  readonly security: Security;
  /** The server of most operations. */
  readonly server: string;
}

export function actionOf(operation: ApiOperation, { schemas, typeOf, security, server }: Api): Written {
  if (!operation.isWhole)
    throw new Unconverted('A parameter or its body is described in a file that is not in the import.');
  const inputs = new Inputs(operation.method);
  const placed: Placed = { query: [], header: [], cookie: [] };
  const hasAuth = security.place(operation, placed);
  const parameters = operation.parameters.filter((each) => !security.sends(each, operation));
  const path = placeParameters(operation.path, parameters, inputs, placed, typeOf);
  const body = requestBody(operation.requestBody, inputs, schemas, typeOf);
  const reply = replyOf(operation.responses, schemas, typeOf);
  const cookies = placed.cookie.map(([name, code]) => `(${code}) ! (${quoted(`${name}=`)} || encode-for-uri(.))`);
  const headers = [
    ['Accept', reply.accept],
    ['Content-Type', body?.contentType],
    ...placed.header.map(([name, code]) => [name, `= ${code}`] as const),
    ['Cookie', cookies.length > 0 ? `= string-join((${cookies.join(', ')}), '; ')[. != '']` : undefined],
  ] as const;
  return {
    input: mapOf(inputs.written),
    auth: hasAuth ? undefined : false,
    request: {
      method: operation.method,
      ...(operation.server === server ? { path: asValue(path) } : { url: elsewhere(operation.server, path) }),
      query: queryOf(placed.query),
      headers: mapOf(headers.filter(([, value]) => value !== undefined)),
      ...body?.keys,
    },
    ...reply.keys,
  };
}

/** A `url` leaves a field's slashes as they are, so each is escaped here. */
function elsewhere(server: string, path: Parts): string {
  if (!/^https?:\/\/[^/@{}]+(\/[^{}?]*)?$/i.test(server))
    throw new Unconverted('It has a server of its own, with no plain address.');
  return asValue([
    server,
    ...path.map((part) => (typeof part === 'string' ? part : { code: `encode-for-uri(${part.code})` })),
  ]);
}

/** The members of an object that has no name in the query are parameters of their own. */
function queryOf(pairs: Placed['query']): Written | undefined {
  if (pairs.filter(([name]) => name === '').length > 1)
    throw new Unconverted('Its query takes the members of several open objects.');
  return mapOf(pairs.map(([name, code]) => [name, `= ${code}`]));
}
