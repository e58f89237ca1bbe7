import { invalidData } from '#formats/decode.ts';
import { MAX_DATA_DEPTH } from '#model/nesting.ts';
import { exactNumber } from '#model/parse-json.ts';

/** A string, or as much of one as is there; a bracket; a long number; or a number that the next piece may make longer. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$)|[[\]{}]|-?\d[\d.eE+-]{15,}|[-\d][\d.eE+-]*$/gs;
const MOST_MEGABYTES = 16;

/** JSON in which the numbers that DuckDB would round, as it reads them into a double, are in quotes. DuckDB has no limit on nesting, so that is checked on the way. */
export async function* withLongNumbersQuoted(
  json: AsyncIterable<string> | Iterable<string>,
  file: string,
): AsyncIterable<string> {
  let held = '';
  let depth = 0;
  let deepest: number | undefined;
  function nest(bracket: string): string {
    // A list around the records does not count.
    deepest ??= MAX_DATA_DEPTH + Number(bracket === '[');
    depth += '[{'.includes(bracket) ? 1 : -1;
    if (depth > deepest) throw invalidData(file, undefined, `It nests more than ${MAX_DATA_DEPTH} deep.`);
    return bracket;
  }
  for await (const piece of json) {
    const text = held + piece;
    held = '';
    yield text.replace(TOKEN, (token: string, at: number) => {
      if (token.length === 1 && '[]{}'.includes(token)) return nest(token);
      if (at + token.length < text.length) return quoted(token);
      held = token;
      return '';
    });
    if (held.length > MOST_MEGABYTES * 2 ** 20)
      throw invalidData(file, undefined, `A value is longer than ${MOST_MEGABYTES} MB. Is a quote never closed?`);
  }
  yield quoted(held);
}

function quoted(token: string): string {
  const exact = !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(token) || /^-?\d{1,18}$|^\d{19}$/.test(token);
  return exact || typeof exactNumber(token) === 'number' ? token : `"${token}"`;
}
