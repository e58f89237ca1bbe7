/** Text that replaces the characters from `start` up to `end`. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The splices must be in order, and must not overlap. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  return splices.reduceRight((rest, each) => rest.slice(0, each.start) + each.text + rest.slice(each.end), text);
}

/** The smallest single splice that turns `before` into `after`. */
export function spliceBetween(before: string, after: string): Splice {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (tail < most - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { start: head, end: before.length - tail, text: after.slice(head, after.length - tail) };
}

/** With every line ending as `\n`. */
export function normalizeNewlines(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** As `applySplices`, for offsets in the normalized text. Each line keeps its own line ending. */
export function applyNormalizedSplices(text: string, splices: readonly Splice[]): string {
  const dropped = [...text.matchAll(/\r\n/g)].map(({ index }, count) => index - count);
  const real = (offset: number): number => offset + dropped.filter((each) => each < offset).length;
  const ending = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  return applySplices(
    text,
    splices.map((each) => ({ start: real(each.start), end: real(each.end), text: each.text.replaceAll('\n', ending) })),
  );
}
