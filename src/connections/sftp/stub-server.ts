import { generateKeyPairSync, randomUUID, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import net, { type AddressInfo, type Socket } from 'node:net';
import ssh2 from 'ssh2';
import { fingerprintOf } from './spec.ts';
import { answerRequests } from './stub-requests.ts';

export interface FolderServer {
  readonly port: number;
  /** It lets any user in with this. */
  readonly password: string;
  readonly fingerprint: string;
  readonly connections: () => number;
  /** Hangs up on every client, and goes on listening. */
  readonly hangUp: () => void;
  readonly close: () => Promise<void>;
}

/** Serves a folder over SFTP on a free loopback port, with a host key and a password that live as long as it does. */
export async function serveFolder(folder: string): Promise<FolderServer> {
  const hostKey = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
  const parsed = ssh2.utils.parseKey(hostKey);
  if (parsed instanceof Error) throw parsed;
  const password = randomUUID();
  const isPassword = (given: Buffer): boolean =>
    given.length === password.length && timingSafeEqual(given, Buffer.from(password));

  const ssh = new ssh2.Server({ hostKeys: [hostKey] }, (client) => {
    client
      .on('error', () => client.end())
      .on('authentication', (attempt) => {
        if (attempt.method === 'password' && isPassword(Buffer.from(attempt.password))) attempt.accept();
        else attempt.reject(['password']);
      })
      .on('session', (accept) => accept().on('sftp', (acceptSftp) => answerRequests(acceptSftp(), folder)));
  });

  const sockets = new Set<Socket>();
  const listener = net.createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    ssh.injectSocket(socket);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const hangUp = (): void => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: (listener.address() as AddressInfo).port,
    password,
    fingerprint: fingerprintOf(parsed.getPublicSSH()),
    connections: () => sockets.size,
    hangUp,
    async close() {
      hangUp();
      await new Promise((resolve) => listener.close(resolve));
    },
  };
}
