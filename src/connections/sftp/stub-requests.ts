import type { Stats } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import path from 'node:path';
import ssh2, { type Attributes, type FileEntry, type SFTPWrapper } from 'ssh2';

const { STATUS_CODE, flagsToString } = ssh2.utils.sftp;

const STATUSES: Readonly<Record<string, number>> = {
  ENOENT: STATUS_CODE.NO_SUCH_FILE,
  ENOTDIR: STATUS_CODE.NO_SUCH_FILE,
  EACCES: STATUS_CODE.PERMISSION_DENIED,
  EPERM: STATUS_CODE.PERMISSION_DENIED,
};

/** So many names fit into the smallest packet that a client must take. */
const NAMES_PER_REPLY = 50;

/** Answers one client's SFTP requests from `folder`, which it sees as `/`. */
export function answerRequests(sftp: SFTPWrapper, folder: string): void {
  const files = new Map<string, FileHandle>();
  const listings = new Map<string, FileEntry[]>();
  let handles = 0;
  let queue = Promise.resolve();

  /** Requests are answered in order. `work` gives a function that sends the answer, or nothing for a plain OK. */
  function answer(id: number, work: () => Promise<unknown>): void {
    queue = queue
      .then(work)
      .then(
        (reply) => (typeof reply === 'function' ? reply() : sftp.status(id, STATUS_CODE.OK)),
        ({ code = 'Failure' }: NodeJS.ErrnoException) => sftp.status(id, STATUSES[code] ?? STATUS_CODE.FAILURE, code),
      )
      // The client has gone, and takes no answer.
      .catch(() => {});
  }

  function hold<Held>(id: number, held: Map<string, Held>, value: Held): () => void {
    const handle = String(++handles);
    held.set(handle, value);
    return () => sftp.handle(id, Buffer.from(handle));
  }

  function fileOf(handle: Buffer): FileHandle {
    const file = files.get(String(handle));
    if (!file) throw refusal('EBADF');
    return file;
  }

  const local = (remote: string): Promise<string> => inFolder(folder, remote);
  const attributes = (id: number, stats: Stats) => (): void => sftp.attrs(id, attributesOf(stats));
  const end = (id: number) => (): void => sftp.status(id, STATUS_CODE.EOF);

  sftp
    .on('OPEN', (id, file, flags, { mode }) =>
      answer(id, async () => hold(id, files, await fs.open(await local(file), flagsToString(flags) ?? 'r', mode))),
    )
    .on('READ', (id, handle, offset, length) =>
      answer(id, async () => {
        const { buffer, bytesRead } = await fileOf(handle).read(Buffer.alloc(Math.min(length, 65_536)), {
          position: offset,
        });
        return bytesRead === 0 ? end(id) : () => sftp.data(id, buffer.subarray(0, bytesRead));
      }),
    )
    .on('WRITE', (id, handle, offset, data) =>
      answer(id, async () => {
        if ((await fileOf(handle).write(data, 0, data.length, offset)).bytesWritten < data.length)
          throw refusal('ENOSPC');
      }),
    )
    .on('CLOSE', (id, handle) =>
      answer(id, async () => {
        if (!listings.delete(String(handle))) await fileOf(handle).close();
        files.delete(String(handle));
      }),
    )
    .on('OPENDIR', (id, dir) => answer(id, async () => hold(id, listings, await entriesOf(await local(dir)))))
    .on('READDIR', (id, handle) =>
      answer(id, async () => {
        const names = listings.get(String(handle))?.splice(-NAMES_PER_REPLY) ?? [];
        return names.length === 0 ? end(id) : () => sftp.name(id, names);
      }),
    )
    .on('FSTAT', (id, handle) => answer(id, async () => attributes(id, await fileOf(handle).stat())))
    .on('STAT', (id, file) => answer(id, async () => attributes(id, await fs.stat(await local(file)))))
    .on('SETSTAT', (id, file, { size }) =>
      answer(id, async () => (size === undefined ? undefined : fs.truncate(await local(file), size))),
    )
    .on('FSETSTAT', (id, handle, { mode }) =>
      answer(id, async () => (mode === undefined ? undefined : fileOf(handle).chmod(mode & 0o777))),
    )
    .on('REALPATH', (id, file) =>
      answer(id, async () => {
        const inside = path.relative(await fs.realpath(folder), await fs.realpath(await local(file)));
        const filename = path.posix.resolve('/', ...inside.split(path.sep));
        return () => sftp.name(id, [{ filename, longname: '' } as FileEntry]);
      }),
    )
    .on('MKDIR', (id, dir) => answer(id, async () => fs.mkdir(await local(dir))))
    .on('REMOVE', (id, file) => answer(id, async () => fs.unlink(await local(file))))
    .on('RENAME', (id, from, to) =>
      answer(id, async () => {
        // The protocol's rename never replaces a file.
        await fs.link(await local(from), await local(to));
        await fs.unlink(await local(from));
      }),
    )
    .on('error', () => sftp.end())
    .on('close', () => void queue.then(() => Promise.allSettled([...files.values()].map((file) => file.close()))));
}

/** The local file for a client's path. Anything that a link leads to outside the folder appears not to exist. */
async function inFolder(folder: string, remote: string): Promise<string> {
  const file = path.join(folder, path.posix.resolve('/', remote));
  const real = await fs.realpath(file).catch(() => fs.realpath(path.dirname(file)));
  if (!path.join(real, path.sep).startsWith(path.join(await fs.realpath(folder), path.sep))) throw refusal('ENOENT');
  return file;
}

async function entriesOf(dir: string): Promise<FileEntry[]> {
  const entries: FileEntry[] = [];
  for (const filename of await fs.readdir(dir)) {
    const stats = await fs.lstat(path.join(dir, filename)).catch(() => undefined);
    if (stats) entries.push({ filename, longname: filename, attrs: attributesOf(stats) });
  }
  return entries;
}

function attributesOf({ mode, uid, gid, size, atimeMs, mtimeMs }: Stats): Attributes {
  return { mode, uid, gid, size, atime: Math.floor(atimeMs / 1000), mtime: Math.floor(mtimeMs / 1000) };
}

function refusal(code: string): Error {
  return Object.assign(new Error(code), { code });
}
