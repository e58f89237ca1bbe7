import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

export { getBOMEncoding as markedEncoding, legacyHookDecode as lenientText };

/**
 * Decodes a complete buffer. As in the WHATWG standard, a byte order mark overrides the encoding and is stripped.
 * Invalid bytes throw a `TypeError`, and an unknown encoding a `RangeError`.
 */
export function strictText(bytes: Uint8Array, encoding = 'utf-8'): string {
  const decoder = new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true });
  // Without `stream`, Node 20 decodes windows-1252 as Latin-1, and loses € and curly quotes.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

/** Decodes a user's file. Undefined if it is not UTF-8 and has no byte order mark for another encoding. */
export function savedText(bytes: Uint8Array): string | undefined {
  try {
    return strictText(bytes);
  } catch {
    return undefined;
  }
}
