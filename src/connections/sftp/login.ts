import { createHash } from 'node:crypto';
import ssh2, {
  type Algorithms,
  type Client,
  type ConnectConfig,
  type ServerHostKeyAlgorithm,
  type SFTPWrapper,
} from 'ssh2';
import { FaultError } from '#model/fault.ts';
import { reveal, type Secrets } from '#platform/secrets.ts';
import { usableKey } from './private-key.ts';
import { fingerprintOf, type SftpSpec } from './spec.ts';

export interface SftpLogin {
  readonly client: Client;
  readonly sftp: SFTPWrapper;
}

type SshError = Error & { readonly level?: string; readonly code?: unknown };

/** The server presented a host key other than the one that the connection names. */
class HostKeyMismatch extends FaultError {}

/**
 * A server presents one of several keys, by the client's preference, and a fingerprint does not say which type it is.
 */
const KEY_KINDS: ServerHostKeyAlgorithm[][] = [
  ['ssh-ed25519'],
  ['ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp521'],
  ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa'],
];

/** Offered after all others, so a server that has better ones still uses those. */
const LEGACY = {
  kex: { append: ['diffie-hellman-group-exchange-sha1', 'diffie-hellman-group14-sha1', 'diffie-hellman-group1-sha1'] },
  cipher: { append: ['aes256-cbc', 'aes192-cbc', 'aes128-cbc', '3des-cbc'] },
  hmac: { append: ['hmac-sha2-256-96', 'hmac-sha2-512-96', 'hmac-sha1-96', 'hmac-md5', 'hmac-md5-96'] },
} as Algorithms;

/** Gives a function that logs in, or raises a fault that says which of name, port, host key, login or secret is wrong. */
export function loginTo(spec: SftpSpec, secrets: Secrets): () => Promise<SftpLogin> {
  // Decrypting a PuTTY key takes seconds.
  let cached: { readonly id: string; readonly key: ReturnType<typeof usableKey> } | undefined;
  const cachedKey: typeof usableKey = (stored, passphrase) => {
    const id = JSON.stringify([stored, passphrase]);
    if (cached?.id !== id) cached = { id, key: usableKey(stored, passphrase) };
    return cached.key;
  };
  return async () => logIn(spec, await credentialsOf(spec, secrets, cachedKey));
}

async function logIn(spec: SftpSpec, credentials: ConnectConfig): Promise<SftpLogin> {
  const isNamed = (kind: string[]): number => Number(kind.some((type) => spec.hostKeyTypes?.includes(type)));
  const allowed: ServerHostKeyAlgorithm[][] = spec.legacyAlgorithms ? [...KEY_KINDS, ['ssh-dss']] : KEY_KINDS;
  const kinds = allowed.toSorted((a, b) => isNamed(b) - isNamed(a));
  let first: HostKeyMismatch | undefined;
  for (let tried = 1; ; tried++) {
    try {
      const algorithms = { ...(spec.legacyAlgorithms && LEGACY), serverHostKey: kinds.flat() };
      return await connect(spec, { ...credentials, algorithms });
    } catch (error) {
      if (!(error instanceof HostKeyMismatch)) throw error;
      first ??= error;
      kinds.push(...kinds.splice(0, 1));
      if (!spec.hostKeys || tried === kinds.length) throw first;
    }
  }
}

async function credentialsOf(spec: SftpSpec, secrets: Secrets, convert: typeof usableKey): Promise<ConnectConfig> {
  const username = await reveal(spec.user, secrets);
  const password = spec.stubPassword ?? (spec.password && (await secrets.read(spec.password)));
  const passphrase = spec.passphrase && (await secrets.read(spec.passphrase));
  const privateKey = spec.privateKey && (await convert(await secrets.read(spec.privateKey), passphrase));
  if (privateKey instanceof Error) {
    const reason = `The secret "${spec.privateKey?.secret}" is no private key that can be used: ${privateKey.message}.`;
    throw new FaultError('Auth.Failed', reason);
  }
  return { username, password, privateKey, passphrase, tryKeyboard: password !== undefined };
}

function connect(spec: SftpSpec, config: ConnectConfig): Promise<SftpLogin> {
  const { host, port } = spec;
  return new Promise((resolve, reject) => {
    const client = new ssh2.Client();
    const fail = (fault: FaultError): void => {
      reject(fault);
      client.destroy();
    };
    client
      .on('error', (error: SshError) => fail(loginFault(error, spec)))
      .on('close', () => fail(new FaultError('Network.Failed', `${host}:${port} hung up before the login was done.`)))
      // Many servers ask for the password in this way only.
      .on('keyboard-interactive', (_name, _help, _language, prompts, answer) =>
        answer(prompts.map(() => config.password ?? '')),
      )
      .on('ready', () => {
        client.setNoDelay(true).sftp((error, sftp) => {
          if (error) fail(new FaultError('File.Failed', `${host}:${port} took the login, but offers no SFTP.`));
          else resolve({ client, sftp });
        });
      })
      .connect({
        ...config,
        host,
        port,
        readyTimeout: 20_000,
        keepaliveInterval: 10_000,
        hostVerifier: (key: Buffer): boolean => {
          const refusal = hostKeyProblem(key, spec);
          if (refusal) reject(new HostKeyMismatch('Auth.Failed', refusal));
          return !refusal;
        },
      });
  });
}

function loginFault({ level, code, message }: SshError, spec: SftpSpec): FaultError {
  const { host, port, user, privateKey, legacyAlgorithms } = spec;
  if (level === 'client-authentication') {
    const who = typeof user === 'string' ? ` of "${user}"` : '';
    const what = privateKey ? 'private key' : 'password';
    return new FaultError('Auth.Failed', `${host}:${port} refused the login${who}. Check the user and the ${what}.`);
  }
  if (message.includes('no matching')) {
    const advice = legacyAlgorithms
      ? ''
      : ' If it has only older ones, ask its owner for newer ones, or set "legacyAlgorithms: true".';
    return new FaultError(
      'Auth.Failed',
      `${host}:${port} has no SSH algorithm in common with Stepgate (${message}).${advice}`,
    );
  }
  const network = (reason: string): FaultError => new FaultError('Network.Failed', reason);
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return network(`The host name "${host}" was not found.`);
  if (code === 'ECONNREFUSED') return network(`Nothing listens on port ${port} of ${host}.`);
  if (level === 'client-timeout') {
    return network(`No SSH server answered at ${host}:${port}. Check the port, and any firewall on the way.`);
  }
  return network(`No SSH session with ${host}:${port} could be set up: ${message}.`);
}

/** Why this host key is not trusted. Undefined if it is. */
export function hostKeyProblem(key: Buffer, { host, port, hostKeys }: SftpSpec): string | undefined {
  const shown = fingerprintOf(key);
  if (!hostKeys) {
    if (/^(localhost|127(\.\d+){3}|::1)$/i.test(host)) return undefined;
    return `The host key of ${host}:${port} is not known. If its owner confirms this fingerprint, add to the connection: hostKey: ${shown}`;
  }
  const md5 = `MD5:${createHash('md5').update(key).digest('hex').match(/../g)?.join(':')}`;
  if (hostKeys.includes(shown) || hostKeys.includes(md5)) return undefined;
  return `The host key of ${host}:${port} is ${shown}, which is not the connection's hostKey. Nothing was sent to it. Ask its owner whether the key has changed.`;
}
