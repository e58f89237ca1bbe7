// What mappings and processes share when they write a file: the format's writer, and how an append continues a file.
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { FaultError } from '#model/fault.ts';
import { markedEncoding } from '#model/text.ts';
import type { FileFormat, FormatWriter, FoundHeader, WriteOptions } from './format.ts';
import { appendRefusal, hasHeader } from './table.ts';

export async function writerOf({ name, mappingsOnly }: FileFormat): Promise<FormatWriter> {
  // The bundler includes each file that this pattern matches.
  return mappingsOnly?.includes('write') ? {} : import(`./${name}/writer.ts`);
}

/** A stored file, or what is waiting to be added to it. It is not empty. */
export interface FileSegment {
  readonly size: number;
  read(start: number): Promise<Readable> | Readable;
}

/** The settings that appended rows inherit from the existing file. */
export interface Continuation extends Pick<WriteOptions, 'encoding' | 'newline'> {
  /** The line end to write first, if the file's last line lacks one. */
  readonly opening: string;
  readonly header?: FoundHeader;
  /** It is to have a header, but holds only blanks so far. */
  readonly needsHeader: boolean;
}

const TAIL_BYTES = 4096;

/** How to append rows with these names after the segments of a file. Undefined if there are no segments. */
export async function continuationOf(
  format: FileFormat,
  segments: readonly FileSegment[],
  names: readonly string[],
  options: WriteOptions & { readonly file: string },
): Promise<Continuation | undefined> {
  const refusal = appendRefusal(format);
  if (refusal) throw new FaultError('Input.Invalid', `"${options.file}": ${refusal}`);
  const [first, last] = [segments[0], segments.at(-1)];
  if (!first || !last) return undefined;
  const encoding = markedEncoding(await firstChunk(first)) ?? options.encoding;
  const tail = new TextDecoder(encoding).decode(await buffer(await last.read(Math.max(0, last.size - TAIL_BYTES))));
  const newline = tail.includes('\r\n') ? '\r\n' : tail.includes('\n') ? '\n' : options.newline;
  const ending = { encoding, newline, opening: /[^\r\n]$/.test(tail) ? newline : '', needsHeader: false } as const;

  const { readHeader } = await writerOf(format);
  if (!readHeader || !hasHeader(format, options) || names.length === 0) return ending;
  for (const segment of segments) {
    const header = await readHeader(await segment.read(0), names, { ...options, encoding });
    if (header) return { ...ending, header };
  }
  return { ...ending, needsHeader: true };
}

async function firstChunk(segment: FileSegment): Promise<Uint8Array> {
  for await (const chunk of await segment.read(0)) return chunk;
  return new Uint8Array();
}
