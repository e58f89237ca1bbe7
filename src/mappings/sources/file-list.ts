import path from 'node:path';
import { invalidData } from '#formats/decode.ts';
import type { FileStore } from '#platform/storage.ts';
import { readSmallText } from './small-text.ts';

/** The files that a list names: from the connection's root if they begin with a slash or a drive, else from the list's folder. */
export async function listedPaths(store: FileStore, list: string, encoding?: string): Promise<string[]> {
  // A list of files of UTF-16 is seldom UTF-16 itself, and would then have its mark.
  const own = encoding && !new TextDecoder(encoding).encoding.startsWith('utf-16') ? encoding : undefined;
  const lines = (await readSmallText(store, list, 'A list of files', own))
    .split(/[\r\n]+/)
    .map((line) => line.trim().replaceAll('\\', '/'));
  const paths = lines
    .filter(Boolean)
    .map((line) =>
      /^([a-z]:)?\//i.test(line) ? line.replace(/^([a-z]:)?\/+/i, '') : path.posix.join(path.posix.dirname(list), line),
    );
  if (paths.length === 0) throw invalidData(list, undefined, 'It lists no file.');
  return paths;
}
