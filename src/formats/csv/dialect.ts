import type { FormatOptions } from '#model/files.ts';

/** How a CSV file separates and quotes its values. */
export interface CsvDialect extends Pick<FormatOptions, 'quote' | 'escape'> {
  readonly delimiter: string;
  /** A space follows each delimiter, as people type it, and is no part of the value. */
  readonly spaced?: boolean;
}

/** Empty if the file has no quotes. */
export function quoteOf({ quote = '"' }: Pick<CsvDialect, 'quote'>): string {
  return quote;
}

/** A regular expression for this literal text, valid in both JavaScript and DuckDB, also inside a character class. */
export function literalPattern(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}-]/g, '\\$&');
}
