import { posix } from 'node:path';
import { Readable } from 'node:stream';
import {
  type _Object,
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  paginateListObjectsV2,
  type S3Client,
} from '@aws-sdk/client-s3';
import type { IfExists } from '#model/files.ts';
import { alreadyThere, badPath, filePath, folderPath, notFound, sourceRemains } from '../../files/paths.ts';
import { consuming } from '../../files/streams.ts';
import type { Appending, FileEntry, FileStore } from '../../storage.ts';
import { append, copy, look, upload } from './bucket.ts';
import { isConflict, isUnmet, s3Fault } from './faults.ts';
import type { Condition, Location, Version } from './parts.ts';

/** The objects under one prefix of a bucket. */
export class S3Store implements FileStore {
  constructor(
    private readonly client: S3Client,
    private readonly bucket: string,
    private readonly prefix: string,
  ) {}

  async stat(path: string): Promise<FileEntry | undefined> {
    const found = await this.at(path, (location) => look(this.client, location));
    return found && this.entry(found);
  }

  read(path: string, start = 0): Promise<Readable> {
    const fault = (error: unknown): unknown => s3Fault(error, this.bucket, path);
    return this.at(path, async (location) => {
      const command = new GetObjectCommand({ ...location, Range: start > 0 ? `bytes=${start}-` : undefined });
      const { Body } = await this.client.send(command).catch(async (error: Error) => {
        // See `look`.
        throw error.name === 'AccessDenied' && !(await look(this.client, location)) ? notFound(path) : error;
      });
      const body = (Body as Readable).on('error', () => {});
      async function* chunks(): AsyncIterable<Buffer> {
        try {
          yield* body;
        } catch (error) {
          throw fault(error);
        }
      }
      return Readable.from(chunks(), { objectMode: false }).once('close', () => body.destroy());
    });
  }

  write(path: string, content: Readable, ifExists: IfExists, appending: Appending = {}): Promise<void> {
    return consuming(content, () =>
      ifExists === 'append'
        ? this.at(path, (target) => append(this.client, target, content, appending))
        : this.writing(path, ifExists, (target, condition) => upload(this.client, target, content, condition)),
    );
  }

  async *list(dir: string, { deep = false } = {}): AsyncIterable<FileEntry> {
    const folder = folderPath(dir);
    const input = {
      Bucket: this.bucket,
      Prefix: this.prefix + (folder && `${folder}/`),
      Delimiter: deep ? undefined : '/',
    };
    try {
      for await (const { Contents = [] } of paginateListObjectsV2({ client: this.client }, input)) {
        // S3's console makes a folder as an empty object whose key ends in a slash.
        for (const object of Contents) if (!object.Key?.endsWith('/')) yield this.entry(object);
      }
    } catch (error) {
      throw s3Fault(error, this.bucket, dir);
    }
  }

  async move(from: string, to: string, ifExists: IfExists, appending?: Appending): Promise<void> {
    const source = await this.existing(from);
    if (ifExists !== 'fail' && filePath(from) === filePath(to)) throw badPath(to, 'is where the file is already');
    if (ifExists === 'append') await this.write(to, await this.read(from), ifExists, appending);
    else await this.writing(to, ifExists, (target, condition) => copy(this.client, source, target, condition));
    await this.at(from, (location) =>
      this.client.send(new DeleteObjectCommand({ ...location, IfMatch: source.ETag })).catch((error: unknown) => {
        // A new file with that name has arrived meanwhile, and must not be deleted.
        if (!isUnmet(error)) throw ifExists === 'append' ? sourceRemains(to, error as Error) : error;
      }),
    );
  }

  async delete(path: string): Promise<void> {
    await this.existing(path);
    await this.at(path, (location) => this.client.send(new DeleteObjectCommand(location)));
  }

  async check(): Promise<void> {
    await this.client
      .send(new ListObjectsV2Command({ Bucket: this.bucket, Prefix: this.prefix, MaxKeys: 1 }))
      .catch((error: unknown) => {
        throw s3Fault(error, this.bucket, this.prefix || '/');
      });
  }

  private async existing(path: string): Promise<Version> {
    const found = await this.at(path, (location) => look(this.client, location));
    if (!found) throw notFound(path);
    return found;
  }

  private writing(
    path: string,
    ifExists: IfExists,
    write: (target: Location, condition: Condition) => Promise<void>,
  ): Promise<void> {
    return this.at(path, async (target) => {
      if (ifExists === 'replace') return write(target, {});
      // The condition decides. The lookup only avoids a long upload that is bound to fail.
      if (await look(this.client, target)) throw alreadyThere(path);
      await write(target, { IfNoneMatch: '*' }).catch(async (error: unknown) => {
        throw isConflict(error) && (await look(this.client, target)) ? alreadyThere(path) : error;
      });
    });
  }

  private async at<Result>(path: string, work: (location: Location) => Promise<Result>): Promise<Result> {
    try {
      return await work({ Bucket: this.bucket, Key: this.prefix + filePath(path) });
    } catch (error) {
      throw s3Fault(error, this.bucket, path);
    }
  }

  private entry({ Key = '', Size = 0, LastModified = new Date(0), ETag }: _Object): FileEntry {
    const path = Key.slice(this.prefix.length);
    return { name: posix.basename(path), path, size: Size, modified: LastModified.toISOString(), tag: ETag };
  }
}
