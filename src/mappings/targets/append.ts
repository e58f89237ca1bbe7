import { createReadStream, createWriteStream } from 'node:fs';
import fs from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { literal } from '#expressions/value.ts';
import { invalidData } from '#formats/decode.ts';
import { formatOf, hasHeader } from '#formats/table.ts';
import { type Continuation, continuationOf, type FileSegment } from '#formats/write.ts';
import { TEXT } from '#model/column-types.ts';
import type { FileTarget } from '#model/mapping-steps.ts';
import { changedMeanwhile } from '#platform/files/paths.ts';
import type { FileStore } from '#platform/storage.ts';
import type { Work } from '../task/work.ts';
import { encoded } from './encoding.ts';
import type { OutputFile } from './outputs.ts';
import type { Selected } from './selection.ts';

const HEADER_BYTES = 2 ** 20;

/**
 * How to append rows with these names after the existing file and the task's `earlier` rows. Undefined for a new file.
 */
export async function continuation(
  work: Work,
  target: FileTarget,
  path: string,
  names: readonly string[],
  earlier: readonly OutputFile[],
): Promise<Continuation | undefined> {
  const segments = await segmentsBefore(await work.connections.files(target.connection), path, earlier);
  const found = await continuationOf(formatOf(path, target), segments, names, { ...target, file: path });
  const columns = found?.header?.columns.filter(Boolean) ?? [];
  if (columns.length <= names.length) return found;
  const cause = `Its columns are ${columns.join(', ')}, so rows of ${names.join(', ')} cannot be added to it.`;
  throw invalidData(path, found?.header?.line, cause);
}

/** The target and its columns, adjusted to the layout of the existing file. */
export function continuing(
  target: FileTarget,
  columns: readonly Selected[],
  { header, needsHeader, encoding, newline }: Continuation,
): [FileTarget, readonly Selected[]] {
  if (!header) return [{ ...target, encoding, newline, header: needsHeader }, columns];
  const inOrder = header.columns.map(
    (name) => columns.find((column) => column.name === name) ?? { name: 'unnamed', value: literal(null, TEXT) },
  );
  return [{ ...target, encoding, newline, delimiter: header.delimiter, header: false }, inOrder];
}

/**
 * The UTF-8 `file` was meant to create its target, but another run has created it since. Returns what to append
 * instead.
 */
export async function afterAnother(
  work: Work,
  target: FileTarget,
  path: string,
  names: readonly string[],
  file: string,
): Promise<string> {
  const found = await continuation(work, target, path, names, []);
  const { delimiter = target.delimiter, columns = names } = found?.header ?? {};
  const isAlike =
    found?.newline === target.newline && delimiter === target.delimiter && columns.join() === names.join();
  if (!found || !isAlike || found.needsHeader || names.some((name) => name.includes('\n')))
    throw changedMeanwhile(path);
  const start = hasHeader(formatOf(path, target), target)
    ? (await buffer(createReadStream(file, { end: HEADER_BYTES }))).indexOf('\n') + 1
    : 0;
  const rows = work.duck.file();
  await pipeline(createReadStream(file, { start }), createWriteStream(rows));
  return encoded(work, rows, { path, encoding: found.encoding, opening: found.opening });
}

/** The existing file, unless an earlier step replaces it, followed by the output of earlier steps for that path. */
async function segmentsBefore(store: FileStore, path: string, earlier: readonly OutputFile[]): Promise<FileSegment[]> {
  const stored = earlier.every(({ ifExists }) => ifExists === 'append') ? await store.stat(path) : undefined;
  const segments: FileSegment[] = [{ size: stored?.size ?? 0, read: (start) => store.read(path, start) }];
  for (const { disk } of earlier)
    segments.push({ size: (await fs.stat(disk)).size, read: (start) => createReadStream(disk, { start }) });
  return segments.filter(({ size }) => size > 0);
}
