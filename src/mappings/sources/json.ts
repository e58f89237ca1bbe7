import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { decode, invalidData } from '#formats/decode.ts';
import { formatOf } from '#model/files.ts';
import { readRecords } from './json-records.ts';
import { withLongNumbersQuoted } from './long-numbers.ts';
import { endOf, type FileReader } from './reader.ts';

/** A list of records, one record, or a record on each line. */
export const readJsonFile: FileReader = async (work, source, { path, disk }) => {
  const text = work.duck.file();
  const decoded = decode(createReadStream(disk, { highWaterMark: 2 ** 20 }), path, source.encoding);
  await pipeline(withLongNumbersQuoted(decoded, path), createWriteStream(text), { signal: work.signal });
  // DuckDB takes a list that breaks off after a comma for a whole one.
  if ((await endOf(text)).trimEnd().endsWith(','))
    throw invalidData(path, undefined, 'It ends in a comma. Was the file cut short?');
  return readRecords(work, text, path, formatOf(path, source) === 'jsonl' ? 'newline_delimited' : 'auto', source);
};
