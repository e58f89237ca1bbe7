import { text } from 'node:stream/consumers';
import { decode, invalidData } from '#formats/decode.ts';
import { readWhole } from '#platform/files/read-whole.ts';
import type { FileStore } from '#platform/storage.ts';

const MOST_MEGABYTES = 4;

/** The text of a file that steers a task. `what` is its kind, as a sentence begins with it. */
export async function readSmallText(store: FileStore, path: string, what: string, encoding?: string): Promise<string> {
  const bytes = await readWhole(store, path, { limit: MOST_MEGABYTES * 2 ** 20 });
  if (!bytes) throw invalidData(path, undefined, `${what} has at most ${MOST_MEGABYTES} MB.`);
  return text(decode([bytes], path, encoding));
}
