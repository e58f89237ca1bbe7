import { significantDigits } from './parse-json.ts';

// Where whole numbers end. The compiler's machine/library.ts says the same in JSONata.

/** Up to here a double holds every whole number. Arithmetic neither takes nor gives a larger one. */
export const LARGEST = Number.MAX_SAFE_INTEGER;

/** From here on, the 15 digits of a fraction do not reach its decimal point. */
export const SIXTEEN_DIGITS = 1e15;

/** The reasons of the faults that stand in for a rounded whole number. */
export const TOO_LONG = {
  /** Follows the number. */
  text: ' has too many digits to compute with.',
  number: 'A number past 9,007,199,254,740,991 has too many digits to compute with.',
  fraction: 'The result has too many digits for a fraction, which keeps 15. To divide whole numbers, use idiv.',
} as const;

/** Below 0 if `a` is less, for two numbers that the same double is nearest to. */
export function orderOfClose(a: string, b: string): number {
  const [x, y] = [significantDigits(a), significantDigits(b)];
  // 999… and 1000… are the only such pair whose points stand in different places.
  const turned = ['19', '91'].includes(x.charAt(0) + y.charAt(0)) !== Number(a) < 0;
  return x === y ? 0 : x < y === turned ? 1 : -1;
}
