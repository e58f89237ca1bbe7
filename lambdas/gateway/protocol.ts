import type { JsonObject } from '#model/json.ts';
import type { Process } from '#model/manifest.ts';
import { answerBody } from './http-shape.ts';
import { readInput } from './input.ts';
import type { Request } from './request.ts';
import { type Headers, type HttpError, json, jsonError, type Response } from './response.ts';

/** How one call of a process is read and answered: as JSON, or as SOAP. */
export interface Protocol {
  input(process: Process): Promise<JsonObject>;
  output(process: Process, status: number, output: JsonObject, headers: Headers): Response;
  stillRunning(runId: string, headers: Headers): Response;
  error(error: HttpError): Response;
}

export function restProtocol(request: Request, parameters?: JsonObject): Protocol {
  return {
    input: (process) => readInput(request, process.input, parameters, process.http),
    output: ({ kind, http }, status, output, headers) =>
      json(status, kind === 'process' ? answerBody(output, http) : output, headers),
    stillRunning: (runId, headers) => json(202, { RunId: runId }, headers),
    error: jsonError,
  };
}
