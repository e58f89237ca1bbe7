import { createHash } from 'node:crypto';

/** The seeds of a check: `count` of them, times STEPGATE_CHECK_SCALE. */
export const seeds = (count) =>
  Array.from({ length: count * Number(process.env.STEPGATE_CHECK_SCALE ?? 1) }, (_, seed) => seed + 1);

/** Random choices that a seed repeats. */
export function randomOf(seed) {
  let drawn = 0;
  const int = (least, most) =>
    least + (createHash('md5').update(`${seed} ${drawn++}`).digest().readUInt32BE() % (most - least + 1));
  return { int, bool: () => int(0, 1) === 1, pick: (choices) => choices[int(0, choices.length - 1)] };
}
