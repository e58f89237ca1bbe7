import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

/** Writes a file and its folders. A reader sees the old content or all of the new, and a failure leaves nothing. */
export function replaceFile(file: string, content: string | Uint8Array, mode?: number): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const draft = path.join(path.dirname(file), `.${randomUUID()}.saving`);
  try {
    fs.writeFileSync(draft, content, { mode });
    // The umask has already masked the mode of a new file.
    if (mode !== undefined) fs.chmodSync(draft, mode);
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
