// A file on a disk is visible during its upload, and an upload may pause. So a reader checks its version afterwards.

import { Readable } from 'node:stream';
import { FaultError } from '#model/fault.ts';
import type { FileEntry, FileStore } from '../storage.ts';

/** Differs when the file has been written to or replaced. */
export function versionOf({ size, modified, tag }: FileEntry): string {
  return [size, modified, tag].join();
}

/** Fails if the file has changed. A deleted file counts as unchanged. `since` ends the sentence "It has changed…". */
export async function requireVersion(store: FileStore, path: string, version: string, since: string): Promise<void> {
  const now = await store.stat(path);
  if (!now || versionOf(now) === version) return;
  const reason = `"${now.path}" has changed ${since}. Was it still being uploaded?`;
  throw new FaultError('File.Changed', reason, { path: now.path });
}

/** The files that one step reads. */
export class SourceFiles {
  private readonly files: { readonly store: FileStore; readonly entry: FileEntry }[] = [];

  /** Call it before the file is read. */
  async add(store: FileStore, path: string): Promise<void> {
    const entry = await store.stat(path);
    // A store with ETags shows only complete files, and a read returns one version.
    if (entry && !entry.tag) this.files.push({ store, entry });
  }

  async requireUnchanged(): Promise<void> {
    for (const { store, entry } of this.files)
      await requireVersion(store, entry.path, versionOf(entry), 'while it was being read');
  }
}

/** A file's bytes, which end in a fault if the file has changed meanwhile. */
export async function readUnchanged(store: FileStore, path: string): Promise<Readable> {
  const files = new SourceFiles();
  await files.add(store, path);
  const content = await store.read(path);
  async function* checked(): AsyncIterable<Buffer> {
    yield* content;
    await files.requireUnchanged();
  }
  // An error before reading starts would crash the process. The reader still gets it.
  content.on('error', () => {});
  return Readable.from(checked(), { objectMode: false }).once('close', () => content.destroy());
}
