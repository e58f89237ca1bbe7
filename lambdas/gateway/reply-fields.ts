import { type Fields, listOf, objectOf, required, TEXT } from '#model/fields.ts';
import type { Process } from '#model/manifest.ts';

// The shapes of the gateway's answers, which the OpenAPI document and the WSDL both describe.

export const RUN_ID_FIELDS: Fields = { RunId: required(TEXT) };

export const ERROR_FIELDS: Fields = {
  code: required(TEXT),
  message: required(TEXT),
  fields: listOf(objectOf({ field: required(TEXT), message: required(TEXT) })),
  runId: TEXT,
};

export const STATUS_FIELDS: Fields = {
  runId: required(TEXT),
  assetName: required(TEXT),
  status: required({ type: 'text', enum: ['RUNNING', 'SUCCESS', 'FAILED', 'STOPPED'] }),
  startTime: required({ type: 'datetime' }),
  endTime: { type: 'datetime' },
  output: { type: 'object' },
  fault: objectOf({ code: required(TEXT), reason: required(TEXT) }),
};

export function answerFields({ kind, output }: Process): Fields {
  return kind === 'taskflow' ? RUN_ID_FIELDS : output;
}
