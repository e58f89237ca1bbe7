import { randomUUID } from 'node:crypto';

const TIME_DIGITS = 9;
const RANDOM_DIGITS = 25;
const RUN_ID = new RegExp(`^[0-9a-z]{${TIME_DIGITS + RANDOM_DIGITS}}$`);

/** The time, so that ids sort by it, then 122 random bits, since the id alone grants access to an anonymous run. */
export function newRunId(time = Date.now()): string {
  const random = BigInt(`0x${randomUUID().replaceAll('-', '')}`);
  return firstIdAt(time) + random.toString(36).padStart(RANDOM_DIGITS, '0');
}

export function isRunId(text: string): boolean {
  return RUN_ID.test(text);
}

/** Sorts after every id made before `time`, and before every other. */
export function firstIdAt(time: number): string {
  return Math.max(time, 0).toString(36).padStart(TIME_DIGITS, '0');
}
