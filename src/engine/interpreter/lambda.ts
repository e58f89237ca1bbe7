import { randomUUID } from 'node:crypto';
import { messageOf } from '#model/fault.ts';
import type { Json, JsonObject } from '#model/json.ts';
import type { EngineServices, StoredCall } from '../options.ts';
import { StateFailure } from './failure.ts';

const CAUSE_LENGTH = 32_768;

/** Calls a function as Lambda does: only JSON goes in and out, and of an error only its name, message and stack. */
export async function invokeFunction(
  services: EngineServices,
  nameOrArn: string,
  payload: Json,
  call?: StoredCall,
): Promise<Json> {
  const name = nameOrArn.replace(/^.*:function:/, '').replace(/:.*/, '');
  try {
    return copy(await services.invoke(name, copy(payload), call));
  } catch (error) {
    const errorType = error instanceof Error ? error.name : typeof error;
    const trace = error instanceof Error && error.stack ? error.stack.split('\n') : [];
    const cause = JSON.stringify({ errorType, errorMessage: messageOf(error), trace });
    throw new StateFailure(errorType, cause.slice(0, CAUSE_LENGTH));
  }
}

/** The result of `lambda:invoke`. All of it counts against the size limit, so the headers are as long as AWS's. */
export function invokeResponse(payload: Json, now: number): JsonObject {
  const requestId = randomUUID();
  const headers = {
    Connection: 'keep-alive',
    'Content-Length': String(Buffer.byteLength(JSON.stringify(payload))),
    'Content-Type': 'application/json',
    Date: new Date(now).toUTCString(),
    'X-Amz-Executed-Version': '$LATEST',
    'x-amzn-Remapped-Content-Length': '0',
    'x-amzn-RequestId': requestId,
    'X-Amzn-Trace-Id': 'Root=1-00000000-000000000000000000000000;Parent=0000000000000000;Sampled=0',
  };
  const all: JsonObject = {};
  for (const [name, value] of Object.entries(headers)) all[name] = [value];
  return {
    ExecutedVersion: '$LATEST',
    Payload: payload,
    SdkHttpMetadata: { AllHttpHeaders: all, HttpHeaders: headers, HttpStatusCode: 200 },
    SdkResponseMetadata: { RequestId: requestId },
    StatusCode: 200,
  };
}

function copy(value: unknown): Json {
  return JSON.parse(JSON.stringify(value) ?? 'null');
}
