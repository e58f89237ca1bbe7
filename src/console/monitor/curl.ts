import { firstCaller } from '#host/local/server/sample-urls.ts';
import { underCallersNames } from '#lambdas/gateway/http-shape.ts';
import type { JsonObject } from '#model/json.ts';
import type { Manifest, Process } from '#model/manifest.ts';

/** A POSIX shell's line that calls a process. It holds no secret: curl asks for the password, or `$TOKEN` has it. */
export function curlLine(manifest: Manifest, process: Process, url: string, input: JsonObject): string {
  const { http } = process;
  const body = http?.request ? (input[http.request] ?? {}) : underCallersNames(input, http);
  // A terminal may act on a control character that is pasted into it, and JSON leaves some of them as they are.
  const json = JSON.stringify(body).replace(/\p{Cc}/gu, (each) => `\\u00${each.charCodeAt(0).toString(16)}`);
  const parts = [`curl ${quote(url)}`, ...login(manifest, process), "-H 'Content-Type: application/json'"];
  return [...parts, `--data-raw ${quote(json)}`].join(' \\\n  ');
}

function login(manifest: Manifest, { access }: Process): string[] {
  if (access === undefined || access === 'anonymous') return [];
  const caller = firstCaller(manifest, access);
  return [caller?.password ? `-u ${quote(caller.name)}` : '-H "Authorization: Bearer $TOKEN"'];
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
