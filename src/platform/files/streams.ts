import { Readable } from 'node:stream';

/** Runs `work`, which reads `content`, and closes the stream however that ends. */
export async function consuming<Result>(content: Readable, work: () => Promise<Result>): Promise<Result> {
  // An error before reading starts would crash the process. The reader still gets it.
  content.on('error', () => {});
  try {
    return await work();
  } finally {
    content.destroy();
  }
}

/** Buffers a stream of at most `limit` bytes. For a longer one, returns all its bytes as an iterable. */
export async function bufferedUpTo(limit: number, content: Readable): Promise<Buffer | AsyncIterable<Buffer>> {
  const head: Buffer[] = [];
  let size = 0;
  async function* all(): AsyncIterable<Buffer> {
    yield* head;
    yield* content;
  }
  for await (const chunk of content.iterator({ destroyOnReturn: false })) {
    head.push(chunk);
    size += chunk.length;
    if (size > limit) return all();
  }
  return Buffer.concat(head);
}

const CHUNK_LENGTH = 64 * 1024;

/** Pieces of text as a stream of UTF-8, in chunks that are worth a write. */
export function textStream(pieces: Iterable<string> | AsyncIterable<string>): Readable {
  async function* chunks(): AsyncIterable<Buffer> {
    let text = '';
    for await (const piece of pieces) {
      text += piece;
      if (text.length < CHUNK_LENGTH) continue;
      yield Buffer.from(text);
      text = '';
    }
    if (text) yield Buffer.from(text);
  }
  return Readable.from(chunks(), { objectMode: false });
}

/** All of the bytes; or nothing, as soon as there prove to be more than `limit`. */
export async function readUpTo(
  limit: number,
  content: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  signal?: AbortSignal,
): Promise<Buffer<ArrayBuffer> | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of content) {
    signal?.throwIfAborted();
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** How long work that was told to stop may take to remove what it has half written. */
const TIDY_MS = 2000;

/** Rejects with the signal's fault even if `work` hangs on an unresponsive server. */
export function untilAborted<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const giveUp = (): void => {
      timer = setTimeout(() => reject(signal.reason), TIDY_MS);
    };
    signal.addEventListener('abort', giveUp, { once: true });
    work()
      .then(resolve, (error: unknown) => reject(signal.aborted ? signal.reason : error))
      .finally(() => {
        signal.removeEventListener('abort', giveUp);
        clearTimeout(timer);
      });
  });
}
