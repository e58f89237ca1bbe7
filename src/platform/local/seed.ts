import { isFault } from '../files/paths.ts';
import { textStream } from '../files/streams.ts';
import type { FileStore } from '../storage.ts';
import { FolderStore } from './folder-store.ts';

/**
 * Copies a folder's files into a connection, unless `marks` says that this was done: a sample that a run has archived
 * must not come back. No file is ever replaced.
 */
export async function seedOnce(connection: string, folder: string, store: FileStore, marks: FileStore): Promise<void> {
  if (await marks.stat(connection)) return;
  const samples = new FolderStore(folder);
  for await (const { path } of samples.list('', { deep: true })) {
    await store.write(path, await samples.read(path), 'fail').catch((error: unknown) => {
      if (!isFault(error, 'File.Exists')) throw error;
    });
  }
  await marks.write(connection, textStream([]), 'replace');
}
