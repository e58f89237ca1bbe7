import { messageOf } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import { parseJson } from '#model/parse-json.ts';
import { invalidData, lineBreaks } from '../decode.ts';

export interface JsonItem {
  /** Where it begins. */
  readonly line: number;
  readonly value: Json;
}

/** No step could take such an item, and reading on would only fill the memory. */
const ITEM_LENGTH = 8 * 1024 * 1024;

/**
 * The items of a JSON text of any size: with `unwrap`, those of the list that it is; else its values one after another,
 * as in JSON lines. This only finds where each item ends. `JSON.parse` judges what is in it.
 */
export async function* jsonItems(text: AsyncIterable<string>, file: string, unwrap: boolean): AsyncIterable<JsonItem> {
  let list: 'unknown' | 'open' | 'closed' | 'none' = unwrap ? 'unknown' : 'none';
  let [line, depth, inText, escaped, held] = [1, 0, false, false, ''];

  function* take(piece: string): Iterable<JsonItem> {
    const written = piece.trimStart();
    line += lineBreaks(piece.slice(0, piece.length - written.length));
    held = '';
    if (written === '') return;
    if (list === 'closed')
      throw invalidData(file, line, 'Text follows the end of the list. For one list per line, set "format: jsonl".');
    yield { line, value: parse(written, file, line) };
    line += lineBreaks(written);
  }

  for await (const chunk of text) {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk.charAt(at);
      if (inText) {
        inText = escaped || (character !== '"' && character !== '\n');
        escaped = !escaped && character === '\\';
        continue;
      }
      const opensList: boolean = list === 'unknown' && character === '[';
      if (list === 'unknown' && character.trim() !== '') list = opensList ? 'open' : 'none';
      if (opensList || (depth === 0 && (list === 'open' ? ',]'.includes(character) : character === '\n'))) {
        yield* take(held + chunk.slice(start, character === '\n' ? at + 1 : at));
        start = at + 1;
        if (character === ']') list = 'closed';
      } else if (character === '"') inText = true;
      else if (character === '{' || character === '[') depth++;
      else if (depth > 0 && (character === '}' || character === ']')) depth--;
    }
    held += chunk.slice(start);
    if (held.length > ITEM_LENGTH) {
      throw invalidData(
        file,
        line,
        `One item is longer than ${ITEM_LENGTH / 1024 / 1024} MB. The file must be a list of rows, with nothing around it.`,
      );
    }
  }
  if (list === 'open') throw invalidData(file, line, 'The list is never closed. Was the file cut short?');
  yield* take(held);
}

function parse(written: string, file: string, line: number): Json {
  try {
    return parseJson(written);
  } catch (error) {
    throw invalidData(file, line, `This is not valid JSON: ${messageOf(error)}.`);
  }
}
