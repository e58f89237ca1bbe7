// The one way from values to CSV. A mapping has DuckDB do the same, and a property test holds the two equal.
import { FaultError } from '#model/fault.ts';
import type { FormulaHandling } from '#model/files.ts';
import { type Json, plainText } from '#model/json.ts';
import { type Dialect, literalPattern, quoteOf } from './dialect.ts';

export interface CsvStyle extends Dialect {
  readonly newline?: string;
  readonly formulas?: FormulaHandling;
}

/** A sign before a number or a phone number can call nothing. */
export const SIGNED_NUMBER = String.raw` *[+-][0-9 .,'’()/%$€£¥${'\u00A0\u202F'}-]*([0-9]([eE][+-]?| ?x| ?ext\.? ?)[0-9]+ *)?`;

/** How the text begins that a spreadsheet would run. It takes a double quote for a quote, whatever the file's own is. */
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

/** Gives a value's text as it stands in the file, with quotes only where a reader may need them. */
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
    // Alone on its line, nothing would not count as a row.
    return needsQuotes.test(text) || (text === '' && columns === 1) ? quote + escaped + quote : escaped;
  };
}

/** Gives a value's text with an apostrophe before it if a spreadsheet would run it, unless `formulas` says to keep it. */
export function formulaEscaper(style: Pick<CsvStyle, 'quote' | 'formulas'>): (text: string) => string {
  const [formula, signed] = [new RegExp(formulaPattern(style)), new RegExp(`^${SIGNED_NUMBER}$`)];
  return (text) => (style.formulas !== 'keep' && formula.test(text) && !signed.test(text) ? `'${text}` : text);
}

/** The lines of rows that are equally wide, each with its line end. Empty text and null are both nothing. */
export function csvLines(rows: readonly (readonly Json[])[], style: CsvStyle): string[] {
  const [cell, inert] = [cellWriter(style, rows[0]?.length ?? 0), formulaEscaper(style)];
  const { delimiter, newline = '\n' } = style;
  return rows.map((row) => row.map((value) => cell(inert(plainText(value)))).join(delimiter) + newline);
}
