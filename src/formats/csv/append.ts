import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { FileFormat } from '#model/files.ts';
import { markedEncoding } from '#model/text.ts';
import { invalidData } from '../decode.ts';
import { nameKey } from './header.ts';
import { readLayout } from './read.ts';
import { formulaEscaper } from './write.ts';

/** A file that has bytes, or what is yet to be added to it. */
export interface Piece {
  readonly size: number;
  read(start: number): Promise<Readable> | Readable;
}

export interface Appended extends Pick<FileFormat, 'delimiter' | 'quote' | 'escape' | 'encoding'> {
  readonly newline: '\n' | '\r\n';
  /** The names of the rows, if the file is a CSV with a header. That must have them all. */
  readonly names?: readonly string[] | undefined;
}

/** What a file has settled for the rows that are added to it. */
export interface Continuation extends Pick<Appended, 'encoding' | 'newline'> {
  /** The line end that its last line lacks, if it does. */
  readonly opening: string;
  /** Absent while it holds nothing but blanks. */
  readonly header?: {
    readonly delimiter: string;
    readonly line: number;
    /** The name at each position, in the letter case of `names`. Empty where there is none. */
    readonly columns: readonly string[];
  };
}

const END_BYTES = 4096;

/** How lines of text go on from these pieces of a file. Nothing if there are none. */
export async function continuationOf(
  file: string,
  pieces: readonly Piece[],
  { names, ...keys }: Appended,
): Promise<Continuation | undefined> {
  const [first, last] = [pieces[0], pieces.at(-1)];
  if (!first || !last) return undefined;
  const encoding = markedEncoding(await firstChunk(first)) ?? keys.encoding;
  const tail = await buffer(await last.read(Math.max(0, last.size - END_BYTES)));
  const end = new TextDecoder(encoding).decode(tail);
  const newline = end.includes('\r\n') ? '\r\n' : end.includes('\n') ? '\n' : keys.newline;
  const ending = { encoding, newline, opening: /[^\r\n]$/.test(end) ? newline : '' } as const;

  if (!names) return ending;

  // A name such as `@id` may stand in the file with its apostrophe or without.
  const escaped = formulaEscaper({ ...keys, formulas: 'escape' });
  const expected = names.filter((name) => escaped(name) === name);
  const byKey = new Map(names.flatMap((name) => [name, escaped(name)].map((form) => [nameKey(form), name])));
  for (const piece of pieces) {
    const layout = await readLayout(await piece.read(0), { ...keys, encoding, file, header: true, expected });
    if (layout.width === Infinity) continue;
    const columns = Array.from({ length: layout.width }, (_, position) => {
      const written = layout.names[layout.positions.indexOf(position)] ?? '';
      return byKey.get(nameKey(written)) ?? written;
    });
    const missing = names.find((name) => !columns.includes(name));
    if (missing !== undefined) throw invalidData(file, layout.skipLines, `The header has no column "${missing}".`);
    return { ...ending, header: { delimiter: layout.delimiter, line: layout.skipLines, columns } };
  }
  return ending;
}

async function firstChunk(piece: Piece): Promise<Uint8Array> {
  for await (const chunk of await piece.read(0)) return chunk;
  return new Uint8Array();
}
