import { pipeline, type Readable } from 'node:stream';
import { parse } from 'csv-parse';
import type { Cell } from './session.ts';

/** Well below the 4 MB packet of older MySQL servers. */
const BATCH_CHARACTERS = 500_000;

/** Rows in the form that a load reads. */
export function csvOf(rows: readonly (readonly Cell[])[]): string {
  const field = (cell: Cell): string => (cell === null ? '' : `"${cell.replaceAll('"', '""')}"`);
  return rows.map((row) => `${row.map(field).join(',')}\n`).join('');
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
