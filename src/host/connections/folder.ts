import { type ConnectionSpec, type FileStoreSpec, isOnThisMachine, supports } from '#model/connection.ts';
import { own } from '#model/names.ts';
import type { Platform } from '#platform/platform.ts';
import type { FileStore } from '#platform/storage.ts';

/** Whether its files are in the data folder, and not on a partner's server. */
export function hasFolder(spec: ConnectionSpec): spec is FileStoreSpec {
  return supports(spec, 'files') && isOnThisMachine(spec);
}

/** A connection's files in the data folder. A stub serves those that a `files` connection of its name would have. */
export function localFolder({ manifest, storage }: Platform, connection: string): FileStore | undefined {
  const spec = own(manifest.connections, connection);
  return spec && hasFolder(spec) ? storage.files({ prefix: '', ...spec }) : undefined;
}
