import { type FileStoreSpec, supports } from '#model/connection.ts';
import { FaultError } from '#model/fault.ts';
import { watchesOf } from '#model/file-triggers.ts';
import { own } from '#model/names.ts';
import { STAGE } from '#model/resources.ts';
import type { Platform } from '#platform/platform.ts';
import type { FileStore } from '#platform/storage.ts';
import { guardTriggerFile } from '#runs/trigger-file.ts';

export type FilesPlatform = Pick<Platform, 'manifest' | 'storage' | 'secrets' | 'endpoints' | 'onClose' | 'table'>;

/** What a type's `store.ts` exports, if its files are on a server. */
interface StoreModule {
  /** The store logs in on first use, and stays logged in until `onClose`. */
  openStore(spec: FileStoreSpec, platform: FilesPlatform): FileStore;
}

/** The files of a connection, or of this run's `Stage`. There is nothing to close. */
export type OpenFiles = (connection: string, runId: string) => Promise<FileStore>;

/** Make one for each handler: it stays logged in to servers from one invocation to the next. */
export function fileOpener(platform: FilesPlatform): OpenFiles {
  const servers = new Map<string, FileStore>();
  const watched = new Set(watchesOf(platform.manifest).map(({ connection }) => connection.name));

  async function openServer(written: FileStoreSpec): Promise<FileStore> {
    const [{ openStore }, spec]: [StoreModule, FileStoreSpec] = await Promise.all([
      import(`../${written.type}/store.ts`),
      platform.endpoints.resolve(written),
    ]);
    const key = JSON.stringify(spec);
    const store = servers.get(key) ?? openStore(spec, platform);
    servers.set(key, store);
    return store;
  }

  async function open(connection: string): Promise<FileStore> {
    const spec = own(platform.manifest.connections, connection);
    if (supports(spec, 'bucket')) return platform.storage.files(spec);
    if (supports(spec, 'files')) return openServer(spec);
    throw new FaultError('Input.Invalid', `There is no connection "${connection}" that holds files.`);
  }

  return async (connection, runId) => {
    if (connection === STAGE) return platform.storage.stage(runId);
    const store = await open(connection);
    return runId && watched.has(connection) ? guardTriggerFile(store, platform.table, connection, runId) : store;
  };
}
