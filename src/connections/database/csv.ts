import { pipeline, type Readable } from 'node:stream';
import { parse } from 'csv-parse';
import type { Cell } from './session.ts';

/** Well below the 4 MB packet of older MySQL servers. */
const BATCH_CHARACTERS = 500_000;

/** The first `width` values of a row as a line of the CSV that a load reads, in which only NULL has no quotes. */
export function csvLine(row: readonly Cell[], width = row.length): string {
  let line = '';
  for (let index = 0; index < width; index++) {
    const value = row[index] ?? null;
    if (index > 0) line += ',';
    if (value !== null) line += `"${value.includes('"') ? value.replaceAll('"', '""') : value}"`;
  }
  return `${line}\n`;
}

export function csvOf(rows: readonly (readonly Cell[])[]): string {
  return rows.map((row) => csvLine(row)).join('');
}

/** The rows of a load, at most `size` at a time. */
export async function* csvBatches(csv: Readable, size: number): AsyncIterable<Cell[][]> {
  const parser = parse({
    record_delimiter: '\n',
    cast: (text, { quoting }) => (text === '' && !quoting ? null : text),
  });
  let batch: Cell[][] = [];
  let characters = 0;
  // An error of either stream reaches the loop through the parser.
  for await (const row of pipeline(csv, parser, () => {}) as AsyncIterable<Cell[]>) {
    batch.push(row);
    for (const cell of row) characters += cell?.length ?? 0;
    if (batch.length < size && characters < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
