import type { Stats } from 'ssh2';
import { supported } from './channel.ts';
import type { SftpLease } from './session.ts';

/** Requests are pipelined, or a distant server would give one block per round trip. */
const IN_FLIGHT = 32;
const BLOCK_BYTES = 64 * 1024;
/** A server answers nothing else while it copies, such as the renewal of a lock. */
const COPY_BYTES = 16 * 1024 * 1024;

/** The bytes of an open file from `start` to its end. `size` is only a guide to how far ahead to ask. */
export async function* download(lease: SftpLease, handle: Buffer, start: number, size: number): AsyncIterable<Buffer> {
  const ahead: Promise<Buffer>[] = [];
  for (let position = start; ; ) {
    while (ahead.length === 0 || (ahead.length < IN_FLIGHT && position <= size)) {
      ahead.push(markHandled(readBlock(lease, handle, position)));
      position += BLOCK_BYTES;
    }
    const block = await ahead.shift();
    if (block?.length) yield block;
    if (block?.length !== BLOCK_BYTES) return;
  }
}

/** A server may give less than it is asked for. Only the end of the file gives a short block. */
async function readBlock({ send }: SftpLease, handle: Buffer, position: number): Promise<Buffer> {
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  let filled = 0;
  while (filled < BLOCK_BYTES) {
    const count = await send<number>((sftp, done) =>
      sftp.read(handle, block, filled, BLOCK_BYTES - filled, position + filled, done),
    );
    if (!count) break;
    filled += count;
  }
  return block.subarray(0, filled);
}

/** Writes from `start` on, and gives the position of its end. */
export async function upload(
  { send }: SftpLease,
  handle: Buffer,
  content: AsyncIterable<Buffer> | Iterable<Buffer>,
  start: number,
): Promise<number> {
  const sent: Promise<void>[] = [];
  let position = start;
  for await (const chunk of content) {
    const bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
    if (bytes.length === 0) continue;
    if (sent.length === IN_FLIGHT) await sent.shift();
    sent.push(markHandled(send((sftp, done) => sftp.write(handle, bytes, 0, bytes.length, position, done))));
    position += bytes.length;
  }
  await Promise.all(sent);
  return position;
}

/** Like `upload`, from a file of the server, which copies it by itself. Undefined if it cannot. */
export async function copyOnServer(
  { send }: SftpLease,
  source: string,
  handle: Buffer,
  start: number,
): Promise<number | undefined> {
  const from = await send<Buffer>((sftp, done) => sftp.open(source, 'r', done));
  try {
    const { size } = await send<Stats>((sftp, done) => sftp.fstat(from, done));
    for (let at = 0; at < size; at += COPY_BYTES) {
      const length = Math.min(COPY_BYTES, size - at);
      const copying = send((sftp, done) => sftp.ext_copy_data(from, at, length, handle, start + at, done));
      if (!(await supported(copying))) return undefined;
    }
    return start + size;
  } finally {
    await send((sftp, done) => sftp.close(from, done));
  }
}

/** Prevents an unhandled rejection for a request that is awaited later, or never if an earlier one fails. */
function markHandled<Result>(request: Promise<Result>): Promise<Result> {
  request.catch(() => {});
  return request;
}
