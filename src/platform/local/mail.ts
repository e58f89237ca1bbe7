import { randomUUID } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Mail } from '../mail.ts';

/** Each message is a file `<data>/outbox/*.eml`. Their names sort by time, and nothing leaves the machine. */
export function localMail(data: string): Mail {
  const outbox = path.join(data, 'outbox');
  return {
    async send(message, envelope, journal) {
      // A repeat writes the same file again.
      const id =
        journal?.read<string>('mail') ??
        `${new Date().toISOString().replace(/[-:.]/g, '')}-${randomUUID().slice(0, 8)}`;
      await journal?.write('mail', id);
      const unfinished = path.join(outbox, `.${id}.part`);
      await mkdir(outbox, { recursive: true, mode: 0o700 });
      // The header that a delivering server would add. This is the only place where a bcc shows.
      await writeFile(unfinished, [`X-Envelope-To: ${envelope.to.join(',\r\n ')}\r\n`, message], { mode: 0o600 });
      await rename(unfinished, path.join(outbox, `${id}.eml`));
      return id;
    },
  };
}
