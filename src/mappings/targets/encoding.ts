import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { FaultError } from '#model/fault.ts';
import type { Work } from '../task/work.ts';

interface Destination {
  readonly path: string;
  readonly encoding: string | undefined;
  /** What goes before rows that are appended. Absent for a new file. */
  readonly opening: string | undefined;
}

/** Converts a UTF-8 file to the target's encoding. A character that the encoding lacks is a fault, never a "?". */
export async function encoded(
  { duck, signal }: Work,
  file: string,
  { path, encoding: written = 'utf-8', opening }: Destination,
): Promise<string> {
  const { encoding } = new TextDecoder(written);
  if (encoding === 'utf-8' && !opening) return file;
  const { default: iconv } = await import('iconv-lite');
  const refuse = (character: string): never => {
    throw new FaultError('Data.Invalid', `"${path}" cannot hold "${character}", since its "encoding" is ${written}.`);
  };
  const beyond = encoding === 'windows-1252' ? beyondSubset(written) : undefined;

  async function* bytes(): AsyncIterable<Buffer | null> {
    yield iconv.encode(opening ?? (encoding.startsWith('utf-16') ? '\uFEFF' : ''), encoding);
    const texts: AsyncIterable<string> = createReadStream(file, 'utf8');
    for await (const text of texts) {
      const lacking = beyond?.exec(text)?.[0];
      yield lacking ? refuse(lacking) : iconv.encode(text, encoding, { invalidCharHandler: refuse });
    }
  }
  const copy = duck.file();
  await pipeline(bytes(), createWriteStream(copy), { signal });
  return copy;
}

/**
 * The libraries treat ASCII and ISO 8859-1 as aliases of windows-1252, whose extra characters a strict reader rejects.
 */
function beyondSubset(name: string): RegExp | undefined {
  if (name.includes('1252')) return undefined;
  return /ascii|ansi/i.test(name) ? /\P{ASCII}/u : /[^\p{ASCII}\x80-\xFF]/u;
}
