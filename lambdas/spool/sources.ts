import { addAbortSignal } from 'node:stream';
import { z } from 'zod';
import type { Session } from '#connections/database/session.ts';
import { saveColumnOrder } from '#connections/files/column-order.ts';
import { fileRows } from '#formats/rows.ts';
import { readableBytes } from '#formats/signatures.ts';
import { type FileFormat, requireFormat } from '#model/files.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { filePath } from '#platform/files/paths.ts';
import { readUnchanged } from '#platform/files/unchanged.ts';
import { describeFile, findFiles, listFiles } from '#platform/files/wildcards.ts';
import type { FileStore } from '#platform/storage.ts';

/** The rows of the file that `source.path` names, or of all that it matches. The compiler has checked its other keys. */
export async function* rowsOfFiles(
  store: FileStore,
  source: JsonObject,
  signal: AbortSignal,
  stage: FileStore,
): AsyncIterable<Json> {
  const keys = source as FileFormat;
  let saving: Promise<void> | undefined;
  // As in a mapping, the first file that has columns gives their order.
  const onColumns = async (names: readonly string[]): Promise<void> => {
    if (names.length > 0) saving ??= saveColumnOrder(stage, names);
    await saving;
  };
  for (const { path } of await findFiles(store, String(source.path ?? ''), source.wildcard === true)) {
    requireFormat(path, keys, 'read');
    const bytes = addAbortSignal(signal, await readUnchanged(store, path));
    try {
      for await (const { value } of fileRows(readableBytes(bytes, path, keys), path, keys, onColumns)) yield value;
    } finally {
      bytes.destroy();
    }
  }
}

/** The files that `source.files` matches. */
export async function* filesOf(store: FileStore, source: JsonObject, signal: AbortSignal): AsyncIterable<Json> {
  const wildcard = filePath(String(source.files ?? ''));
  yield* (await listFiles(store, '', wildcard, signal)).map(describeFile);
}

const query = z.object({
  params: z
    .record(z.string(), z.json())
    .nullish()
    .transform((params) => params ?? undefined),
});
const databaseSource = z.union([query.extend({ sql: z.string() }), query.extend({ table: z.string() })]);

/** The rows of a table or a query. */
export function rowsOfDatabase(session: Session, source: JsonObject): AsyncIterable<Json> {
  return session.objects(databaseSource.parse(source));
}
