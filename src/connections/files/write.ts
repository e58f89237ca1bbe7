import { Readable } from 'node:stream';
import { z } from 'zod';
import { type Continuation, continuationOf } from '#formats/csv/append.ts';
import { csvLines } from '#formats/csv/write.ts';
import { FaultError } from '#model/fault.ts';
import { delimiterOf, type FormulaHandling, formatOf, type IfExists } from '#model/files.ts';
import { isObject, type Json, type JsonObject } from '#model/json.ts';
import { own } from '#model/names.ts';
import { isFault } from '#platform/files/paths.ts';
import type { FileStore } from '#platform/storage.ts';
import { inColumnOrder } from './column-order.ts';

const ATTEMPTS = 10;

export interface Target {
  readonly store: FileStore;
  readonly stage: FileStore;
  readonly path: string;
  readonly ifExists: IfExists;
  readonly formulas: FormulaHandling;
  readonly signal: AbortSignal;
}

/** Text is written as it is. Rows are written in the format that the file's extension names. */
export async function writeContent(target: Target, content: NonNullable<Json>): Promise<void> {
  const { path, ifExists } = target;
  if (typeof content !== 'object') return writeText(target, String(content));

  const items = Array.isArray(content) ? content : [content];
  const format = formatOf(path);
  if (format === 'jsonl') {
    const end = ifExists === 'append' && items.length > 0 ? await continuation(target) : undefined;
    const lines = items.map((item) => `${JSON.stringify(item)}${end?.newline ?? '\n'}`);
    return writeText(target, lines.join(''), end);
  }
  if (format === 'json') {
    if (ifExists === 'append') throw invalid(`Appending to "${path}" would leave it invalid JSON. Use a .jsonl file.`);
    return writeText(target, `${JSON.stringify(content, null, 2)}\n`);
  }
  if (!/\.[ct]sv$/i.test(path)) {
    throw invalid(
      `The content is not text, and "${path}" names no format for it. End the path in .csv, .tsv, .json or .jsonl, or give text.`,
    );
  }
  return writeRows(target, items.map(asRow));
}

async function writeRows(target: Target, rows: readonly JsonObject[]): Promise<void> {
  const { path, ifExists, formulas } = target;
  const names = await inColumnOrder(target.stage, [...new Set(rows.flatMap(Object.keys))]);
  if (names.length === 0) return writeText(target, '');
  const textAfter = ({ header, newline }: Partial<Continuation> = {}): string => {
    const { columns = names, delimiter = delimiterOf(path) } = header ?? {};
    const values = rows.map((row) => columns.map((name) => own(row, name) ?? null));
    return csvLines(header ? values : [names, ...values], { delimiter, newline, formulas }).join('');
  };
  if (ifExists !== 'append') return writeText(target, textAfter());
  for (let attempt = 1; ; attempt++) {
    try {
      const end = await continuation(target, names);
      // Of several runs that append at once, only the one that begins the file writes a header.
      return await writeText(target, textAfter(end), end ?? { begins: true });
    } catch (error) {
      // Another run has begun the file, or it has been taken away.
      if (attempt === ATTEMPTS || !(isFault(error, 'File.Exists') || isFault(error, 'File.NotFound'))) throw error;
    }
  }
}

export async function writeBytes({ store, path, ifExists, signal }: Target, content: Json): Promise<void> {
  const { data } = z.base64().safeParse(typeof content === 'string' ? content.replace(/\s/g, '') : content);
  if (data === undefined) throw invalid(`The content for "${path}" is not Base64.`);
  await store.write(path, Readable.from([Buffer.from(data, 'base64')], { objectMode: false }), ifExists, { signal });
}

async function continuation({ store, path }: Target, names?: readonly string[]): Promise<Continuation | undefined> {
  const size = (await store.stat(path))?.size;
  const pieces = size ? [{ size, read: (start: number) => store.read(path, start) }] : [];
  return continuationOf(path, pieces, { names, newline: '\n' });
}

/** In UTF-8, unless it goes on from a file whose byte order mark says UTF-16. */
function writeText(
  { store, path, ifExists, signal }: Target,
  text: string,
  { opening = '', encoding, begins = false }: Partial<Continuation> & { begins?: boolean } = {},
): Promise<void> {
  const bytes = Buffer.from(opening + text, encoding?.startsWith('utf-16') ? 'utf16le' : 'utf8');
  const content = Readable.from([encoding === 'utf-16be' ? bytes.swap16() : bytes], { objectMode: false });
  return store.write(path, content, ifExists, { begins, signal });
}

function asRow(item: Json, index: number): JsonObject {
  if (isObject(item)) return item;
  throw invalid(
    `A CSV file is written from rows with named fields, but item ${index + 1} is ${JSON.stringify(item).slice(0, 40)}.`,
  );
}

function invalid(reason: string): FaultError {
  return new FaultError('Input.Invalid', reason);
}
