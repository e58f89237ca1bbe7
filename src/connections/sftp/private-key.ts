import { createPrivateKey, type KeyObject } from 'node:crypto';
import ssh2 from 'ssh2';

const FROM_PUTTY =
  'Convert it with "puttygen key.ppk -O private-openssh -o key", or in PuTTYgen with Conversions > Export OpenSSH key, and store the result';

/** A private key in a form that ssh2 reads with the same passphrase, or an error that says what is wrong with it. */
export function usableKey(stored: string, passphrase: string | undefined): string | Error {
  // A key that was pasted may have \n for its line breaks, or blanks after its lines.
  const tidied = `${stored
    .replaceAll('\\n', '\n')
    .replace(/(?<=[\w+/=-])[ \t]+$/gm, '')
    .trim()}\n`;
  const key = /^-----BEGIN (ENCRYPTED )?PRIVATE KEY-----/m.test(tidied) ? fromPkcs8(tidied, passphrase) : tidied;
  if (key instanceof Error) return key;
  const parsed = ssh2.utils.parseKey(key, passphrase);
  if (!(parsed instanceof Error)) return parsed.isPrivateKey() ? key : new Error('It is a public key');
  // Of PuTTY's keys, ssh2 reads only RSA and DSA in version 2.
  const isUnreadPutty = key.startsWith('PuTTY-User-Key-File-') && !/^PuTTY-User-Key-File-2: ssh-(rsa|dss)/.test(key);
  return isUnreadPutty ? new Error(`It is in PuTTY's own format. ${FROM_PUTTY}`) : parsed;
}

/** PKCS#8 is what OpenSSL and Java write. */
function fromPkcs8(pem: string, passphrase = ''): string | Error {
  let key: KeyObject;
  try {
    key = createPrivateKey({ key: pem, passphrase });
  } catch {
    return new Error(
      pem.includes('ENCRYPTED') ? 'It is encrypted, and its "passphrase" is missing or wrong' : 'It is damaged',
    );
  }
  const kind = key.asymmetricKeyType;
  if (kind === 'ed25519') return openSshEd25519(key);
  if (kind !== 'rsa' && kind !== 'ec')
    return new Error(`It is a PKCS#8 key of the kind ${kind}. Use RSA, ECDSA or Ed25519`);
  return String(key.export({ type: kind === 'rsa' ? 'pkcs1' : 'sec1', format: 'pem' }));
}

/** As in OpenSSH's PROTOCOL.key: Ed25519 has no older PEM form. */
function openSshEd25519(key: KeyObject): string {
  const { x = '', d = '' } = key.export({ format: 'jwk' });
  const [point, seed] = [Buffer.from(x, 'base64url'), Buffer.from(d, 'base64url')];
  const publicKey = fields('ssh-ed25519', point);
  // Two equal check numbers come first, and a comment last.
  const secret = Buffer.concat([uint32(0), uint32(0), publicKey, fields(Buffer.concat([seed, point]), '')]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, (8 - (secret.length % 8)) % 8));
  const keys = [uint32(1), fields(publicKey, Buffer.concat([secret, padding]))];
  const body = Buffer.concat([Buffer.from('openssh-key-v1\0'), fields('none', 'none', ''), ...keys]);
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body.toString('base64')}\n-----END OPENSSH PRIVATE KEY-----\n`;
}

/** Each after its length. */
function fields(...values: readonly (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(value.length), Buffer.from(value)]));
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
