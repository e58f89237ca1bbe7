import path from 'node:path';
import type { DatabaseSpec } from '#model/database.ts';
import type { Platform } from '#platform/platform.ts';

/** For an embedded database, brings its setup up to date and gives the address and login that lead to it. */
export async function resolveEndpoint(
  spec: DatabaseSpec,
  { data, onClose }: { readonly data: string } & Pick<Platform, 'onClose'>,
): Promise<DatabaseSpec> {
  if (!spec.embedded) return spec;
  const [{ openFront }, { runSetup }] = await Promise.all([
    import('#connections/database/embedded/front.ts'),
    import('#connections/database/embedded/setup.ts'),
  ]);
  const folder = path.resolve(data, 'databases', spec.name);
  const { port, token, close } = await openFront(folder);
  onClose(close);
  const resolved = { ...spec, address: { ...spec.address, port }, user: token };
  await runSetup(resolved, token);
  return resolved;
}
