import { createReadStream, createWriteStream } from 'node:fs';
import fs from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { literal } from '#expressions/value.ts';
import { type Continuation, continuationOf, type Piece } from '#formats/csv/append.ts';
import { invalidData } from '#formats/decode.ts';
import { TEXT } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { formatOf } from '#model/files.ts';
import type { FileTarget } from '#model/mapping-steps.ts';
import { changedMeanwhile } from '#platform/files/paths.ts';
import type { FileStore } from '#platform/storage.ts';
import type { Work } from '../task/work.ts';
import { encoded } from './encoding.ts';
import type { OutputFile } from './outputs.ts';
import type { Selected } from './selection.ts';

const HEADER_BYTES = 2 ** 20;

/** How rows with these names go on from the file and from the task's `earlier` rows for it. Nothing if they begin it. */
export async function continuation(
  work: Work,
  target: FileTarget,
  path: string,
  names: readonly string[],
  earlier: readonly OutputFile[],
): Promise<Continuation | undefined> {
  const format = formatOf(path, target);
  if (format === 'json' || format === 'parquet' || format === 'xlsx')
    throw new FaultError('Input.Invalid', `Rows cannot be added to "${path}". Write csv or jsonl, or a new file.`);
  const pieces = await piecesBefore(await work.connections.files(target.connection), path, earlier);
  const hasHeader = format === 'csv' && target.header !== false && names.length > 0;
  const found = await continuationOf(path, pieces, { ...target, names: hasHeader ? names : undefined });
  const columns = found?.header?.columns.filter(Boolean) ?? [];
  if (columns.length <= names.length) return found;
  const cause = `Its columns are ${columns.join(', ')}, so rows of ${names.join(', ')} cannot be added to it.`;
  throw invalidData(path, found?.header?.line, cause);
}

/** The target and its columns as the file has settled them. One that holds nothing but blanks still needs its header. */
export function continuing(
  target: FileTarget,
  columns: readonly Selected[],
  { header, encoding, newline }: Continuation,
): [FileTarget, readonly Selected[]] {
  if (!header) return [{ ...target, encoding, newline, header: target.format === 'csv' && target.header }, columns];
  const inOrder = header.columns.map(
    (name) => columns.find((column) => column.name === name) ?? { name: 'unnamed', value: literal(null, TEXT) },
  );
  return [{ ...target, encoding, newline, delimiter: header.delimiter, header: false }, inOrder];
}

/** Makes the UTF-8 `file`, which was to begin its target, go on from what another run has begun that with meanwhile. */
export async function afterAnother(
  work: Work,
  target: FileTarget,
  path: string,
  names: readonly string[],
  file: string,
): Promise<string> {
  const found = await continuation(work, target, path, names, []);
  const format = formatOf(path, target);
  const hasHeader = format !== 'jsonl' && (target.header ?? format === 'csv');
  const hasSameColumns =
    found?.header?.delimiter === target.delimiter && found?.header?.columns.join() === names.join();
  const isAlike = found?.newline === target.newline && (format !== 'csv' || !hasHeader || hasSameColumns);
  if (!found || !isAlike || names.some((name) => name.includes('\n'))) throw changedMeanwhile(path);
  const start = hasHeader ? (await buffer(createReadStream(file, { end: HEADER_BYTES }))).indexOf('\n') + 1 : 0;
  const rows = work.duck.file();
  await pipeline(createReadStream(file, { start }), createWriteStream(rows));
  return encoded(work, rows, { path, encoding: found.encoding, opening: found.opening });
}

/** The file that is there, unless an earlier step replaces it, and then what earlier steps have made for it. */
async function piecesBefore(store: FileStore, path: string, earlier: readonly OutputFile[]): Promise<Piece[]> {
  const stored = earlier.every(({ ifExists }) => ifExists === 'append') ? await store.stat(path) : undefined;
  const pieces: Piece[] = [{ size: stored?.size ?? 0, read: (start) => store.read(path, start) }];
  for (const { disk } of earlier)
    pieces.push({ size: (await fs.stat(disk)).size, read: (start) => createReadStream(disk, { start }) });
  return pieces.filter(({ size }) => size > 0);
}
