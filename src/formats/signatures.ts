import { type FileFormat, type Format, requireFormat } from '#model/files.ts';
import { invalidData } from './decode.ts';

/** How files that are no text begin, read as Latin-1, each with what to do about it. */
const SIGNATURES: readonly (readonly [start: string, advice: string])[] = [
  ['PK\x03\x04', 'It is a zip archive or a workbook. Unpack it first, or for a workbook set "format: xlsx".'],
  ['\xD0\xCF\x11\xE0', 'It is an Office file. If it is a workbook, set "format: xlsx".'],
  ['PAR1\x15', 'It is Parquet. Set "format: parquet".'],
  ['\x1F\x8B', 'It is compressed with gzip. Unpack it first.'],
  ['BZh91AY&SY', 'It is compressed with bzip2. Unpack it first.'],
  ['7z\xBC\xAF', 'It is a 7-Zip archive. Unpack it first.'],
  ['-----BEGIN PGP', 'It is encrypted or signed with PGP. Decrypt it first.'],
  ['Obj\x01', 'It is Avro, which Stepgate does not read.'],
  ['%PDF-', 'It is a PDF document, which has no rows.'],
];

const MARKUP = /^(\xEF\xBB\xBF)?\s*<(\?xml|!doctype|html|table)\b/i;

/** How many of a file's first bytes `readableFormat` needs. */
export const SIGNATURE_BYTES = 64;

/** The format to read a file in. It is a fault if its name or its first bytes say that it is something else. */
export function readableFormat(path: string, head: Uint8Array, keys: Pick<FileFormat, 'format'>): Format {
  const format = requireFormat(path, keys, 'read');
  if (format === 'xlsx' || format === 'parquet') return format;
  const start = Buffer.from(head.subarray(0, SIGNATURE_BYTES)).toString('latin1');
  const advice = SIGNATURES.find(([signature]) => start.startsWith(signature))?.[1];
  if (advice) throw invalidData(path, undefined, advice);
  if (keys.format || !MARKUP.test(start)) return format;
  throw invalidData(path, undefined, 'It is XML or HTML, which Stepgate does not read as rows.');
}

/** The same bytes, once their first have passed `readableFormat`. */
export async function* readableBytes(
  bytes: AsyncIterable<Uint8Array>,
  path: string,
  keys: Pick<FileFormat, 'format'>,
): AsyncIterable<Uint8Array> {
  let isFirst = true;
  for await (const chunk of bytes) {
    if (isFirst) readableFormat(path, chunk, keys);
    isFirst = false;
    yield chunk;
  }
}
