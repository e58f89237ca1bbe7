import { createHash } from 'node:crypto';
import { fingerprintOf } from '#model/fingerprint.ts';
import type { SftpSpec } from './spec.ts';

/** Why the server that shows this key is not to be trusted; nothing if it is. */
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
