import type { Readable } from 'node:stream';

export interface DiskEntry {
  readonly kind: 'file' | 'folder' | 'link' | 'other';
  readonly size: number;
  readonly modified: Date;
  /** Its permissions. */
  readonly mode: number;
}

/** A tree of folders and files, on this machine or on an SFTP server. Paths are whole, and their separator is a slash. */
export interface Disk {
  /** Follows links. Nothing if there is no such entry. */
  stat(path: string): Promise<DiskEntry | undefined>;
  realPath(path: string): Promise<string>;
  /** Does not follow links. */
  entries(folder: string): Promise<[name: string, entry: DiskEntry][]>;
  makeFolder(path: string): Promise<void>;
  read(path: string, start?: number): Promise<Readable>;
  /** Fails if the file is there. It asks for `content` only when it has made the file. */
  create(path: string, content: AsyncIterable<Buffer> | Iterable<Buffer>, mode?: number): Promise<void>;
  /** Like `create`, from files of this disk, one after the other. */
  join(path: string, sources: readonly [string, string], mode: number): Promise<void>;
  /** How many bytes one request writes. */
  maxWriteBytes(): Promise<number>;
  /** In one request, so that a client that dies has added all of the bytes or none. */
  append(path: string, bytes: Buffer): Promise<void>;
  truncate(path: string, size: number): Promise<void>;
  /** False, with nothing done, if `to` is there. */
  renameToNew(from: string, to: string): Promise<boolean>;
  /** Where a rename replaces nothing, the old file is at `aside` until the new one has its name. */
  renameOver(from: string, to: string, aside: string): Promise<void>;
  remove(path: string): Promise<void>;
}
