import path from 'node:path';
import type { DatabaseSpec } from '#model/database.ts';
import type { StubHost } from '../stubs.ts';
import { openProxy } from './embedded/proxy.ts';
import { runSetup } from './embedded/setup.ts';

/** Starts the embedded database, and brings its setup up to date. */
export async function startStub(spec: DatabaseSpec, { data, onClose }: StubHost): Promise<DatabaseSpec> {
  const { port, token, close } = await openProxy(path.resolve(data, 'databases', spec.name));
  onClose(close);
  const resolved = { ...spec, address: { ...spec.address, port }, user: token };
  await runSetup(resolved, token);
  return resolved;
}
