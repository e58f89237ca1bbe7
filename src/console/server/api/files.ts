import { z } from 'zod';
import { hasFolder } from '#host/connections/folder.ts';
import { environmentFolder } from '#host/local/data-folder.ts';
import { markedEncoding } from '#model/text.ts';
import { notFound } from '#platform/files/paths.ts';
import { connectionFolder } from '#platform/local/storage.ts';
import type { FileEntry } from '#platform/storage.ts';
import { defineRuntimeCall, localFilesOf } from '../runtime.ts';

const MAX_COUNTED = 10_000;
const MAX_LISTED = 200;
const PREVIEW_BYTES = 64 * 1024;

export interface ConnectionFolder {
  readonly name: string;
  readonly type: string;
  /** On this machine. */
  readonly path: string;
}

export const folders = defineRuntimeCall(z.object({}), (_, { local }, { options }): ConnectionFolder[] =>
  Object.values(local?.manifest.connections ?? {})
    .filter(hasFolder)
    .map(({ name, type }) => ({ name, type, path: connectionFolder(environmentFolder(options), name) })),
);

/** The newest files whose path contains `search`. With `more`, counting stopped early, so newer ones may be missing. */
export const files = defineRuntimeCall(
  z.object({ connection: z.string(), search: z.string() }),
  async ({ connection, search }, runtime): Promise<{ rows: FileEntry[]; count: number; more: boolean }> => {
    const found: FileEntry[] = [];
    for await (const entry of localFilesOf(runtime, connection).list('', { deep: true })) {
      if (entry.path.toLowerCase().includes(search.toLowerCase())) found.push(entry);
      if (found.length === MAX_COUNTED) break;
    }
    found.sort((a, b) => Date.parse(b.modified) - Date.parse(a.modified) || (a.path < b.path ? -1 : 1));
    return { rows: found.slice(0, MAX_LISTED), count: found.length, more: found.length === MAX_COUNTED };
  },
);

interface FilePreview extends FileEntry {
  /** Its beginning, read as UTF-8. Absent for a file that is not text. */
  readonly text?: string;
  readonly shownBytes: number;
}

export const filePreview = defineRuntimeCall(
  z.object({ connection: z.string(), path: z.string() }),
  async ({ connection, path }, runtime): Promise<FilePreview> => {
    const folder = localFilesOf(runtime, connection);
    const entry = await folder.stat(path);
    if (!entry) throw notFound(path);
    let head = Buffer.alloc(0);
    for await (const chunk of await folder.read(path)) {
      head = Buffer.concat([head, chunk]).subarray(0, PREVIEW_BYTES);
      if (head.length === PREVIEW_BYTES) break;
    }
    const start = new TextDecoder(markedEncoding(head) ?? 'utf-8').decode(head, { stream: head.length < entry.size });
    const text = start.includes('\0') ? undefined : start;
    return { ...entry, text, shownBytes: head.length };
  },
);
