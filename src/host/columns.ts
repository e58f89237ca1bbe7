import { printableLine } from './printable.ts';

type Rows = readonly (readonly string[])[];

/** Rows as lines of text, with their cells aligned. */
export function columns(rows: Rows): string {
  const widths = columnWidths(rows);
  const line = (row: readonly string[]): string =>
    row.map((cell, at) => printableLine(cell).padEnd(widths[at] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

export function columnWidths(rows: Rows): number[] {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return widths;
}
