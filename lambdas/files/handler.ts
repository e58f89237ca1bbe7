import { naming } from '../runtime/connection-fault.ts';
import { inTime } from '../runtime/files/deadline.ts';
import { type FilesPlatform, fileOpener } from '../runtime/files/open.ts';
import { FaultError } from '../runtime/model/fault.ts';
import { FILE_INPUTS, type FileAction } from '../runtime/model/file-actions.ts';
import { requireInput } from '../runtime/model/input.ts';
import type { Json } from '../runtime/model/json.ts';
import type { CallPayload } from '../runtime/model/payloads.ts';
import type { Platform } from '../runtime/platform/platform.ts';
import type { FileStore } from '../runtime/platform/storage.ts';
import { withSealing } from '../runtime/sealing.ts';
import { type Attempt, callPayload, type Handler, stepHandler } from '../runtime/step-handler.ts';
import { ACTIONS } from './actions.ts';
import { ChangeNoter, changedAlready } from './once.ts';

/** The actions of `files` and `sftp` connections, and of the stage. */
export function createHandler(platform: FilesPlatform & Pick<Platform, 'log'>): Handler {
  const openFiles = fileOpener(platform);
  const noter = new ChangeNoter();

  async function perform(
    { connection, action, runId, with: given }: CallPayload,
    { signal, notes }: Attempt,
  ): Promise<Json> {
    const open = async (name: string): Promise<FileStore> => {
      const store = await openFiles(name, runId);
      return notes ? noter.noting(store, name, notes, signal) : store;
    };
    const path = notes && (await changedAlready(notes, open));
    if (path) return { path };
    const store = await open(connection);
    if (action === '$check') return store.check().then(() => ({}));
    if (!isAction(action)) throw new FaultError('Input.Invalid', 'There is no such action.');
    const input = requireInput('the action', FILE_INPUTS[action], given, { unknown: 'refuse' });
    return ACTIONS[action](input, { connection, store, signal, open });
  }

  return stepHandler(
    platform,
    callPayload,
    withSealing(platform, (payload, attempt) =>
      inTime(attempt.signal, () => perform(payload, attempt)).catch(naming(payload.connection, payload.action)),
    ),
  );
}

function isAction(name: string): name is FileAction {
  return Object.hasOwn(FILE_INPUTS, name);
}
