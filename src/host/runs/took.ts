export interface Span {
  readonly startTime: string;
  readonly endTime: string | null;
}

/** Empty for what has not ended. */
export function took({ startTime, endTime }: Span): string {
  if (endTime === null) return '';
  const ms = Math.max(Date.parse(endTime) - Date.parse(startTime), 0);
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}
