import type { JsonObject } from '#model/json.ts';

/** Lines for whoever operates the system. `fields` carry the `runId` where there is one, and never a secret. */
export interface Log {
  info(message: string, fields?: JsonObject): void;
  error(message: string, fields?: JsonObject): void;
}
