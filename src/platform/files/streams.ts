import { Readable } from 'node:stream';

/** Runs `work`, which reads `content`, and closes the stream however that ends. */
export async function consuming<Result>(content: Readable, work: () => Promise<Result>): Promise<Result> {
  // An error that comes before the reading starts would end the process. The reader still gets it.
  content.on('error', () => {});
  try {
    return await work();
  } finally {
    content.destroy();
  }
}

/** All of a stream's bytes if there are at most `limit`. Else the same bytes, still to be read. */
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
