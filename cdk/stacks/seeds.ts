import { supports } from '#model/connection.ts';
import type { Manifest } from '#model/manifest.ts';

/** A seed is a folder on the deploying machine, and its path must not be uploaded. */
export function withoutSeeds(manifest: Manifest): Manifest {
  const connections = Object.entries(manifest.connections).map(([name, spec]) => [
    name,
    supports(spec, 'bucket') ? { ...spec, seed: undefined } : spec,
  ]);
  return { ...manifest, connections: Object.fromEntries(connections) };
}
