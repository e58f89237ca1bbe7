import { prefixFault } from '#connections/connection-fault.ts';
import { DATABASE_HANDLERS } from '#connections/database/actions.ts';
import { ZoneClock } from '#connections/database/clock.ts';
import { commitOnce } from '#connections/database/once.ts';
import { type DatabasePlatform, databaseOpener } from '#connections/database/open.ts';
import { DATABASE_INPUTS, type DatabaseAction } from '#model/database.ts';
import { FaultError } from '#model/fault.ts';
import { requireInput } from '#model/input.ts';
import type { Json } from '#model/json.ts';
import type { CallPayload } from '#model/payloads.ts';
import type { JournalPlatform } from '#runs/journal/entry.ts';
import { type Sealing, withSealing } from '#runs/sealing.ts';
import { callPayload, type Handler, journaled, type StepAttempt, stepHandler } from '#runs/step-handler.ts';

/** The actions of `database` connections. */
export function createHandler(platform: DatabasePlatform & JournalPlatform): Handler {
  const open = databaseOpener(platform);
  const clock = new ZoneClock(platform.manifest.timezone);

  async function perform(
    { connection, action, with: given }: CallPayload,
    { signal, journal, seal }: StepAttempt & Sealing,
  ): Promise<Json> {
    if (action !== '$check' && !isAction(action)) throw new FaultError('Input.Invalid', 'There is no such action.');
    const input = isAction(action)
      ? requireInput('the action', DATABASE_INPUTS[action], given, { unknown: 'refuse' })
      : {};
    const session = await open(connection, signal);
    try {
      if (!isAction(action)) return {};
      const act = (): Promise<Json> => DATABASE_HANDLERS[action](input, session, clock);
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
      withSealing<CallPayload, StepAttempt>(platform, (payload, attempt) =>
        perform(payload, attempt).catch(prefixFault(payload.connection, payload.action)),
      ),
    ),
  );
}

function isAction(name: string): name is DatabaseAction {
  return Object.hasOwn(DATABASE_INPUTS, name);
}
