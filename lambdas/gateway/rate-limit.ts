import type { Process } from '#model/manifest.ts';
import { plural } from '#model/words.ts';
import type { Table } from '#platform/table.ts';
import { refusal } from './response.ts';

/** Counts a call in the clock's current window, which all callers and all instances of the gateway share. */
export async function countCall(table: Table, { name, rateLimit }: Process): Promise<void> {
  if (!rateLimit) return;
  const { requests, seconds } = rateLimit;
  const now = Date.now() / 1000;
  const end = (Math.floor(now / seconds) + 1) * seconds;
  // It outlives its window, for an instance whose clock is a little behind.
  const expiresAt = new Date((end + 60) * 1000);
  const key = { partition: `rate#${name}`, sort: `${seconds}#${end}` };
  if ((await table.add(key, 1, { expiresAt, unsynced: true })) <= requests) return;
  const wait = String(Math.ceil(end - now));
  const limit = `${plural(requests, 'call')} in ${seconds} s`;
  throw refusal(429, `${name} takes ${limit}. Try again in ${wait} s.`, { 'Retry-After': wait });
}
