import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

export { getBOMEncoding as markedEncoding, legacyHookDecode as lenientText };

/**
 * Whole bytes as text. As the WHATWG standard has it, a byte order mark overrules the encoding, and is left out.
 * Nothing is replaced: bytes that are not of the encoding throw a `TypeError`, and an unknown encoding a `RangeError`.
 */
export function strictText(bytes: Uint8Array, encoding = 'utf-8'): string {
  const decoder = new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true });
  // In one piece, Node 20 reads windows-1252 as Latin-1, and loses € and curly quotes.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

/** The text of a file that a user saved, or nothing if it is not UTF-8 and no byte order mark says what else it is. */
export function savedText(bytes: Uint8Array): string | undefined {
  try {
    return strictText(bytes);
  } catch {
    return undefined;
  }
}
