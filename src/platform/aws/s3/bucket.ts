import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { Readable } from 'node:stream';
import {
  CopyObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  type S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { withBackoff } from '../../backoff.ts';
import { alreadyThere, partName } from '../../files/paths.ts';
import type { Appending } from '../../storage.ts';
import { isConflict } from './faults.ts';
import { assemble, type Condition, copySource, type Location, PART_BYTES, type Version } from './parts.ts';

/** One request can copy up to 5 GB, but a multipart copy runs in parallel. */
const SINGLE_COPY_BYTES = 64 * 1024 * 1024;
const APPEND_ATTEMPTS = 40;

/**
 * Looks an object up by listing, since a role that may list only its own prefix can get 403 instead of 404 from HEAD.
 */
export async function look(
  client: S3Client,
  { Bucket, Key }: Location,
): Promise<(Version & { LastModified?: Date }) | undefined> {
  const [found] = (await client.send(new ListObjectsV2Command({ Bucket, Prefix: Key, MaxKeys: 1 }))).Contents ?? [];
  if (found?.Key !== Key) return undefined;
  return { Bucket, Key, ETag: found.ETag ?? '', Size: found.Size ?? 0, LastModified: found.LastModified };
}

export async function upload(client: S3Client, target: Location, Body: Readable, condition: Condition): Promise<void> {
  await new Upload({ client, params: { ...target, ...condition, Body }, partSize: PART_BYTES, queueSize: 3 }).done();
}

export async function copy(client: S3Client, source: Version, target: Location, condition: Condition): Promise<void> {
  if (source.Size > SINGLE_COPY_BYTES) return assemble(client, target, condition, source, []);
  await client.send(new CopyObjectCommand({ ...target, ...condition, ...copySource(source) }));
}

/** S3 cannot append, so the object is written again, on condition that nobody else has written it meanwhile. */
export async function append(client: S3Client, target: Location, content: Readable, options: Appending): Promise<void> {
  // A second attempt needs the content again.
  const held = path.join(os.tmpdir(), partName());
  try {
    await fs.writeFile(held, content, { flag: 'wx', mode: 0o600 });
    const backoff = { attempts: APPEND_ATTEMPTS, firstMs: 100, mostMs: 2000, isRepeatable };
    await withBackoff(() => appendOnce(client, target, held, options), backoff);
  } finally {
    await fs.rm(held, { force: true });
  }
}

/** An object that has been deleted since it was listed fails a condition with NoSuchKey. */
function isRepeatable(error: Error): boolean {
  return (
    isConflict(error) ||
    (error instanceof S3ServiceException && error.name === 'NoSuchKey' && (error.$metadata.attempts ?? 1) === 1)
  );
}

async function appendOnce(
  client: S3Client,
  target: Location,
  held: string,
  { begins, signal, witness }: Appending,
): Promise<void> {
  const old = await look(client, target);
  if (begins && old?.Size) throw alreadyThere(path.posix.basename(target.Key));
  await witness?.appending({ start: old?.Size ?? 0, locked: false });
  signal?.throwIfAborted();
  async function* added(): AsyncIterable<Buffer> {
    yield* createReadStream(held, { highWaterMark: PART_BYTES });
  }
  async function* joined(): AsyncIterable<Buffer> {
    if (old?.Size) yield* (await client.send(new GetObjectCommand({ ...target, IfMatch: old.ETag }))).Body as Readable;
    yield* added();
  }
  if (old && old.Size >= PART_BYTES) return assemble(client, target, { IfMatch: old.ETag }, old, added());
  return upload(
    client,
    target,
    Readable.from(joined(), { objectMode: false }),
    old ? { IfMatch: old.ETag } : { IfNoneMatch: '*' },
  );
}
