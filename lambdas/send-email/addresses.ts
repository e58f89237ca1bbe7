import { domainToASCII } from 'node:url';
import addressparser from 'nodemailer/lib/addressparser';
import { FaultError } from '#model/fault.ts';
import type { Json } from '#model/json.ts';

export interface Mailbox {
  readonly name: string;
  readonly address: string;
}

/** SES takes only ASCII before the @. */
const ADDRESS = /^([\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*)@([^@.\s]+(?:\.[^@.\s]+)*)$/;

/** Parses a list of addresses, or text separated by commas or semicolons. One malformed address rejects them all. */
export function mailboxes(key: string, value: Json | undefined): Mailbox[] {
  if (value === null || value === undefined) return [];
  if (Array.isArray(value)) return value.flatMap((item) => mailboxes(key, item));
  const refuse = (part: Json = value): never => {
    throw new FaultError(
      'Mail.Invalid',
      `In "${key}", ${JSON.stringify(part).slice(0, 200)} is not an e-mail address. Write ada@example.com or Ada <ada@example.com>, with commas between several. Nothing was sent.`,
    );
  };
  if (typeof value !== 'string') return refuse();
  const text = value.trim().replace(/([,;])\s+/g, '$1 ');
  if (/\p{Cc}/u.test(text)) refuse();

  const found = addressparser(text).map(({ name, address = '' }) => {
    const [, local, domain = ''] = ADDRESS.exec(address) ?? [];
    const ascii = domainToASCII(domain);
    if (!local || !/^[a-z\d.-]+$/.test(ascii)) refuse(address || name);
    // The parser treats text beside a bare address as a name: `ada king@x` would go to king@x.
    if (name && !text.includes(`<${address}>`)) refuse();
    return { name, address: `${local}@${ascii}` };
  });
  // With a comma missing, it keeps only one of two addresses.
  const written = text.replace(/"[^"]*"|(?<!\S)(\S+) (?=<\1>)/g, '').split('@').length - 1;
  return written > found.length ? refuse() : found;
}
