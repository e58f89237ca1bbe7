import { applyPatch, structuredPatch } from 'diff';

/** `theirs` with the changes that made `mine` of `base`, or false if both have changed the same lines. */
export function merge(base: string, mine: string, theirs: string): string | false {
  // The library takes no lone CR for a line ending, so each gets an LF for the while.
  const endsInCr = !theirs.includes('\n');
  const lines = (text: string): string => (endsInCr ? text.replace(/\r(?!\n)/g, '\r\n') : text);
  const merged = applyPatch(lines(theirs), structuredPatch('', '', lines(base), lines(mine), '', '', { context: 1 }));
  return merged && endsInCr ? merged.replaceAll('\r\n', '\r') : merged;
}
