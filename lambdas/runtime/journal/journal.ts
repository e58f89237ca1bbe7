import { randomUUID } from 'node:crypto';
import { withBackoff } from '../backoff.ts';
import { type Fault, FaultError, UNKNOWN_OUTCOME } from '../model/fault.ts';
import { isObject, type Json } from '../model/json.ts';
import { own } from '../model/names.ts';
import type { Key } from '../platform/table.ts';
import { type Choice, type Entry, type JournalPlatform, writeEntry } from './entry.ts';

/**
 * What one visit to a step leaves for its own repeat, be that after a crash, by `retry` or by `resume`. Only one
 * attempt writes to it at a time. Notes outlive an attempt that fails, and give way to the step's result.
 */
export interface Journal {
  /** The same for every attempt at this visit, and different for every other visit of any run. Letters, digits, - and _. */
  readonly visit: string;
  /** False where nothing can repeat the step, as in an Express run that a request started. Notes are then dropped. */
  readonly durable: boolean;
  /** Its entry, by which other runs can see whether the attempt is alive. */
  readonly key?: Key;
  /** What the user has chosen, until the next write. */
  readonly choice?: Choice | undefined;
  read<Note>(name: string): Note | undefined;
  /**
   * Resolves once the note would survive a crash; `undefined` removes it. It throws if another attempt has taken over,
   * so write before each thing that cannot be undone. `doubt` says, as a sentence, what nobody could find out if the
   * attempt ended before the next write. `resume` shows it, and asks for a choice.
   */
  write<Note>(name: string, note: Note | undefined, doubt?: string): Promise<void>;
  /** The step has turned out only to read, so its result is not kept, and a repeat reads again. */
  changedNothing(): void;
  /** For a repeat that cannot tell how far it got. Gives the user's choice, or else throws `Outcome.Unknown`. */
  decide(doubt: string): Promise<Choice>;
}

/** Something to do of which no trace can be looked for afterwards. */
export interface Risk {
  /** The name of its note. */
  readonly name: string;
  readonly doubt: string;
  /** Whether this failure shows that it was not done. */
  readonly didNothing: (error: unknown) => boolean;
}

/**
 * Does `act` unless an earlier attempt began it, in which case the user chooses. Gives undefined if that is to skip it.
 * The doubt lasts until the step's result or its next note is written.
 */
export async function atMostOnce<Result>(
  journal: Journal,
  { name, doubt, didNothing }: Risk,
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

export function unrecorded(visit: string = randomUUID()): Journal {
  return {
    visit,
    durable: false,
    read: () => undefined,
    write: async () => {},
    changedNothing: () => {},
    decide: (doubt) => Promise.reject(new FaultError('Outcome.Unknown', doubt, UNKNOWN_OUTCOME)),
  };
}

/** Whether the step that raised it may have had its effect all the same. */
export function leavesDoubt({ detail }: Fault): boolean {
  return isObject(detail) && detail.outcome === UNKNOWN_OUTCOME.outcome;
}

/** The fault keeps its code, so that a `catch` for a timeout still sees one. */
export function withDoubt(fault: Fault, doubt: string): FaultError {
  const detail = { ...(isObject(fault.detail) && fault.detail), ...UNKNOWN_OUTCOME };
  return FaultError.of({ ...fault, reason: `${fault.reason} ${doubt}`, detail });
}

const LEASE_MS = 30_000;
const ENDING = { attempts: 3, firstMs: 50, isRepeatable: (error: Error): boolean => !(error instanceof FaultError) };

/** An attempt's hold on an entry. The first write takes the lease, so a step that writes no note takes none. */
export class StoredJournal implements Journal {
  readonly durable = true;
  /** Another attempt was first to write, so this one has done nothing. */
  lostRace = false;
  private readonly id = randomUUID();
  private writes: Promise<unknown> = Promise.resolve();
  private renewal?: NodeJS.Timeout;
  private hasWritten = false;
  private ended = false;
  private onlyRead = false;

  constructor(
    private readonly platform: JournalPlatform,
    private entry: Entry,
    private version: number,
  ) {}

  get visit(): string {
    return this.entry.visit;
  }

  get key(): Key {
    return this.entry.key;
  }

  get choice(): Choice | undefined {
    return this.entry.choice;
  }

  get doubt(): string | undefined {
    return this.entry.doubt;
  }

  read<Note>(name: string): Note | undefined {
    return own(this.entry.notes, name) as Note | undefined;
  }

  write<Note>(name: string, note: Note | undefined, doubt?: string): Promise<void> {
    return this.hold(({ notes: { [name]: _, ...others } }) => ({
      notes: note === undefined ? others : { ...others, [name]: note as Json },
      doubt,
      choice: undefined,
    }));
  }

  changedNothing(): void {
    this.onlyRead = true;
  }

  async decide(doubt: string): Promise<Choice> {
    const { choice, step } = this.entry;
    if (choice) return choice;
    await this.hold(() => ({ doubt }));
    const reason = `The outcome of the step "${step}" is unknown. ${doubt}`;
    throw new FaultError('Outcome.Unknown', reason, UNKNOWN_OUTCOME);
  }

  succeed(result: Json, by: Entry['by']): Promise<void> {
    if (this.onlyRead) return this.release();
    return this.end({ done: { result }, by, notes: {}, doubt: undefined, choice: undefined });
  }

  async release(): Promise<void> {
    await this.writes;
    if (this.hasWritten && !this.lostRace) await this.end({});
    this.ended = true;
  }

  private async end(changes: Partial<Entry>): Promise<void> {
    this.ended = true;
    try {
      // Without this write, a repeat would have to wait for the lease, and perhaps ask the user.
      await withBackoff(() => this.store(() => ({ ...changes, lease: undefined, endedAt: Date.now() })), ENDING);
    } finally {
      clearInterval(this.renewal);
    }
  }

  private async hold(change: (entry: Entry) => Partial<Entry>): Promise<void> {
    if (this.ended) throw new FaultError('Platform.Failed', 'The attempt has ended already.');
    this.hasWritten = true;
    const lease = { id: this.id, worker: this.platform.workers?.own(), until: Date.now() + LEASE_MS };
    await this.store((entry) => ({ ...change(entry), lease, endedAt: undefined }));
    // A renewal that fails shows at the next note.
    this.renewal ??= setInterval(() => this.hold(() => ({})).catch(() => {}), LEASE_MS / 3).unref();
  }

  private store(change: (entry: Entry) => Partial<Entry>): Promise<void> {
    const stored = this.writes.then(() => this.put({ ...this.entry, ...change(this.entry) }));
    this.writes = stored.catch(() => {});
    return stored;
  }

  private async put(entry: Entry): Promise<void> {
    const { table } = this.platform;
    while (!(await writeEntry(table, entry, this.version))) {
      // A write of its own may have failed after it took effect.
      const found = await table.get<Entry>(entry.key);
      if (found?.value.lease?.id !== this.id) {
        this.lostRace = this.renewal === undefined;
        throw new FaultError('Platform.Failed', 'Another attempt at this step has taken it over.');
      }
      this.version = found.version;
    }
    this.version++;
    this.entry = entry;
  }
}
