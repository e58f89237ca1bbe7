import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { type Dispatcher, request } from 'undici';
import { mapValues } from '#model/collections.ts';
import { FaultError } from '#model/fault.ts';
import { own } from '#model/names.ts';
import { readUpTo } from '#platform/files/streams.ts';
import { networkFault } from './network-fault.ts';

/** The most that one reply may hold, after decompression, and the most that one request's files may. */
export const BODY_MEGABYTES = 32;
export const BODY_BYTES = BODY_MEGABYTES * 2 ** 20;

/** By name in lower case. */
export type HttpHeaders = Readonly<Record<string, string>>;

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: HttpHeaders;
  readonly body?: string | Uint8Array;
}

export interface HttpReply {
  readonly url: URL;
  readonly status: number;
  readonly headers: HttpHeaders;
  readonly bytes: Buffer;
}

const USUAL_HEADERS = { 'user-agent': 'Stepgate', accept: '*/*', 'accept-encoding': 'gzip, deflate, br' };

/** One request and its whole reply, whatever its status. */
export async function exchange(dispatcher: Dispatcher, sent: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
  const { url, method, body } = sent;
  const options = { dispatcher, signal, method, body, headers: { ...USUAL_HEADERS, ...checked(sent.headers) } };
  try {
    const reply = await request(url, options);
    const received = await readUpTo(BODY_BYTES, reply.body);
    if (!received) throw replyTooLarge();
    const headers = mapValues(reply.headers, (value) => [value].flat().join(', '));
    const bytes = await decompressed(received, headers['content-encoding']);
    return { url, status: reply.statusCode, headers, bytes };
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof FaultError ? error : networkFault(error, url);
  }
}

/** Headers are bytes, and servers that take more than ASCII take UTF-8. */
function checked(headers: HttpHeaders): HttpHeaders {
  return mapValues(headers, (value, name) => {
    if (!/(?!\t)\p{Cc}/u.test(value)) return Buffer.from(value).toString('latin1');
    throw new FaultError('Input.Invalid', `The header ${name} cannot hold a line break or a control character.`);
  });
}

const DECOMPRESSORS: Readonly<Record<string, (bytes: Buffer, limit: zlib.ZlibOptions) => Buffer | Promise<Buffer>>> = {
  gzip: promisify(zlib.unzip),
  'x-gzip': promisify(zlib.unzip),
  deflate: inflate,
  br: promisify(zlib.brotliDecompress),
};

/** Deflate can expand a thousandfold, so the size is checked after each slice of this many bytes. */
const SLICE_BYTES = 8192;

/** Servers send `deflate` with or without zlib's wrapper. This library takes both, which Node's does not. */
async function inflate(bytes: Buffer): Promise<Buffer> {
  const { Decompress } = await import('fflate');
  const chunks: Uint8Array[] = [];
  let size = 0;
  const stream = new Decompress((chunk) => {
    size += chunk.length;
    if (size > BODY_BYTES) throw new RangeError();
    chunks.push(chunk);
  });
  for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
    stream.push(bytes.subarray(at, at + SLICE_BYTES), at + SLICE_BYTES >= bytes.length);
  }
  return Buffer.concat(chunks);
}

async function decompressed(bytes: Buffer, encoding = ''): Promise<Buffer> {
  const decompress = own(DECOMPRESSORS, encoding.toLowerCase());
  if (!decompress || bytes.length === 0) return bytes;
  try {
    return await decompress(bytes, { maxOutputLength: BODY_BYTES });
  } catch (error) {
    if (error instanceof RangeError) throw replyTooLarge();
    throw new FaultError('Data.Invalid', `The reply says that it is compressed with ${encoding}, but it is not.`);
  }
}

function replyTooLarge(): FaultError {
  return new FaultError('Data.TooLarge', `The reply is larger than ${BODY_MEGABYTES} MB. Ask for it in pages.`);
}
