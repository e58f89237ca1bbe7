import { once } from 'node:events';
import fs from 'node:fs';
import net, { type AddressInfo, type Socket } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { openSqlite } from '#platform/local/sqlite.ts';
import { EmbeddedServer } from './server.ts';

const FORMATS = [
  'CREATE TABLE access (token TEXT NOT NULL, port INTEGER); INSERT INTO access VALUES (lower(hex(randomblob(16))), NULL)',
];

/** How to reach the owner. The port is null while there is none. */
interface Access {
  readonly token: string;
  readonly port: number | null;
}

export interface EmbeddedProxy {
  readonly port: number;
  /** The user name to log in with. */
  readonly token: string;
  close(): Promise<void>;
}

/**
 * A local port that forwards to the embedded database in `folder`, whichever process currently owns it. Two PGlites on
 * one folder lose rows, so the owner holds a lock, which the operating system releases when it dies.
 */
export async function openProxy(folder: string): Promise<EmbeddedProxy> {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const access = openSqlite(path.join(folder, 'access.db'), FORMATS);
  const read = (): Access => access.prepare('SELECT token, port FROM access').get() as Access;
  const lock = new Database(path.join(folder, 'owner.lock'));
  const { token } = read();
  const sockets = new Set<Socket>();
  let server: EmbeddedServer | undefined;
  let closing: Promise<void> | undefined;

  function tryToOwn(): EmbeddedServer | undefined {
    try {
      lock.exec('PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE');
    } catch (error) {
      if ((error as { code?: string }).code === 'SQLITE_BUSY') return undefined;
      throw error;
    }
    access.prepare('UPDATE access SET port = ?').run(port);
    return new EmbeddedServer(path.join(folder, 'postgres'), token);
  }

  async function forward(socket: Socket): Promise<void> {
    while (!socket.destroyed) {
      server ??= closing ? undefined : tryToOwn();
      if (server) return server.accept(socket);
      const owner = await connectToOwner(read().port, port);
      if (owner) {
        sockets.add(owner.on('close', () => sockets.delete(owner)));
        socket.on('close', () => owner.destroy());
        return void socket.pipe(owner.on('error', () => socket.destroy())).pipe(socket);
      }
      await sleep(25);
    }
  }

  const listener = net.createServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    forward(socket).catch(() => socket.destroy());
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const { port } = listener.address() as AddressInfo;

  async function close(): Promise<void> {
    listener.close();
    if (server) access.exec('UPDATE access SET port = NULL');
    await server?.close();
    for (const socket of sockets) socket.destroySoon();
    if (lock.inTransaction) lock.exec('ROLLBACK');
    lock.close();
    access.close();
  }
  return { port, token, close: () => (closing ??= close()) };
}

/** Undefined while the owner has its lock but is not yet listening. */
async function connectToOwner(port: number | null, own: number): Promise<Socket | undefined> {
  if (port === null || port === own) return undefined;
  const socket = net.connect({ port, host: '127.0.0.1', noDelay: true });
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}
