import { z } from 'zod';
import { definitionSchema, type JsonSchema } from '#compiler/reference/json-schema.ts';
import { CONNECTION_TYPES } from '#connections/connection.ts';
import type { ConnectionType } from '#connections/connection-type.ts';
import { FUNCTION_GROUPS } from '#expressions/functions/table.ts';
import { COLUMN_TYPE_NAMES } from '#model/column-types.ts';
import { FAULT_CODES } from '#model/fault-codes.ts';
import { OPERATOR } from '#xquery/check/check-call.ts';
import { type FunctionSignature, SIGNATURES } from '#xquery/syntax/functions.ts';
import type { Completion } from '../vocabulary.ts';
import { defineCall } from '../workspace.ts';

/** The parts of the language that do not depend on the project. */
export interface Language {
  /** The JSON schema that editors use too. */
  readonly schema: JsonSchema;
  readonly processFunctions: readonly Completion[];
  readonly mappingFunctions: readonly Completion[];
  readonly faults: readonly string[];
  readonly columnTypes: readonly string[];
  readonly connectionTypes: readonly (Pick<ConnectionType, 'title' | 'template'> & { readonly type: string })[];
}

export const language = defineCall(
  z.object({}),
  (): Language => ({
    schema: definitionSchema(),
    processFunctions: Object.entries(SIGNATURES)
      .filter(([name]) => !OPERATOR.test(name))
      .map(([name, signature]) => ({ text: `${name}(`, note: describe(signature) })),
    mappingFunctions: Object.values(FUNCTION_GROUPS)
      .flat()
      .map(({ signature }) => ({ text: signature.replace(/\(.*/, '('), note: signature.replace(/^.*?\(|\)$/g, '') })),
    faults: FAULT_CODES,
    columnTypes: COLUMN_TYPE_NAMES,
    connectionTypes: Object.entries(CONNECTION_TYPES).map(([type, { title, template }]) => ({ type, title, template })),
  }),
);

function describe({ parameters, least, result }: FunctionSignature): string {
  return `${parameters.map((each, index) => (index < least ? each : `${each}?`)).join(', ')} → ${result.type}`;
}
