// Formats values as CSV. Mappings do the same in DuckDB, and a property test checks that the two agree.
import { FaultError } from '#model/fault.ts';
import { type Json, plainText } from '#model/json.ts';
import { invalidData } from '../decode.ts';
import type { Bytes, FoundHeader, OutputTable, WriteOptions } from '../format.ts';
import { type CsvDialect, literalPattern, quoteOf } from './dialect.ts';
import { nameKey } from './header.ts';
import { readCsvLayout } from './reader.ts';

export interface CsvStyle extends CsvDialect, Partial<Pick<WriteOptions, 'newline' | 'formulas' | 'onEscape'>> {}

const SIGNED_NUMBER = String.raw` *[+-][0-9 .,'’()/%$€£¥${'\u00A0\u202F'}-]*([0-9]([eE][+-]?| ?x| ?ext\.? ?)[0-9]+ *)?`;
/** Dashes, a space and a word, followed by none of the characters that a formula needs to call, link or compute. */
const LIST_ITEM = String.raw` *[+-]+ +[^\t-\r -@\[-\x60{-~][^(|!\[=+*^&<>@]*`;

/** Whole texts that begin like a formula but can run nothing: signed numbers, phone numbers and `- a note`. */
export const HARMLESS_PATTERN = `(${SIGNED_NUMBER}|${LIST_ITEM})`;

/**
 * Matches the start of text that a spreadsheet would run as a formula. Spreadsheets treat `"` as the quote, whatever
 * the file uses.
 */
export function formulaPattern(style: Pick<CsvStyle, 'quote'>): string {
  return String.raw`^[ \t\r\n${quoteOf(style) === '"' ? '' : '"'}]*[=@+-]`;
}

/** What a value cannot hold where there are neither quotes nor an escape character. A lone column needs no delimiter. */
export function unwritablePattern({ delimiter }: CsvStyle, columns: number): string {
  const [whole, first, last] = [delimiter, delimiter[0], delimiter.at(-1)].map((text) => literalPattern(text ?? ''));
  return String.raw`[\r\n]${columns > 1 ? `|${whole}|${first}$|^${last}` : ''}`;
}

export const UNWRITABLE =
  'holds the delimiter or a line break, which a file with "quote: none" cannot. Set "escape", or another "delimiter"';

/** Gives a value's text as it is written to the file, with quotes only where a reader may need them. */
export function cellWriter(style: CsvStyle, columns: number): (text: string) => string {
  const [quote, { delimiter, escape: mark }] = [quoteOf(style), style];
  // Some readers take a `#` for the start of a comment.
  const needsQuotes = new RegExp(String.raw`[\r\n#${literalPattern(quote + delimiter.charAt(0))}]`);
  const special = [mark ?? '', ...(quote ? [quote] : [delimiter, '\r\n', '\r', '\n'])].filter(Boolean);
  const needsEscape = new RegExp(special.map(literalPattern).join('|'), 'g');
  const unwritable = new RegExp(unwritablePattern(style, columns));
  return (text) => {
    if (!quote && !mark && unwritable.test(text))
      throw new FaultError('Data.Invalid', `"${text.slice(0, 200)}" ${UNWRITABLE}.`);
    const escaped = text.replace(needsEscape, (found) => (mark ?? quote) + found);
    // An empty line would not count as a row, so a lone empty value is quoted.
    return needsQuotes.test(text) || (text === '' && columns === 1) ? quote + escaped + quote : escaped;
  };
}

/** Returns a function that prevents CSV formula injection with a leading apostrophe, unless `formulas` is `keep`. */
export function formulaEscaper(style: Pick<CsvStyle, 'quote' | 'formulas' | 'onEscape'>): (text: string) => string {
  const [formula, harmless] = [new RegExp(formulaPattern(style)), new RegExp(`^${HARMLESS_PATTERN}$`)];
  return (text) => {
    if (style.formulas === 'keep' || !formula.test(text) || harmless.test(text)) return text;
    style.onEscape?.();
    return `'${text}`;
  };
}

/** Formats rows of equal width as lines, each with its line end. Empty text and null are both written as empty. */
export function csvLines(rows: readonly (readonly Json[])[], style: CsvStyle): string[] {
  const [cell, inert] = [cellWriter(style, rows[0]?.length ?? 0), formulaEscaper(style)];
  const { delimiter, newline = '\n' } = style;
  return rows.map((row) => row.map((value) => cell(inert(plainText(value)))).join(delimiter) + newline);
}

export async function* writeTable({ columns, batches }: OutputTable, options: WriteOptions): AsyncIterable<string> {
  const { delimiter = ',', header = true } = options;
  const style = { ...options, delimiter };
  if (header && columns.length > 0) yield* csvLines([columns.map(({ name }) => name)], style);
  for await (const rows of batches) yield csvLines(rows, style).join('');
}

/** It is a fault if the header lacks one of `names`. */
export async function readHeader(
  bytes: Bytes,
  names: readonly string[],
  options: WriteOptions & { readonly file: string },
): Promise<FoundHeader | undefined> {
  // The file may have a name such as `@id` with its apostrophe or without.
  const escaped = formulaEscaper({ quote: options.quote });
  const expected = names.filter((name) => escaped(name) === name);
  const byKey = new Map(names.flatMap((name) => [name, escaped(name)].map((form) => [nameKey(form), name])));
  const layout = await readCsvLayout(bytes, { ...options, header: true, expected });
  if (layout.width === Infinity) return undefined;
  const columns = Array.from({ length: layout.width }, (_, position) => {
    const written = layout.names[layout.positions.indexOf(position)] ?? '';
    return byKey.get(nameKey(written)) ?? written;
  });
  const missing = names.find((name) => !columns.includes(name));
  if (missing !== undefined)
    throw invalidData(options.file, layout.skipLines, `The header has no column "${missing}".`);
  return { delimiter: layout.delimiter, line: layout.skipLines, columns };
}
