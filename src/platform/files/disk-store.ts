import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { FaultError } from '#model/fault.ts';
import type { IfExists } from '#model/files.ts';
import type { Appending, FileEntry, FileStore, Witness } from '../storage.ts';
import type { Disk, DiskEntry } from './disk.ts';
import { appendOnDisk } from './disk-append.ts';
import {
  alreadyThere,
  badPath,
  filePath,
  folderPath,
  isFault,
  isPartName,
  notFound,
  partName,
  uploadPathOf,
} from './paths.ts';
import { bufferedUpTo, consuming } from './streams.ts';

/** Runs the work for each key one at a time, in order of arrival. */
class KeyedMutex {
  private readonly latest = new Map<string, Promise<void>>();

  run(key: string, work: () => Promise<void>): Promise<void> {
    const result = this.latest.get(key)?.then(work, work) ?? work();
    this.latest.set(key, result);
    return result.finally(() => this.latest.get(key) === result && this.latest.delete(key));
  }
}

export interface ResolvedPath {
  /** From the root. */
  readonly path: string;
  readonly whole: string;
  readonly entry: DiskEntry | undefined;
  /** The absolute path of the entry if it exists, else of its nearest existing ancestor. */
  readonly nearest: string;
}

/** The files under one folder of a disk. The folder must exist. */
export class DiskStore implements FileStore {
  /** Appends within this process queue here, so that they do not poll the file's lock. */
  private readonly appends = new KeyedMutex();

  constructor(
    private readonly disk: Disk,
    private readonly root: string,
  ) {}

  async stat(path: string): Promise<FileEntry | undefined> {
    const place = await this.locate(filePath(path));
    return place.entry?.kind === 'file' ? fileEntry(place.path, place.entry) : undefined;
  }

  async read(path: string, start = 0): Promise<Readable> {
    return this.disk.read((await this.existing(path)).whole, start);
  }

  write(path: string, content: Readable, ifExists: IfExists, appending: Appending = {}): Promise<void> {
    return consuming(content, async () => {
      const target = await this.target(path, ifExists);
      const bytes = ifExists === 'append' ? await bufferedUpTo(await this.disk.maxWriteBytes(), content) : content;
      if (Buffer.isBuffer(bytes)) return this.append(bytes, target, appending);
      return this.publish(target, ifExists, (part, mode) => this.disk.create(part, bytes, mode), appending);
    });
  }

  async *list(dir: string, { deep = false } = {}): AsyncIterable<FileEntry> {
    const folder = await this.locate(folderPath(dir));
    if (folder.entry?.kind !== 'folder') return;
    for (const [name, listed] of await this.disk.entries(folder.whole)) {
      if (isPartName(name) || /\p{Cc}|\/|(^|\\)\.\.?($|\\)/u.test(name)) continue;
      const path = posix.join(folder.path, name);
      const entry = listed.kind === 'link' ? await this.linked(path) : listed;
      if (entry?.kind === 'file') yield fileEntry(path, entry);
      else if (deep && listed.kind === 'folder') yield* this.list(path, { deep });
    }
  }

  async hasFolder(dir: string): Promise<boolean> {
    return (await this.locate(folderPath(dir))).entry?.kind === 'folder';
  }

  async move(from: string, to: string, ifExists: IfExists, appending: Appending = {}): Promise<void> {
    const source = await this.existing(from);
    const target = await this.target(to, ifExists);
    if (target.entry && (await this.disk.realPath(source.whole)) === (await this.disk.realPath(target.whole))) {
      throw badPath(to, 'is where the file is already');
    }
    await this.put(source.whole, target, ifExists, appending);
  }

  async delete(path: string): Promise<void> {
    await this.disk.remove((await this.existing(path)).whole);
  }

  async check(): Promise<void> {
    await this.locate('');
  }

  /** Has `create` make the file under a hidden name, with the mode of one that it replaces, and puts it in place. */
  protected async publish(
    target: ResolvedPath,
    ifExists: IfExists,
    create: (part: string, mode: number | undefined) => Promise<void>,
    appending: Appending = {},
  ): Promise<void> {
    const isHidden = ifExists === 'fail' && isPartName(posix.basename(target.path));
    if (isHidden) await this.makeFolders(posix.dirname(target.whole), target.nearest);
    const folder = target.entry ? posix.dirname(target.whole) : target.nearest;
    const part = isHidden ? uploadPathOf(target.whole) : posix.join(folder, partName());
    await appending.witness?.staging?.(posix.relative(this.root, part));
    try {
      await create(part, ifExists === 'replace' ? target.entry?.mode : undefined);
      await this.put(part, target, ifExists, appending);
    } catch (error) {
      await this.disk.remove(part).catch(() => {});
      throw error;
    }
  }

  protected async existing(path: string): Promise<ResolvedPath> {
    const place = await this.locate(filePath(path));
    if (place.entry?.kind !== 'file') throw notFound(path);
    return place;
  }

  protected async target(path: string, ifExists: IfExists): Promise<ResolvedPath> {
    const place = await this.locate(filePath(path));
    if (place.entry && place.entry.kind !== 'file') throw badPath(path, 'is a folder. Add a name for the file');
    if (place.entry && ifExists === 'fail') throw alreadyThere(path);
    return place;
  }

  private async locate(path: string): Promise<ResolvedPath> {
    const whole = posix.join(this.root, path);
    const entry = await this.disk.stat(whole);
    if (path === '') {
      if (entry?.kind === 'folder') return { path, whole, entry, nearest: whole };
      throw new FaultError('File.Failed', `The connection's root, "${this.root}", is no folder that is there.`);
    }
    if (!entry) return { path, whole, entry, nearest: (await this.locate(folderPath(posix.dirname(path)))).nearest };
    if (!(await this.inRoot(whole))) throw badPath(path, "is a link that leaves the connection's root");
    return { path, whole, entry, nearest: whole };
  }

  private async inRoot(whole: string): Promise<boolean> {
    if (this.root === '/') return true;
    const [root, real] = await Promise.all([this.disk.realPath(this.root), this.realPath(whole)]);
    return real === undefined || `${real}/`.startsWith(posix.join(root, '/'));
  }

  /** Undefined if the file has been removed since it was checked. */
  private realPath(whole: string): Promise<string | undefined> {
    return this.disk
      .realPath(whole)
      .catch((error) => (isFault(error, 'File.NotFound') ? undefined : Promise.reject(error)));
  }

  private async linked(path: string): Promise<DiskEntry | undefined> {
    const whole = posix.join(this.root, path);
    const entry = await this.disk.stat(whole);
    return entry && (await this.inRoot(whole)) ? entry : undefined;
  }

  /** Moves the complete file at `source` to the target, or appends it. */
  private async put(source: string, target: ResolvedPath, ifExists: IfExists, appending: Appending): Promise<void> {
    if (ifExists === 'append') return this.append(source, target, appending);
    const folder = posix.dirname(target.whole);
    if (!target.entry) await this.makeFolders(folder, target.nearest);
    if (ifExists === 'replace') return this.disk.renameOver(source, target.whole, posix.join(folder, partName()));
    if (!(await this.disk.renameToNew(source, target.whole))) throw alreadyThere(target.path);
  }

  private async append(added: Buffer | string, target: ResolvedPath, appending: Appending): Promise<void> {
    const told = appending.witness;
    const witness: Witness | undefined = told && {
      appending: ({ part, ...at }) => told.appending({ ...at, part: part && posix.relative(this.root, part) }),
    };
    if (!target.entry) await this.makeFolders(posix.dirname(target.whole), target.nearest);
    await this.appends.run(target.whole, async () => {
      // Something other than a file may have appeared meanwhile. For a link, its target is locked and replaced.
      const { entry, whole } = target.entry ? target : await this.target(target.path, 'append');
      await appendOnDisk(this.disk, (entry && (await this.realPath(whole))) ?? whole, added, { ...appending, witness });
    });
  }

  private async makeFolders(folder: string, nearest: string): Promise<void> {
    if (folder === posix.join(nearest, '.')) return;
    await this.makeFolders(posix.dirname(folder), nearest);
    await this.disk.makeFolder(folder).catch(async (error: unknown) => {
      // Another run may have made it meanwhile.
      if ((await this.disk.stat(folder))?.kind !== 'folder') throw error;
    });
  }
}

function fileEntry(path: string, { size, modified }: DiskEntry): FileEntry {
  return { name: posix.basename(path), path, size, modified: modified.toISOString() };
}
