import middy, { type MiddyfiedHandler } from '@middy/core';
import type { RunPlatform } from '#runs/run.ts';
import { type AdmissionPlatform, createAdmission } from './admission.ts';
import { answer } from './answer.ts';
import { isPreflight, withCors } from './cors.ts';
import { toHttpError } from './errors.ts';
import { type GatewayEvent, toRequest } from './request.ts';
import { jsonError, type Response, respond } from './response.ts';

/** Every URL of the API. */
export function createHandler(platform: RunPlatform & AdmissionPlatform): MiddyfiedHandler<GatewayEvent, Response> {
  const admit = createAdmission(platform);
  const { cors } = platform.manifest.environment;
  const toResponse = (error: unknown): Response => jsonError(toHttpError(error, platform.log));

  return middy<GatewayEvent, Response>({ timeoutEarlyInMillis: 0 })
    .onError(({ error }) => toResponse(error))
    .handler(async (event) => {
      const request = toRequest(event);
      if (cors && isPreflight(request)) return withCors(respond(204, 'text/plain', ''), request, cors);
      const response = await admit(request)
        .then((call) => answer(platform, request, call))
        .catch(toResponse);
      return withCors(response, request, cors);
    });
}
