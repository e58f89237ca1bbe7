import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { FaultError } from '#model/fault.ts';
import type { IfExists } from '#model/files.ts';
import type { Disk, DiskEntry } from '../files/disk.ts';
import { DiskStore } from '../files/disk-store.ts';
import { notFound } from '../files/paths.ts';
import { consuming } from '../files/streams.ts';

/** Node hands this much to the system in one call. */
const WRITE_BYTES = 512 * 1024;

const slashed = (native: string): string => native.replaceAll(path.sep, '/');

/** The files under a local folder. The folder is created, and `prepare` is awaited, before first use. */
export class FolderStore extends DiskStore {
  constructor(folder: string, prepare?: () => Promise<void>) {
    super(localDisk(slashed(folder), prepare), slashed(folder));
  }

  async onDisk(file: string): Promise<string> {
    return (await this.existing(file)).whole;
  }

  async adopt(file: string, made: string, ifExists: IfExists): Promise<void> {
    return this.publish(await this.target(file, ifExists), ifExists, async (part, mode) => {
      if (mode !== undefined) await fs.chmod(made, mode);
      // A rename fails across file systems, so fall back to a copy.
      await fs.rename(made, part).catch(() => fs.copyFile(made, part).catch(refuse));
    });
  }
}

function localDisk(root: string, prepare?: () => Promise<void>): Disk {
  return {
    async stat(file) {
      await prepare?.();
      if (file === root) await fs.mkdir(root, { recursive: true }).catch(refuse);
      return fs.stat(file).then(entryOf, absent);
    },
    realPath: (file) => fs.realpath(file).then(slashed, refuse),
    async entries(folder) {
      const entries: [string, DiskEntry][] = [];
      for (const name of await fs.readdir(folder).catch(refuse)) {
        const entry = await fs.lstat(path.join(folder, name)).then(entryOf, absent);
        if (entry) entries.push([name, entry]);
      }
      return entries;
    },
    makeFolder: (folder) => fs.mkdir(folder).then(() => sync(path.dirname(folder)), refuse),
    read: async (file, start) =>
      (await fs.open(file).catch(refuse)).createReadStream({ start, highWaterMark: 256 * 1024 }),
    create: (file, content, mode) => fs.writeFile(file, content, { flag: 'wx', mode }).catch(refuse),
    async join(file, [first, second]) {
      // Where the file system can, the copy shares the first file's blocks. It has that file's mode.
      await fs.copyFile(first, file, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE).catch(refuse);
      const added = (await fs.open(second).catch(refuse)).createReadStream({ highWaterMark: WRITE_BYTES });
      await consuming(added, () => fs.writeFile(file, added, { flag: 'a' }).catch(refuse));
    },
    maxWriteBytes: async () => WRITE_BYTES,
    append: (file, bytes) => fs.appendFile(file, bytes).then(() => sync(file, path.dirname(file)), refuse),
    truncate: (file, size) => fs.truncate(file, size).then(() => sync(file), refuse),
    async renameToNew(from, to) {
      await sync(from);
      // A link, unlike a rename, never replaces a file.
      const failure = await fs.link(from, to).catch((error: NodeJS.ErrnoException) => error);
      if (failure?.code === 'EEXIST') return false;
      // FAT and some shared folders have no links.
      await (failure ? fs.rename(from, to) : fs.unlink(from)).catch(refuse);
      await sync(path.dirname(to), path.dirname(from));
      return true;
    },
    async renameOver(from, to) {
      await sync(from);
      await fs.rename(from, to).catch(refuse);
      await sync(path.dirname(to), path.dirname(from));
    },
    remove: (file) => fs.unlink(file).then(() => sync(path.dirname(file)), refuse),
  };
}

/** Harmless errors of `fsync`: some systems refuse it for a folder or a read-only file, and the file may be gone. */
const CANNOT_SYNC = ['EINVAL', 'ENOTSUP', 'EPERM', 'EACCES', 'EISDIR', 'ENOENT'];

/** Waits until files and folders are on the disk, so that no power cut leaves a watermark ahead of its file. */
async function sync(...files: readonly string[]): Promise<void> {
  for (const file of new Set(files)) {
    await fs
      .open(file)
      .then((handle) => handle.sync().finally(() => handle.close()))
      .catch((error: NodeJS.ErrnoException) => CANNOT_SYNC.includes(error.code ?? '') || refuse(error));
  }
}

function entryOf(stats: Stats): DiskEntry {
  const kind = stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : stats.isFile() ? 'file' : 'other';
  return { kind, size: stats.size, modified: stats.mtime, mode: stats.mode & 0o777 };
}

function absent(error: NodeJS.ErrnoException): undefined {
  return ['ENOENT', 'ENOTDIR', 'ELOOP'].includes(error.code ?? '') ? undefined : refuse(error);
}

/** Converts a file system error to a fault. Any other error, such as that of the content being written, stays as it is. */
function refuse(error: NodeJS.ErrnoException): never {
  if (!error.syscall) throw error;
  if (error.code === 'ENOENT' && error.path) throw notFound(path.basename(error.path));
  throw new FaultError('File.Failed', `The file system refused: ${error.message}.`);
}
