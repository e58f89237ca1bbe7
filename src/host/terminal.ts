// Formatting of text for a terminal.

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

/** Sanitises untrusted text, so that it can neither control a terminal nor break XML. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cs}\uFFFE\uFFFF]/gu, '�');
}

/** Like `printable`, on one line and with the same length. */
export function printableLine(text: string): string {
  return printable(text).replaceAll('\n', '↵').replaceAll('\t', '→');
}

export interface TimeSpan {
  readonly startTime: string;
  readonly endTime: string | null;
}

/** Empty for what has not ended. */
export function formatDuration({ startTime, endTime }: TimeSpan): string {
  if (endTime === null) return '';
  const ms = Math.max(Date.parse(endTime) - Date.parse(startTime), 0);
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}
