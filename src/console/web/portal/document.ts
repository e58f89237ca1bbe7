import type { Json } from '#model/json.ts';

/** The parts of OpenAPI 3.0 that the portal shows. */
export interface ApiDocument {
  readonly servers?: readonly { readonly url: string }[];
  readonly paths: Readonly<Record<string, Readonly<Record<string, Omit<PortalOperation, 'method' | 'path'>>>>>;
  readonly components: { readonly schemas: { readonly Error: ApiSchema } };
}

export interface PortalOperation {
  readonly method: string;
  readonly path: string;
  readonly operationId: string;
  readonly tags?: readonly string[];
  readonly description?: string;
  readonly security: readonly object[];
  readonly parameters: readonly ApiParameter[];
  readonly requestBody?: Content;
  readonly responses: Readonly<Record<string, Content & { readonly description: string }>>;
}

interface ApiParameter extends Content {
  readonly name: string;
  readonly in: string;
  readonly required: boolean;
}

interface Content {
  readonly schema?: ApiSchema;
  readonly content?: Readonly<Record<string, { readonly schema: ApiSchema }>>;
}

export interface ApiSchema {
  readonly $ref?: string;
  readonly type?: string;
  readonly format?: string;
  readonly description?: string;
  readonly enum?: readonly Json[];
  readonly default?: Json;
  readonly items?: ApiSchema;
  readonly properties?: Readonly<Record<string, ApiSchema>>;
  readonly required?: readonly string[];
}

export function schemaIn({ schema, content }: Content): ApiSchema {
  return schema ?? content?.['application/json']?.schema ?? {};
}

/** By process. Those of no process, such as a run's status, are under the empty name. */
export function operationsByProcess({ paths }: ApiDocument): Map<string, PortalOperation[]> {
  const all = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  );
  return Map.groupBy(all, ({ tags }) => tags?.[0] ?? '');
}

export function needsLogin({ security }: PortalOperation): boolean {
  return security.length > 0 && security.every((scheme) => Object.keys(scheme).length > 0);
}
