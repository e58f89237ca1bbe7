import { generateKeyPairSync } from 'node:crypto';
import { strFromU8, unzipSync } from 'fflate';
import type { ConnectionAttributes } from 'oracledb';
import type { DatabaseAddress } from '#model/database.ts';
import { FaultError } from '#model/fault.ts';
import { getNamed } from '#model/names.ts';
import { CONNECT_MS, type DatabaseLogin } from '../../driver.ts';

/** The driver's settings for a login. A wallet stays in memory. */
export function attributesOf({
  address,
  user,
  password,
  ca,
  wallet,
  walletPassword,
}: DatabaseLogin): ConnectionAttributes {
  const { host, tls, descriptor } = address;
  const files = wallet === undefined ? undefined : openWallet(wallet);
  return {
    ...{ user, password, walletPassword },
    connectString: files && descriptor === host ? lookUp(host, files.names) : (descriptor ?? direct(address)),
    walletContent: files?.pem ?? (ca && walletOf(ca)),
    sslServerDNMatch: tls !== 'unverified',
    connectTimeout: CONNECT_MS / 1000,
  };
}

function direct({ host, port, database = '', tls, isSid }: DatabaseAddress): string {
  const protocol = tls === 'off' ? 'tcp' : 'tcps';
  return isSid
    ? `(DESCRIPTION=(ADDRESS=(PROTOCOL=${protocol})(HOST=${host})(PORT=${port}))(CONNECT_DATA=(SID=${database})))`
    : `${protocol}://${host.includes(':') ? `[${host}]` : host}:${port}/${database}`;
}

/**
 * The driver reads certificate authorities only from a wallet, which must also hold a key. A key of a type that no
 * authority uses matches none of the certificates, so no client certificate is sent.
 */
function walletOf(ca: string): string {
  return `${ca}\n${generateKeyPairSync('ed448').privateKey.export({ type: 'pkcs8', format: 'pem' })}`;
}

function openWallet(base64: string): { pem: string; names: string } {
  let files: Record<string, Uint8Array>;
  try {
    files = unzipSync(Buffer.from(base64, 'base64'), {
      filter: ({ name }) => /(^|\/)(ewallet\.pem|tnsnames\.ora)$/i.test(name),
    });
  } catch {
    throw new FaultError('Auth.Failed', "The wallet's secret is not a zip file in Base64.");
  }
  const text = (ending: string): string | undefined =>
    Object.entries(files).flatMap(([name, bytes]) =>
      name.toLowerCase().endsWith(ending) ? [strFromU8(bytes)] : [],
    )[0];
  const pem = text('.pem');
  if (pem) return { pem, names: text('.ora') ?? '' };
  throw new FaultError('Auth.Failed', 'The wallet has no ewallet.pem. Download it again: older ones lack that file.');
}

/** An entry of tnsnames.ora begins at the start of a line, and goes on until the next does. */
function lookUp(alias: string, tnsnames: string): string {
  const entries = new Map(
    tnsnames
      .replace(/^\s*#.*/gm, '')
      .split(/^(?=[\w.-]+\s*=)/m)
      .flatMap((entry) => {
        const [, name, descriptor] = /^([\w.-]+)\s*=(.*)/s.exec(entry) ?? [];
        return name && descriptor ? [[name, descriptor.replace(/\s*\n\s*/g, '').trim()] as const] : [];
      }),
  );
  const descriptor = getNamed(alias, entries);
  if (descriptor) return descriptor;
  throw new FaultError('Database.Failed', `The wallet knows no "${alias}". It has ${[...entries.keys()].join(', ')}.`);
}
