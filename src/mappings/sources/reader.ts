import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import type { FileSource } from '#model/mapping-steps.ts';
import type { Work } from '../task/work.ts';
import type { RawRows } from './source.ts';

/** A file by its path on its connection, and where it is on this disk. */
export interface LocalFile {
  readonly path: string;
  readonly disk: string;
}

export type FileReader = (work: Work, source: FileSource, file: LocalFile) => Promise<RawRows>;

/** Room for a last row, and for the empty ones that a spreadsheet leaves below it. */
const END_BYTES = 64 * 1024;

/** The end of a file of UTF-8. */
export async function endOf(disk: string): Promise<string> {
  return text(createReadStream(disk, { start: Math.max(0, (await fs.stat(disk)).size - END_BYTES) }));
}
