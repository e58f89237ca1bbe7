import { FaultError } from '#model/fault.ts';
import { watchesOf } from '#model/file-triggers.ts';
import type { SftpSpec } from '#model/files.ts';
import { own } from '#model/names.ts';
import { STAGE } from '#model/resources.ts';
import type { Platform } from '#platform/platform.ts';
import type { FileStore } from '#platform/storage.ts';
import { guardTriggerFile } from '#runs/trigger-file.ts';

export type FilesPlatform = Pick<Platform, 'manifest' | 'storage' | 'secrets' | 'endpoints' | 'onClose' | 'table'>;

/** The files of a `files` or `sftp` connection, or of this run's `Stage`. There is nothing to close. */
export type OpenFiles = (connection: string, runId: string) => Promise<FileStore>;

/** Make one for each handler: it keeps SFTP logins from one invocation to the next. */
export function fileOpener(platform: FilesPlatform): OpenFiles {
  const servers = new Map<string, FileStore>();
  const watched = new Set(watchesOf(platform.manifest).map(({ connection }) => connection.name));

  async function sftp(written: SftpSpec): Promise<FileStore> {
    const [{ sftpStore }, spec] = await Promise.all([import('../sftp/store.ts'), platform.endpoints.resolve(written)]);
    const key = JSON.stringify(spec);
    const store = servers.get(key) ?? sftpStore(spec, platform);
    servers.set(key, store);
    return store;
  }

  async function open(connection: string): Promise<FileStore> {
    const spec = own(platform.manifest.connections, connection);
    if (spec?.type === 'files') return platform.storage.files(spec);
    if (spec?.type === 'sftp') return sftp(spec);
    throw new FaultError('Input.Invalid', `There is no files or sftp connection "${connection}".`);
  }

  return async (connection, runId) => {
    if (connection === STAGE) return platform.storage.stage(runId);
    const store = await open(connection);
    return runId && watched.has(connection) ? guardTriggerFile(store, platform.table, connection, runId) : store;
  };
}
