import { createDecipheriv, createHash, createHmac, createPrivateKey, type KeyObject } from 'node:crypto';
import ssh2 from 'ssh2';

const WRONG_PASSPHRASE = 'It is encrypted, and its "passphrase" is missing or wrong';
const DAMAGED = 'It is damaged';

/** A private key in a form that ssh2 reads with the same passphrase, or an error that says what is wrong with it. */
export async function usableKey(stored: string, passphrase: string | undefined): Promise<string | Error> {
  // A key that was pasted may have \n for its line breaks, or blanks after its lines.
  const tidied = `${stored
    .replace(/\\n|\r\n?/g, '\n')
    .replace(/(?<=[\w+/=-])[ \t]+$/gm, '')
    .trim()}\n`;
  const isPkcs8 = /^-----BEGIN (ENCRYPTED )?PRIVATE KEY-----/m.test(tidied);
  const convert = isPkcs8 ? fromPkcs8 : tidied.startsWith('PuTTY-User-Key-File-') ? fromPutty : undefined;
  const key = convert ? await convert(tidied, passphrase) : tidied;
  if (key instanceof Error) return key;
  const parsed = ssh2.utils.parseKey(key, passphrase);
  if (parsed instanceof Error) return parsed;
  return parsed.isPrivateKey() ? key : new Error('It is a public key');
}

/** PKCS#8 is what OpenSSL and Java write. */
function fromPkcs8(pem: string, passphrase = ''): string | Error {
  let key: KeyObject;
  try {
    key = createPrivateKey({ key: pem, passphrase });
  } catch {
    return new Error(pem.includes('ENCRYPTED') ? WRONG_PASSPHRASE : DAMAGED);
  }
  const kind = key.asymmetricKeyType;
  if (kind === 'ed25519') {
    // Ed25519 has no older PEM form.
    const { x = '', d = '' } = key.export({ format: 'jwk' });
    return toOpenSsh(encodeFields('ssh-ed25519', Buffer.from(x, 'base64url')), [Buffer.from(d, 'base64url')]);
  }
  if (kind !== 'rsa' && kind !== 'ec')
    return new Error(`It is a PKCS#8 key of the kind ${kind}. Use RSA, ECDSA or Ed25519`);
  return String(key.export({ type: kind === 'rsa' ? 'pkcs1' : 'sec1', format: 'pem' }));
}

/** Versions 2 and 3, as in appendix C of PuTTY's manual. ssh2 itself reads only RSA and DSA in version 2. */
async function fromPutty(text: string, passphrase = ''): Promise<string | Error> {
  const header = (name: string): string => new RegExp(`^${name}: ?(.*)`, 'm').exec(text)?.[1] ?? '';
  const blob = (name: string): Buffer =>
    Buffer.from(new RegExp(`^${name}-Lines: \\d+([^:]*)\\n`, 'm').exec(text)?.[1] ?? '', 'base64');
  const [isV3, encryption] = [text.startsWith('PuTTY-User-Key-File-3'), header('Encryption')];
  const isEncrypted = encryption !== 'none';
  try {
    const { key, iv, macKey } = isV3
      ? await puttyV3Keys(header, isEncrypted ? passphrase : undefined)
      : puttyV2Keys(isEncrypted ? passphrase : '');
    const [publicBlob, stored] = [blob('Public'), blob('Private')];
    const privateBlob = isEncrypted
      ? createDecipheriv('aes-256-cbc', key, iv).setAutoPadding(false).update(stored)
      : stored;
    const signed = encodeFields(
      header('PuTTY-User-Key-File-\\d'),
      encryption,
      header('Comment'),
      publicBlob,
      privateBlob,
    );
    const mac = createHmac(isV3 ? 'sha256' : 'sha1', macKey)
      .update(signed)
      .digest('hex');
    if (mac !== header('Private-MAC')) return new Error(isEncrypted ? WRONG_PASSPHRASE : DAMAGED);
    return toOpenSsh(publicBlob, decodeFields(privateBlob));
  } catch {
    return new Error(DAMAGED);
  }
}

type PuttyKeys = Readonly<Record<'key' | 'iv' | 'macKey', Uint8Array>>;

function puttyV2Keys(passphrase: string): PuttyKeys {
  const sha1 = (prefix: Buffer | string): Buffer => createHash('sha1').update(prefix).update(passphrase).digest();
  const key = Buffer.concat([sha1(uint32(0)), sha1(uint32(1))], 32);
  return { key, iv: Buffer.alloc(16), macKey: sha1('putty-private-key-file-mac-key') };
}

async function puttyV3Keys(header: (name: string) => string, passphrase: string | undefined): Promise<PuttyKeys> {
  let bytes: Uint8Array = Buffer.alloc(0);
  if (passphrase !== undefined) {
    const { argon2dAsync, argon2iAsync, argon2idAsync } = await import('@noble/hashes/argon2');
    const derive = { Argon2d: argon2dAsync, Argon2i: argon2iAsync }[header('Key-Derivation')] ?? argon2idAsync;
    const cost = (name: string): number => Number(header(`Argon2-${name}`));
    const options = { m: cost('Memory'), t: cost('Passes'), p: cost('Parallelism'), dkLen: 80 };
    bytes = await derive(passphrase, Buffer.from(header('Argon2-Salt'), 'hex'), options);
  }
  return { key: bytes.subarray(0, 32), iv: bytes.subarray(32, 48), macKey: bytes.subarray(48) };
}

/** As in OpenSSH's PROTOCOL.key. `secrets` are in PuTTY's order: RSA has four numbers, and the other kinds one. */
function toOpenSsh(publicKey: Buffer, [d = '', p = '', q = '', iqmp = '']: readonly (Buffer | string)[]): string {
  const [type = '', first = '', second = ''] = decodeFields(publicKey);
  const isRsa = String(type) === 'ssh-rsa';
  const own =
    String(type) === 'ssh-ed25519' ? Buffer.concat([Buffer.concat([Buffer.from(d)], 32), Buffer.from(first)]) : d;
  const numbers = isRsa ? [encodeFields(type, second, first, d, iqmp, p, q)] : [publicKey, encodeFields(own)];
  // Two equal check numbers come first, and a comment last.
  const secret = Buffer.concat([uint32(0), uint32(0), ...numbers, encodeFields('')]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, (8 - (secret.length % 8)) % 8));
  const keys = [uint32(1), encodeFields(publicKey, Buffer.concat([secret, padding]))];
  const body = Buffer.concat([Buffer.from('openssh-key-v1\0'), encodeFields('none', 'none', ''), ...keys]);
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body.toString('base64')}\n-----END OPENSSH PRIVATE KEY-----\n`;
}

/** SSH's encoding: each value after its length. */
function encodeFields(...values: readonly (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(Buffer.byteLength(value)), Buffer.from(value)]));
}

function decodeFields(bytes: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  for (let at = 0; at + 4 <= bytes.length; at += 4 + bytes.readUInt32BE(at)) {
    fields.push(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at)));
  }
  return fields;
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
