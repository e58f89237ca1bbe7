import type { ConnectionSpec } from '#model/connection.ts';
import type { FilesSpec, SftpSpec } from '#model/files.ts';
import { own } from '#model/names.ts';
import type { Platform } from '#platform/platform.ts';
import type { FileStore } from '#platform/storage.ts';
import { hasStandIn } from './trial.ts';

/** Whether its files are in the data folder, and not on a partner's server. */
export function hasFolder(spec: ConnectionSpec): spec is FilesSpec | SftpSpec {
  return spec.type === 'files' || (spec.type === 'sftp' && hasStandIn(spec));
}

/** A connection's files in the data folder. A stand-in serves those that a `files` connection of its name would have. */
export function localFolder({ manifest, storage }: Platform, connection: string): FileStore | undefined {
  const spec = own(manifest.connections, connection);
  if (!spec || !hasFolder(spec)) return undefined;
  if (spec.type === 'files') return storage.files(spec);
  return storage.files({ type: 'files', name: spec.name, private: false, prefix: '', seed: spec.standIn?.seed });
}
