import { randomUUID } from 'node:crypto';
import { type Fault, FaultError, UNKNOWN_OUTCOME } from '#model/fault.ts';
import { isObject } from '#model/json.ts';
import type { Key } from './table.ts';

/** The user's decision about a step whose outcome is unknown. */
export type OutcomeChoice = 'repeat' | 'skip';

/**
 * The notes that one execution (visit) of a step leaves for a later attempt, after a crash, a `retry` or a `resume`.
 * Only one attempt writes at a time. Notes survive a failed attempt, and are replaced by the step's result.
 */
export interface Journal {
  /**
   * The same for every attempt at this visit, and different for every other visit of any run. Letters, digits, - and _.
   */
  readonly visit: string;
  /** False where nothing can repeat the step, as in an Express run that a request started. Notes are then dropped. */
  readonly durable: boolean;
  /** Its entry, by which other runs can see whether the attempt is alive. */
  readonly key?: Key;
  /** What the user has chosen, until the next write. */
  readonly choice?: OutcomeChoice | undefined;
  read<Note>(name: string): Note | undefined;
  /**
   * Resolves once the note would survive a crash; `undefined` removes it. It throws if another attempt has taken over,
   * so write before each thing that cannot be undone. `doubt` says, as a sentence, what would be unknown if the
   * attempt ended before the next write. `resume` shows it, and asks for a choice.
   */
  write<Note>(name: string, note: Note | undefined, doubt?: string): Promise<void>;
  /** Records that the step only read, so its result is not stored, and a retry reads again. */
  changedNothing(): void;
  /**
   * For a retry that cannot tell how far the last attempt got. Returns the user's choice, or throws `Outcome.Unknown`.
   */
  decide(doubt: string): Promise<OutcomeChoice>;
}

/** An effect that a later attempt cannot check, such as a POST. */
export interface UnverifiableEffect {
  /** The name of its note. */
  readonly name: string;
  readonly doubt: string;
  /** Whether this error proves that the effect did not happen. */
  readonly didNothing: (error: unknown) => boolean;
}

/**
 * Does `act` unless an earlier attempt began it, in which case the user chooses. Returns undefined if that is to skip
 * it. The outcome counts as unknown until the step's result or its next note is written.
 */
export async function atMostOnce<Result>(
  journal: Journal,
  { name, doubt, didNothing }: UnverifiableEffect,
  act: () => Promise<Result>,
): Promise<Result | undefined> {
  if (journal.read(name) !== undefined && (await journal.decide(doubt)) === 'skip') return undefined;
  await journal.write(name, 'begun', doubt);
  try {
    return await act();
  } catch (error) {
    if (didNothing(error)) await journal.write(name, undefined);
    throw error;
  }
}

export function noopJournal(visit: string = randomUUID()): Journal {
  return {
    visit,
    durable: false,
    read: () => undefined,
    write: async () => {},
    changedNothing: () => {},
    decide: (doubt) => Promise.reject(new FaultError('Outcome.Unknown', doubt, UNKNOWN_OUTCOME)),
  };
}

/** Whether the step that raised the fault may have had its effect. */
export function hasUnknownOutcome({ detail }: Fault): boolean {
  return isObject(detail) && detail.outcome === UNKNOWN_OUTCOME.outcome;
}

/** The fault keeps its code, so that a `catch` for a timeout still sees one. */
export function withUnknownOutcome(fault: Fault, doubt: string): FaultError {
  const detail = { ...(isObject(fault.detail) && fault.detail), ...UNKNOWN_OUTCOME };
  return FaultError.of({ ...fault, reason: `${fault.reason} ${doubt}`, detail });
}
