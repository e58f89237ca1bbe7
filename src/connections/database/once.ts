import type { DatabaseAction } from '#model/database.ts';
import { FaultError } from '#model/fault.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { hasUnknownOutcome, type Journal } from '#platform/journal.ts';
import type { Session } from './session.ts';
import { transactionId, wasCommitted } from './transactions.ts';

/** A change that was about to take effect. Without a `transaction`, nobody can be asked whether it did. */
interface Change {
  readonly transaction?: string | undefined;
  readonly result?: Json;
}

const NOTE = 'database';
const DOUBT = 'The database may or may not have made the change.';

/** Statements that mean the same inside a transaction. Others, such as VACUUM or a CALL that commits, may not. */
const PLAIN_CHANGE = /^\s*(insert|update|delete|merge|with)\b/i;

/** Does an action and commits it, unless an earlier attempt has done so. */
export async function commitOnce(
  { action, input }: { readonly action: DatabaseAction; readonly input: JsonObject },
  session: Session,
  journal: Journal,
  perform: () => Promise<Json>,
): Promise<Json> {
  const earlier = journal.read<Change>(NOTE);
  if (earlier && (await stands(earlier, session, journal))) return earlier.result ?? null;

  /** Notes the change, and then makes it final. */
  async function finalise<Result>(change: Change, act: () => Promise<Result>): Promise<Result> {
    await journal.write(NOTE, change, change.transaction ? undefined : DOUBT);
    return act().catch(async (error: unknown) => {
      if (wasRefused(error)) await journal.write(NOTE, undefined);
      throw error;
    });
  }

  if (action === 'execute' && PLAIN_CHANGE.test(String(input.sql)) && session.remembersTransactions)
    await session.begin();
  else if (action === 'execute' || action === 'procedure') return finalise({}, perform);
  const result = await perform();
  const transaction = await transactionId(session, { ifChanged: true });
  // An upsert is safe to repeat, and on PostgreSQL a transaction without an id has changed nothing.
  const isSafe = session.remembersTransactions ? !transaction : action === 'upsert';
  await (isSafe ? session.commit() : finalise({ transaction, result }, () => session.commit()));
  if (isSafe && action === 'query') journal.changedNothing();
  return result;
}

/** A statement that ran out of time was told to stop, but may have been past that. */
function wasRefused(error: unknown): boolean {
  if (!(error instanceof FaultError) || hasUnknownOutcome(error.fault)) return false;
  return /^(Database\.|Network\.|Auth\.|Input\.)/.test(error.fault.code);
}

async function stands({ transaction }: Change, session: Session, journal: Journal): Promise<boolean> {
  const committed = transaction === undefined ? undefined : await wasCommitted(session, transaction);
  return committed ?? (await journal.decide(DOUBT)) === 'skip';
}
