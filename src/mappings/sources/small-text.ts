import { text } from 'node:stream/consumers';
import { decode, invalidData } from '#formats/decode.ts';
import { readUpTo } from '#platform/files/streams.ts';
import type { FileStore } from '#platform/storage.ts';

const MAX_MEGABYTES = 4;

/** The text of a parameter file or a list of files. `what` names its kind at the start of a message. */
export async function readSmallText(store: FileStore, path: string, what: string, encoding?: string): Promise<string> {
  const bytes = await readUpTo(MAX_MEGABYTES * 2 ** 20, await store.read(path));
  if (!bytes) throw invalidData(path, undefined, `${what} has at most ${MAX_MEGABYTES} MB.`);
  return text(decode([bytes], path, encoding));
}
