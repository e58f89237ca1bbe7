import { createHash } from 'node:crypto';
import type { FileStoreSpec } from '#model/connection.ts';
import type { SecretRef } from '#model/manifest.ts';

export interface SftpSpec extends FileStoreSpec {
  readonly host: string;
  readonly port: number;
  readonly user: string | SecretRef;
  readonly password?: SecretRef;
  readonly privateKey?: SecretRef;
  readonly passphrase?: SecretRef;
  /** The keys that the server may show, each as `SHA256:…`, or `MD5:…` in hex. Absent if none was written. */
  readonly hostKeys?: readonly string[];
  /** The kinds of those keys, such as `ssh-rsa`, where they are known. */
  readonly hostKeyTypes?: readonly string[];
  /** Allows SHA-1 key exchange, CBC ciphers, MD5 and DSA host keys. */
  readonly legacyAlgorithms?: boolean;
  readonly root: string;
  /** The login of a running stub, which is no secret and is never in a manifest. */
  readonly stubPassword?: string;
}

/** An SSH public key's fingerprint, as OpenSSH prints it. */
export function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}
