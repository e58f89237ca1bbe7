import { naming } from '../runtime/connection-fault.ts';
import { inTime } from '../runtime/files/deadline.ts';
import { type FilesPlatform, fileOpener } from '../runtime/files/open.ts';
import { checkTriggerFile } from '../runtime/files/trigger-file.ts';
import type { JournalPlatform } from '../runtime/journal/entry.ts';
import { FaultError } from '../runtime/model/fault.ts';
import { FILE_INPUTS, type FileAction } from '../runtime/model/file-actions.ts';
import { requireInput } from '../runtime/model/input.ts';
import type { Json } from '../runtime/model/json.ts';
import type { CallPayload } from '../runtime/model/payloads.ts';
import type { FileStore } from '../runtime/platform/storage.ts';
import { withSealing } from '../runtime/sealing.ts';
import { type Attempt, callPayload, type Handler, journaled, stepHandler } from '../runtime/step-handler.ts';
import { ACTIONS } from './actions.ts';
import { changeOnce } from './once.ts';

/** The actions of `files` and `sftp` connections, and of the stage. */
export function createHandler(platform: FilesPlatform & JournalPlatform): Handler {
  const openFiles = fileOpener(platform);

  async function perform(
    { connection, action, runId, with: given }: CallPayload,
    { signal, journal }: Attempt,
  ): Promise<Json> {
    const plainly = (name: string): Promise<FileStore> => openFiles(name, runId);
    if (action === '$check') return (await plainly(connection)).check().then(() => ({}));
    if (action === '$unchanged') return checkTriggerFile(platform.table, runId, connection, plainly).then(() => ({}));
    if (!isAction(action)) throw new FaultError('Input.Invalid', 'There is no such action.');
    const input = requireInput('the action', FILE_INPUTS[action], given, { unknown: 'refuse' });
    const act = async (open: typeof plainly): Promise<Json> =>
      ACTIONS[action](input, { connection, store: await open(connection), signal, open });
    return journal.durable ? changeOnce(platform.table, journal, plainly, act) : act(plainly);
  }

  return stepHandler(
    platform,
    callPayload,
    journaled(
      platform,
      withSealing<CallPayload, Attempt>(platform, (payload, attempt) =>
        inTime(attempt.signal, () => perform(payload, attempt)).catch(naming(payload.connection, payload.action)),
      ),
    ),
  );
}

function isAction(name: string): name is FileAction {
  return Object.hasOwn(FILE_INPUTS, name);
}
