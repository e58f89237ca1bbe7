import picomatch from 'picomatch';
import { FaultError } from '#model/fault.ts';
import type { JsonObject } from '#model/json.ts';
import type { FileEntry, FileStore } from '../storage.ts';
import { filePath, folderPath, isFault, notFound } from './paths.ts';

/** How WinSCP, browsers, Hadoop and scripts name a file while they write it, and Office its lock files. */
const UNFINISHED =
  /\.(filepart|part|partial|crdownload|download|opdownload|!sync|tmp|temp|uploading|inprogress|_copying_)$|(^|\/)~\$[^/]*$/i;

function isUnfinished(path: string): boolean {
  return UNFINISHED.test(path);
}

/**
 * Whether a path matches, in any letter case. `*` stays within a folder. It skips hidden files, and
 * unfinished uploads unless it asks for them, as `*.tmp` does.
 */
export function matcher(wildcard: string): (path: string) => boolean {
  // Parentheses are common in names, as in "report (1).csv", and picomatch would treat them as a regex group.
  const glob = filePath(wildcard).replace(/[()|+"]/g, '[$&]');
  const matches = picomatch(glob, { nocase: true, nonegate: true, noextglob: true, windows: false });
  const wantsUnfinished = glob.split(/[{,}]/).some((choice) => isUnfinished(choice) || isUnfinished(`.${choice}`));
  return (path) => matches(path) && (wantsUnfinished || !isUnfinished(path));
}

/** The folder that all of a wildcard's matches are in or below. */
export function fixedFolderOf(wildcard: string): string {
  const parts = filePath(wildcard).split('/');
  return parts
    .slice(
      0,
      parts.findIndex((part) => /[*?[{]/.test(part)),
    )
    .join('/');
}

/** The files whose path from `dir` matches, in no fixed order. Only the folders that can hold them are listed. */
export async function* matching(store: FileStore, dir: string, wildcard: string): AsyncIterable<FileEntry> {
  const fixed = fixedFolderOf(wildcard);
  const parts = filePath(wildcard)
    .slice(fixed === '' ? 0 : fixed.length + 1)
    .split('/');
  const folder = folderPath(`${dir}/${fixed}`);
  const matches = matcher(parts.join('/'));
  for await (const entry of store.list(folder, { deep: parts.length > 1 || parts[0] === '**' })) {
    if (matches(entry.path.slice(folder === '' ? 0 : folder.length + 1))) yield entry;
  }
}

/** Like `matching`, sorted by path. Without a wildcard, the files directly in `dir`. */
export async function listFiles(
  store: FileStore,
  dir: string,
  wildcard: string | null,
  signal?: AbortSignal,
): Promise<FileEntry[]> {
  const entries: FileEntry[] = [];
  for await (const entry of wildcard ? matching(store, dir, wildcard) : store.list(dir)) {
    signal?.throwIfAborted();
    if (wildcard || !isUnfinished(entry.path)) entries.push(entry);
  }
  return entries.sort(byPath);
}

/**
 * The file at `path` or, if it contains `*` or `?`, all matches. No match is a fault. Unless `wildcard` is set, the
 * path may have come from a listing or a trigger, so an exact match comes first, and a `?` alone does not make it a
 * pattern: if that file is gone, no other may be read instead.
 */
export async function findFiles(store: FileStore, path: string, wildcard = false): Promise<FileEntry[]> {
  const isPattern = /[*?]/.test(path);
  // A server on Windows refuses to look at such a name.
  const refused = (error: unknown): Promise<never> | undefined =>
    isPattern && isFault(error, 'File.Failed') ? undefined : Promise.reject(error);
  const entry = wildcard && isPattern ? undefined : await store.stat(path).catch(refused);
  if (entry) return [entry];
  if (!isPattern) throw notFound(path);
  if (!wildcard && !path.includes('*')) {
    const reason = `There is no file "${path}". In a computed path, ? is a wildcard only together with *.`;
    throw new FaultError('File.NotFound', reason, { path });
  }
  const entries = await listFiles(store, '', path);
  if (entries.length === 0) throw new FaultError('File.NotFound', `No file matches "${path}".`, { path });
  return entries;
}

/** A file as a process sees it. */
export function describeFile({ name, path, size, modified }: FileEntry): JsonObject {
  return { name, path, size, modified };
}

function byPath(a: FileEntry, b: FileEntry): number {
  return a.path < b.path ? -1 : 1;
}
