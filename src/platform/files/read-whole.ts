import type { FileStore } from '../storage.ts';

/** A file's bytes; or nothing, as soon as there prove to be more than `limit`. */
export async function readWhole(
  store: Pick<FileStore, 'read'>,
  path: string,
  { limit, signal }: { readonly limit: number; readonly signal?: AbortSignal },
): Promise<Buffer<ArrayBuffer> | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of await store.read(path)) {
    signal?.throwIfAborted();
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
