import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { csvLine } from '#connections/database/csv.ts';
import { quoteText } from '#expressions/value.ts';
import { type Duck, quotePath, type TextRow } from './duck.ts';

type Batches = AsyncIterable<readonly TextRow[]> | Iterable<readonly TextRow[]>;

/**
 * Loads rows from JavaScript, and returns a query for them with these columns, all text. They go through a file, so
 * that DuckDB can spill and reread them. The first value of a row is never null.
 */
export async function intake(duck: Duck, columns: readonly string[], batches: Batches): Promise<string> {
  const file = duck.file();
  const { longest } = await spool(file, columns.length, batches);
  // A character takes up to 3 bytes.
  const maxLineBytes = Math.max(2_000_000, longest * 3);
  return strictCsv(
    file,
    columns,
    String.raw`delim = ',', new_line = '\n', allow_quoted_nulls = false, max_line_size = ${maxLineBytes}, buffer_size = ${maxLineBytes * 2}`,
  );
}

/** Writes rows as the CSV that a load reads. `longest` is the length of the longest line. */
export async function spool(file: string, width: number, batches: Batches): Promise<{ rows: number; longest: number }> {
  let [rows, longest] = [0, 0];
  async function* lines(): AsyncIterable<string> {
    for await (const batch of batches) {
      const texts = batch.map((row) => csvLine(row, width));
      for (const { length } of texts) longest = Math.max(longest, length);
      rows += batch.length;
      yield texts.join('');
    }
  }
  await pipeline(lines(), createWriteStream(file));
  return { rows, longest };
}

/** A query that reads a CSV file as text, and guesses nothing. */
export function strictCsv(file: string, columns: readonly string[], options: string, quote = '"'): string {
  const types = columns.map((column) => `${column}: 'VARCHAR'`).join(', ');
  const fixed = `auto_detect = false, header = false, quote = ${quoteText(quote)}, escape = ${quoteText(quote)}, compression = 'none', hive_partitioning = false`;
  return `SELECT * FROM read_csv(${quotePath(file)}, columns = {${types}}, ${fixed}, ${options})`;
}

/** Groups items into batches, so that there is one event loop turn per batch rather than per item. */
export async function* inBatches<Item>(
  items: AsyncIterable<Item>,
  toRow: (item: Item) => TextRow,
): AsyncIterable<TextRow[]> {
  let batch: TextRow[] = [];
  for await (const item of items) {
    if (batch.push(toRow(item)) < 512) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}
