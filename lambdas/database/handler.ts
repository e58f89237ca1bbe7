import { naming } from '../runtime/connection-fault.ts';
import { Clock } from '../runtime/database/clock.ts';
import { type DatabasePlatform, databaseOpener } from '../runtime/database/open.ts';
import type { JournalPlatform } from '../runtime/journal/entry.ts';
import { DATABASE_INPUTS, type DatabaseAction } from '../runtime/model/database.ts';
import { FaultError } from '../runtime/model/fault.ts';
import { requireInput } from '../runtime/model/input.ts';
import type { Json } from '../runtime/model/json.ts';
import type { CallPayload } from '../runtime/model/payloads.ts';
import { type Sealing, withSealing } from '../runtime/sealing.ts';
import { type Attempt, callPayload, type Handler, journaled, stepHandler } from '../runtime/step-handler.ts';
import { ACTIONS } from './actions.ts';
import { commitOnce } from './once.ts';

/** The actions of `database` connections. */
export function createHandler(platform: DatabasePlatform & JournalPlatform): Handler {
  const open = databaseOpener(platform);
  const clock = new Clock(platform.manifest.timezone);

  async function perform(
    { connection, action, with: given }: CallPayload,
    { signal, journal, seal }: Attempt & Sealing,
  ): Promise<Json> {
    if (action !== '$check' && !isAction(action)) throw new FaultError('Input.Invalid', 'There is no such action.');
    const input = isAction(action)
      ? requireInput('the action', DATABASE_INPUTS[action], given, { unknown: 'refuse' })
      : {};
    const session = await open(connection, signal);
    try {
      if (!isAction(action)) return {};
      const act = (): Promise<Json> => ACTIONS[action](input, session, clock);
      if (journal.durable) return await commitOnce({ action, input }, session, journal, () => act().then(seal));
      const result = await act();
      if (session.inTransaction) await session.commit();
      return result;
    } finally {
      await session.close();
    }
  }

  return stepHandler(
    platform,
    callPayload,
    journaled(
      platform,
      withSealing<CallPayload, Attempt>(platform, (payload, attempt) =>
        perform(payload, attempt).catch(naming(payload.connection, payload.action)),
      ),
    ),
  );
}

function isAction(name: string): name is DatabaseAction {
  return Object.hasOwn(DATABASE_INPUTS, name);
}
