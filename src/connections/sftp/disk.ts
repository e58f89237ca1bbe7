import { posix } from 'node:path';
import { Readable } from 'node:stream';
import type { FileEntryWithStats, SFTPWrapper, Stats } from 'ssh2';
import { FaultError } from '#model/fault.ts';
import type { Disk, DiskEntry } from '#platform/files/disk.ts';
import { ifRefused, isFault, isPartName, notFound } from '#platform/files/paths.ts';
import { consuming } from '#platform/files/streams.ts';
import { type Done, supported } from './channel.ts';
import type { SftpLease, SftpSession } from './session.ts';
import { copyOnServer, download, upload } from './transfer.ts';

const NO_SUCH_FILE = 2;

export function sftpDisk(session: SftpSession): Disk {
  async function using<Result>(
    verb: string,
    path: string,
    work: (lease: SftpLease) => Promise<Result>,
  ): Promise<Result> {
    const lease = await session.lease();
    try {
      return await work(lease);
    } catch (error) {
      throw faultOf(error, verb, path);
    } finally {
      lease.release();
    }
  }

  const send = <Result = void>(
    verb: string,
    path: string,
    request: (sftp: SFTPWrapper, done: Done<Result>) => void,
  ): Promise<Result> => using(verb, path, (lease) => lease.send(request));

  const rename = (from: string, to: string): Promise<void> =>
    send('move a file to', to, (sftp, done) => sftp.rename(from, to, done)).catch((error) =>
      unlessMoved(error, from, to),
    );

  /**
   * The connection may have broken after the server moved the file, and a retry would then find that the target exists.
   */
  async function unlessMoved(error: unknown, from: string, to: string): Promise<void> {
    if (!isFault(error, 'Network.Failed') || (await disk.stat(from)) || !(await disk.stat(to))) throw error;
  }

  const writing = (
    path: string,
    { flags, mode }: { flags: 'wx' | 'a'; mode?: number },
    write: (lease: SftpLease, handle: Buffer) => Promise<unknown>,
  ): Promise<void> =>
    using('write', path, async (lease) => {
      const handle = await lease.send<Buffer>((sftp, done) => sftp.open(path, flags, mode ? { mode } : {}, done));
      // The server's umask may have taken some of the mode. Not every server lets it be set.
      if (mode) await lease.send((sftp, done) => sftp.fchmod(handle, mode, done)).catch(() => {});
      const close = (): Promise<void> => lease.send((sftp, done) => sftp.close(handle, done));
      // Some servers store the file, and so can fail, only when it is closed.
      await write(lease, handle).then(close, async (error: unknown) => {
        await close().catch(() => {});
        throw error;
      });
    });

  /** Copies through this machine, by downloading and uploading. */
  async function relay(lease: SftpLease, source: string, handle: Buffer, start: number): Promise<number> {
    const content = await disk.read(source);
    return consuming(content, () => upload(lease, handle, content, start));
  }

  const disk: Disk = {
    async stat(path) {
      let connected = false;
      const stat = (): Promise<Stats> =>
        send<Stats>('look at', path, (sftp, done) => {
          connected = true;
          sftp.stat(path, done);
        });
      try {
        // Every action begins here, so this is where a dropped connection is detected.
        return entryOf(
          await stat().catch((error) =>
            connected && isFault(error, 'Network.Failed') ? stat() : Promise.reject(error),
          ),
        );
      } catch (error) {
        if (isFault(error, 'File.NotFound')) return undefined;
        throw error;
      }
    },
    realPath: (path) => send<string>('look at', path, (sftp, done) => sftp.realpath(path, done)),
    async entries(folder) {
      const listed = await send<FileEntryWithStats[]>('list', folder, (sftp, done) => sftp.readdir(folder, done));
      return listed.map(({ filename, attrs }) => [filename, entryOf(attrs)]);
    },
    makeFolder: (path) => send('make the folder', path, (sftp, done) => sftp.mkdir(path, done)),
    async read(path, start = 0) {
      const lease = await session.lease();
      const fail = (error: unknown): never => {
        throw faultOf(error, 'read', path);
      };
      const handle = await lease
        .send<Buffer>((sftp, done) => sftp.open(path, 'r', done))
        .catch((error: unknown) => {
          lease.release();
          return fail(error);
        });
      async function* blocks(): AsyncIterable<Buffer> {
        try {
          const { size } = await lease.send<Stats>((sftp, done) => sftp.fstat(handle, done));
          yield* download(lease, handle, start, size);
        } catch (error) {
          fail(error);
        }
      }
      return Readable.from(blocks(), { objectMode: false }).once('close', () => {
        lease.send((sftp, done) => sftp.close(handle, done)).then(lease.release, lease.release);
      });
    },
    create: (path, content, mode) =>
      writing(path, { flags: 'wx', mode }, (lease, handle) => upload(lease, handle, content, 0)),
    join: (path, sources, mode) =>
      writing(path, { flags: 'wx', mode }, async (lease, handle) => {
        let end = 0;
        for (const source of sources) {
          end = (await copyOnServer(lease, source, handle, end)) ?? (await relay(lease, source, handle, end));
        }
      }),
    // ssh2 cuts a longer write into several requests. It learns the length from the server, and has no getter for it.
    maxWriteBytes: () => send<number>('write', '', (sftp, done) => done(null, Reflect.get(sftp, '_maxWriteLen'))),
    append: (path, bytes) =>
      writing(path, { flags: 'a' }, async (lease, handle) => {
        // Some servers use the write position even in append mode.
        const { size } = await lease.send<Stats>((sftp, done) => sftp.fstat(handle, done));
        await upload(lease, handle, [bytes], size);
      }),
    truncate: (path, size) => send('write', path, (sftp, done) => sftp.setstat(path, { size } as Stats, done)),
    async renameToNew(from, to) {
      try {
        await rename(from, to);
        return true;
      } catch (error) {
        // The protocol has no status for "already exists".
        if (isFault(error, 'File.Failed') && (await disk.stat(to))) return false;
        throw error;
      }
    },
    async renameOver(from, to, aside) {
      const atomic = await using('move a file to', to, (lease) =>
        supported(lease.send((sftp, done) => sftp.ext_openssh_rename(from, to, done))),
      );
      if (atomic || (await disk.renameToNew(from, to))) return;
      await rename(to, aside);
      await rename(from, to).catch(async (error: unknown) => {
        await rename(aside, to);
        throw error;
      });
      await disk.remove(aside).catch(ifRefused());
    },
    remove: (path) => send('delete', path, (sftp, done) => sftp.unlink(path, done)),
  };
  return disk;
}

function entryOf(stats: Stats): DiskEntry {
  const kind = stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : stats.isFile() ? 'file' : 'other';
  return { kind, size: stats.size, modified: new Date((stats.mtime ?? 0) * 1000), mode: stats.mode & 0o777 };
}

/** A status from the server as a fault. Any other error, such as that of the content being written, stays as it is. */
function faultOf(error: unknown, verb: string, path: string): unknown {
  if (!(error instanceof Error && 'code' in error && typeof error.code === 'number')) return error;
  if (error.code === NO_SUCH_FILE && verb !== 'write') return notFound(path);
  const what = isPartName(posix.basename(path)) ? `in "${posix.dirname(path)}"` : `"${path}"`;
  return new FaultError('File.Failed', `The server refused to ${verb} ${what}: ${error.message}.`);
}
