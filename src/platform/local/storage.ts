import fs from 'node:fs/promises';
import path from 'node:path';
import { stagePrefix } from '#model/resources.ts';
import type { Storage } from '../storage.ts';
import { FolderStore } from './folder-store.ts';
import { seedOnce } from './seed.ts';

/** Emulates the stack's bucket with folders: an object's key is its path in one of them. `runs` has the stages. */
export function localStorage(data: string, runs = data): Storage {
  const stores = new Map<string, FolderStore>();
  const stageFolder = (runId: string): string => path.resolve(runs, stagePrefix(runId));
  const kept = (key: string, make: () => FolderStore): FolderStore => {
    const store = stores.get(key) ?? make();
    stores.set(key, store);
    return store;
  };
  return {
    bucket: 'local',
    files: ({ name, seed }) =>
      kept(JSON.stringify([name, seed]), () => {
        let seeded: Promise<void> | undefined;
        return new FolderStore(connectionFolder(data, name), () => {
          seeded ??= prepareFolder(data, name, seed).catch((error: unknown) => {
            seeded = undefined;
            throw error;
          });
          return seeded;
        });
      }),
    stage: (runId) => new FolderStore(stageFolder(runId)),
    emptyStage: (runId) => fs.rm(stageFolder(runId), { recursive: true, force: true, maxRetries: 3 }),
  };
}

export function connectionFolder(data: string, connection: string): string {
  return path.resolve(data, 'files', connection);
}

/** Makes a connection's folder, with its seed. */
export async function prepareFolder(data: string, connection: string, seed: string | undefined): Promise<void> {
  const store = new FolderStore(connectionFolder(data, connection));
  await store.check();
  if (seed) await seedOnce(connection, seed, store, new FolderStore(path.resolve(data, 'seeded')));
}
