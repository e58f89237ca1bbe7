import { z } from 'zod';
import { openApi } from '#lambdas/gateway/openapi.ts';
import type { JsonObject } from '#model/json.ts';
import { processUrls } from '#runs/urls.ts';
import { defineRuntimeCall } from '../runtime.ts';

export interface Portal {
  /** The same OpenAPI document as `stepgate build` writes, with the API's address if that is known. */
  readonly document: JsonObject;
  /** What the document does not hold: the path of each process's SOAP URL. */
  readonly soap: Readonly<Record<string, string | undefined>>;
}

export const portal = defineRuntimeCall(z.object({}), async (_, { build: { manifest }, apiUrl }): Promise<Portal> => {
  const processes = Object.values(manifest.processes);
  return {
    document: openApi(manifest, processes, await apiUrl()),
    soap: Object.fromEntries(processes.map((process) => [process.name, processUrls(manifest, process)?.soap])),
  };
});
