import { z } from 'zod';
import { fingerprintOf } from './spec.ts';

export interface HostKey {
  readonly fingerprint: string;
  /** Known only where the whole key is written. */
  readonly type?: string;
}

const SHA256 = /\bSHA256:[A-Za-z0-9+/]{43}(?![A-Za-z0-9+/])/;
const MD5 = /\b(?:[0-9a-f]{2}:){15}[0-9a-f]{2}\b/i;
const PUBLIC_KEY = /(?:^|\s)(AAAA[A-Za-z0-9+/]{60,}=*)(?:\s|$)/;

/** A line as ssh-keyscan, ssh-keygen -l, known_hosts or a `.pub` file has it. */
function readLine(line: string): HostKey | undefined {
  // These mark a key as revoked, or as an authority's.
  if (/^\s*@/.test(line)) return undefined;
  const encoded = PUBLIC_KEY.exec(line)?.[1];
  if (encoded) {
    const key = Buffer.from(encoded, 'base64');
    return { fingerprint: fingerprintOf(key), type: key.toString('latin1', 4, 4 + key.readUInt32BE(0)) };
  }
  const md5 = MD5.exec(line)?.[0];
  const fingerprint = SHA256.exec(line)?.[0] ?? (md5 && `MD5:${md5.toLowerCase()}`);
  return fingerprint ? { fingerprint } : undefined;
}

/** One key or several, for a server that has several or is about to change its own. */
export const hostKeys = z.union([z.string(), z.array(z.string())]).transform((written, context): HostKey[] => {
  const lines = [written].flat().flatMap((text) => text.split('\n'));
  const keys = lines.filter((line) => !/^\s*(#|$)/.test(line)).map(readLine);
  if (keys.length > 0 && keys.every((key) => key !== undefined)) return keys;
  const message = "Write the server's fingerprint (SHA256:…) or its public key (ssh-ed25519 AAAA…).";
  context.issues.push({ code: 'custom', message, input: written });
  return z.NEVER;
});
