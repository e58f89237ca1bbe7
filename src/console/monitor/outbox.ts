import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import PostalMime, { type Email } from 'postal-mime';
import { CommandError } from '#model/command.ts';

const MAIL_FILE = /^\w[\w-]*\.eml$/;

/** Enough for the headers of any mail that a step can send. */
export const HEAD_BYTES = 32 * 1024;

/** The names of the mails' files, newest first. */
export async function mailIds(data: string): Promise<string[]> {
  const names = await readdir(path.join(data, 'outbox')).catch((error: NodeJS.ErrnoException) =>
    error.code === 'ENOENT' ? [] : Promise.reject(error),
  );
  return names
    .filter((name) => MAIL_FILE.test(name))
    .sort()
    .reverse();
}

/** The mail as it was sent, or its first `bytes`. */
export async function mailBytes(data: string, id: string, bytes = Number.POSITIVE_INFINITY): Promise<Buffer> {
  const missing = new CommandError('There is no such mail in the outbox.');
  if (!MAIL_FILE.test(id)) throw missing;
  return buffer(createReadStream(path.join(data, 'outbox', id), { end: bytes - 1 })).catch(
    (error: NodeJS.ErrnoException) => Promise.reject(error.code === 'ENOENT' ? missing : error),
  );
}

export async function readMail(data: string, id: string, bytes?: number): Promise<Email> {
  return PostalMime.parse(await mailBytes(data, id, bytes));
}
