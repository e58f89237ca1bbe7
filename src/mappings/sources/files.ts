import { createReadStream, createWriteStream } from 'node:fs';
import fs from 'node:fs/promises';
import { buffer, json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { quoteText } from '#expressions/value.ts';
import { readableFormat, SIGNATURE_BYTES } from '#formats/signatures.ts';
import { TEXT } from '#model/column-types.ts';
import type { Format } from '#model/files.ts';
import type { FileSource } from '#model/mapping-steps.ts';
import { findFiles } from '#platform/files/wildcards.ts';
import type { FileStore } from '#platform/storage.ts';
import { evaluateSetting } from '../engine/formulas.ts';
import { withColumns, withFields } from '../engine/rows.ts';
import type { Work } from '../task/work.ts';
import { readCsvFile } from './csv.ts';
import { listedPaths } from './file-list.ts';
import { readFixed } from './fixed.ts';
import { readJsonFile } from './json.ts';
import { readAll } from './many-files.ts';
import { readParquet } from './parquet.ts';
import type { FileReader } from './reader.ts';
import type { RawRows } from './source.ts';
import { readXlsx } from './xlsx.ts';

const READERS: Readonly<Record<Format, FileReader>> = {
  csv: readCsvFile,
  json: readJsonFile,
  jsonl: readJsonFile,
  parquet: readParquet,
  xlsx: readXlsx,
  fixed: readFixed,
};

export async function readFiles(work: Work, source: FileSource): Promise<RawRows> {
  const store = await work.connections.files(source.connection);
  const paths = await sharedPaths(work, source);
  const read = async (path: string): Promise<RawRows> => {
    await work.sourceFiles.add(store, path);
    const disk = await fetchFile(work, store, path);
    const format = readableFormat(path, await buffer(createReadStream(disk, { end: SIGNATURE_BYTES })), source);
    // Even with no rows, such a file would have its header or its brackets.
    const isFramed = format === 'json' || (format === 'csv' && source.header !== false);
    if (isFramed && (await fs.stat(disk)).size === 0)
      work.ledger.warn(`"${path}" has no bytes at all, as after an export that failed.`);
    const rows = await READERS[format](work, source, { path, disk });
    if (source.fileNameAs === undefined) return rows;
    const sql = work.duck.name();
    return {
      ...rows,
      ...withFields(withColumns(rows, [[sql, quoteText(path)]]), [{ name: source.fileNameAs, sql, type: TEXT }]),
    };
  };
  const [only] = paths;
  return only !== undefined && paths.length === 1 ? read(only) : readAll(work, source, paths, read);
}

export async function matchingPaths(
  work: Work,
  { connection, path, wildcard, list, encoding }: FileSource,
): Promise<string[]> {
  const store = await work.connections.files(connection);
  const entries = await findFiles(store, await evaluateSetting(work, path), wildcard);
  const paths = entries.map((entry) => entry.path);
  return list ? (await Promise.all(paths.map((each) => listedPaths(store, each, encoding)))).flat() : paths;
}

/** All that match or, where the parts of a task take whole files, this part's. */
async function sharedPaths(work: Work, source: FileSource): Promise<string[]> {
  const { part } = work;
  if (part?.listing === undefined) return matchingPaths(work, source);
  const paths = (await json(
    await work.platform.storage.stage(part.progress ?? work.runId).read(part.listing),
  )) as string[];
  return paths.filter((_, index) => Math.floor((index * part.of) / paths.length) === part.index);
}

async function fetchFile({ duck, signal }: Work, store: FileStore, path: string): Promise<string> {
  if (store.onDisk) return store.onDisk(path);
  const disk = duck.file();
  await pipeline(await store.read(path), createWriteStream(disk), { signal });
  return disk;
}
