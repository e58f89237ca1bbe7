// The few messages of PostgreSQL's protocol that the embedded server reads or writes itself.

function message(type: string, body: string | Buffer): Buffer {
  const bytes = Buffer.from(body);
  const head = Buffer.from(`${type}\0\0\0\0`);
  head.writeInt32BE(bytes.length + 4, 1);
  return Buffer.concat([head, bytes]);
}

export const query = (sql: string): Buffer => message('Q', `${sql}\0`);
export const fatal = (code: string, text: string): Buffer => message('E', `SFATAL\0C${code}\0M${text}\0\0`);

/** The login response: authenticated, a dummy cancellation key, and ready. */
export const WELCOME = Buffer.concat([message('R', Buffer.alloc(4)), message('K', Buffer.alloc(8)), message('Z', 'I')]);
export const SET_COMPLETE = Buffer.concat([message('C', 'SET\0'), message('Z', 'I')]);
export const SEND_ROWS = message('G', Buffer.alloc(3));
export const SYNC = message('S', '');

export function splitMessages(bytes: Buffer): Buffer[] {
  const messages: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += messages.at(-1)?.length ?? 0) {
    messages.push(bytes.subarray(at, at + 1 + bytes.readInt32BE(at + 1)));
  }
  return messages;
}

export function messageType(bytes: Uint8Array): string {
  return String.fromCharCode(bytes[0] ?? 0);
}

export function messageText(bytes: Buffer): string {
  return bytes.toString('utf8', 5, bytes.length - 1);
}
