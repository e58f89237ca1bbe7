import { z } from 'zod';
import { openApi } from '#lambdas/gateway/openapi.ts';
import type { JsonObject } from '#model/json.ts';
import { processUrls } from '#runs/urls.ts';
import { type DefinitionEntry, definitionEntries, type ProjectProblem, problemsOf } from '../outline.ts';
import { defineRuntimeCall } from '../runtime.ts';
import { defineCall } from '../workspace.ts';

export interface Overview {
  readonly name: string;
  readonly environment: string;
  /** The environment is on AWS. */
  readonly deployed: boolean;
  readonly folder: string;
  /** Where the gateway answers. */
  readonly url: string;
  readonly definitions: readonly DefinitionEntry[];
  readonly problems: readonly ProjectProblem[];
}

export const overview = defineCall(z.object({}), (_, { compilation, options, url }): Overview => {
  const compiled = compilation();
  return {
    name: compiled.project.name,
    environment: compiled.project.environment.name,
    deployed: compiled.project.deployed,
    folder: options.project,
    url,
    definitions: definitionEntries(compiled, options.project),
    problems: problemsOf(compiled, options.project),
  };
});

interface Portal {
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
