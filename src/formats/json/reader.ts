import { messageOf } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { parseJson } from '#model/parse-json.ts';
import { decode, invalidData, lineBreaks } from '../decode.ts';
import type { Bytes, JsonRecord, JsonRecords, ReadOptions } from '../format.ts';

/** DuckDB takes no larger record, and reading on would only fill the memory. */
const MAX_RECORD_MEGABYTES = 16;

/** A string; or what is not JSON but can mean only one thing: Python's NaN and Infinity, and a trailing comma. */
const STRING_OR_EXTENSION = /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)|(,)(?=\s*[}\]])/g;

export function read(bytes: Bytes, { file, encoding }: ReadOptions): JsonRecords {
  return { records: jsonRecords(decode(bytes, file, encoding), file, true) };
}

/**
 * The records of a JSON text of any size: its values one after another or, with `unwrap`, the items of the list that it
 * is. This only finds where each record ends, and `JSON.parse` validates it.
 */
export async function* jsonRecords(
  text: AsyncIterable<string>,
  file: string,
  unwrap: boolean,
): AsyncIterable<JsonRecord> {
  let list: 'unknown' | 'open' | 'closed' | 'none' = unwrap ? 'unknown' : 'none';
  let [line, depth, inString, escaped, pending] = [1, 0, false, false, ''];

  /** The record that ends with `rest`, unless that is all blank. */
  function take(rest: string): JsonRecord | undefined {
    const written = pending + rest;
    const json = written.trim();
    const start = line + lineBreaks(written.slice(0, written.length - written.trimStart().length));
    [line, pending] = [line + lineBreaks(written), ''];
    if (json === '') return undefined;
    if (list === 'closed')
      throw invalidData(file, start, 'Text follows the end of the list. For one list per line, set "format: jsonl".');
    if (!unwrap && json.startsWith('[') && json.includes('\n'))
      throw invalidData(
        file,
        start,
        'A list begins here and goes on in the next line. If the file is one list, set "format: json".',
      );
    return { line: start, value: parse(json, file, start), json };
  }

  /** The records that end in this chunk. */
  function scan(chunk: string): (JsonRecord | undefined)[] {
    const records: (JsonRecord | undefined)[] = [];
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk.charAt(at);
      if (inString) {
        inString = escaped || (character !== '"' && character !== '\n');
        escaped = !escaped && character === '\\';
        continue;
      }
      const opensList: boolean = list === 'unknown' && character === '[';
      if (list === 'unknown' && character.trim() !== '') list = opensList ? 'open' : 'none';
      if (opensList || (depth === 0 && list === 'open' && (character === ',' || character === ']'))) {
        records.push(take(chunk.slice(start, at)));
        start = at + 1;
        if (character === ']') list = 'closed';
      } else if (character === '"') inString = true;
      else if (character === '{' || character === '[') depth++;
      else if (
        character === '}' || character === ']' ? depth > 0 && --depth === 0 : character === '\n' && depth === 0
      ) {
        if (list === 'open') continue;
        records.push(take(chunk.slice(start, at + 1)));
        start = at + 1;
      }
    }
    pending += chunk.slice(start);
    return records;
  }

  for await (const chunk of text) {
    for (const record of scan(chunk)) if (record) yield record;
    if (pending.length > MAX_RECORD_MEGABYTES * 2 ** 20) {
      const cause = `One record is longer than ${MAX_RECORD_MEGABYTES} MB. The file must be a list of rows, with nothing around it.`;
      throw invalidData(file, line, cause);
    }
  }
  // For a missing quote or bracket, the syntax error is more helpful than "unexpected end of file".
  const last = take('');
  if ((list as string) === 'open') throw invalidData(file, line, 'The list is never closed. Was the file cut short?');
  if (last) yield last;
}

function parse(json: string, file: string, line: number, tolerant = true): Json {
  try {
    return parseJson(json);
  } catch (error) {
    const standard = json.replace(STRING_OR_EXTENSION, (token, number, comma) =>
      number ? `"${number}"` : comma ? ' ' : token,
    );
    if (tolerant && standard !== json) return parse(standard, file, line, false);
    const [cause = '', position = '0'] = messageOf(error).split(/(?: in JSON)? at position (\d+).*/);
    const endsEarly = Number(position) >= json.length || cause.startsWith('Unexpected end');
    const reason = `This is not valid JSON: ${cause.replace(/ is not valid JSON$/, '')}.${endsEarly ? ' Was the file cut short?' : ''}`;
    throw invalidData(file, line + lineBreaks(json.slice(0, Number(position))), reason);
  }
}
