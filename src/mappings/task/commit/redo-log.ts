import { createReadStream, createWriteStream } from 'node:fs';
import { text as readText } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Load, Session } from '#connections/database/session.ts';
import type { JsonObject } from '#model/json.ts';
import { textStream } from '#platform/files/streams.ts';
import type { Secrets } from '#platform/secrets.ts';
import type { FileStore } from '#platform/storage.ts';
import { Sealer } from '#runs/sealing.ts';
import type { TaskRequest } from '../open-work.ts';

type Change =
  { readonly sql: string; readonly params?: JsonObject | undefined } | { readonly load: Load; readonly file: string };

/**
 * All that a task has done in one transaction. No transaction spans two databases, so if the task dies between their
 * commits, the second gets the very same rows from here.
 */
export class RedoLog {
  private readonly changes: Change[] = [];
  /** False once a query has run in the transaction: it may have changed rows, and would find others the next time. */
  isWhole = true;

  constructor(private readonly newFile: () => string) {}

  /** The session, with each change that succeeds recorded. */
  recording(session: Session): Session {
    const recorded: Pick<Session, 'execute' | 'load' | 'read'> = {
      execute: async (sql, params) => {
        const count = await session.execute(sql, params);
        this.changes.push({ sql, params });
        return count;
      },
      load: async (load, csv) => {
        const file = this.newFile();
        await pipeline(csv, createWriteStream(file));
        const loaded = await session.load(load, createReadStream(file));
        this.changes.push({ load, file });
        return loaded;
      },
      read: (source) => {
        this.isWhole = false;
        return session.read(source);
      },
    };
    return Object.assign(Object.create(session), recorded);
  }

  async save(store: FileStore, folder: string, { platform, redactor, signal }: TaskRequest): Promise<void> {
    for (const [index, change] of this.changes.entries())
      if ('file' in change) await store.write(`${folder}/${index}`, createReadStream(change.file, { signal }), 'fail');
    const params = this.changes.map((change) => ('sql' in change && change.params) || null);
    const holdsSecret = redactor !== undefined && !isDeepStrictEqual(redactor.hide(params), params);
    const text = JSON.stringify(this.changes);
    const stored = holdsSecret ? await new Sealer(platform.secrets).seal(text, { type: 'text', secret: true }) : text;
    await store.write(`${folder}/changes`, textStream([stored]), 'fail');
  }
}

/** Makes the changes of a saved log again, in the session's transaction. */
export async function redo(session: Session, store: FileStore, folder: string, secrets: Secrets): Promise<void> {
  const stored = await readText(await store.read(`${folder}/changes`));
  const changes: Change[] = JSON.parse(await new Sealer(secrets).open(stored));
  for (const [index, change] of changes.entries()) {
    if ('sql' in change) await session.execute(change.sql, change.params);
    else await session.load(change.load, await store.read(`${folder}/${index}`));
  }
}
