import { decode } from '../decode.ts';
import type { Bytes, JsonRecords, ReadOptions } from '../format.ts';
import { jsonRecords } from '../json/reader.ts';

export function read(bytes: Bytes, { file, encoding }: ReadOptions): JsonRecords {
  return { records: jsonRecords(decode(bytes, file, encoding), file, false) };
}
