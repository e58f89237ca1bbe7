import type { Failure } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import type { ExecutionId, ExecutionStatus } from '#platform/machines.ts';
import type { StateVisit } from './visit.ts';

export type TokenAnswer = { readonly output: Json } | { readonly failure: Failure };

/** How an execution, or a round of a Distributed Map, ended. */
export interface ExecutionOutcome {
  readonly status: Exclude<ExecutionStatus, 'RUNNING'>;
  readonly output?: Json;
  readonly failure?: Failure;
  readonly endedAt: number;
}

export interface Round extends ExecutionOutcome {
  readonly index: number;
  readonly startedAt: number;
  /** How often the execution had been redriven when the round ended. */
  readonly redrives: number;
}

/**
 * What the interpreter keeps of a Standard execution. Writes return at once and are committed later; those that are
 * made in one turn of the event loop are committed together. `round` is a round's name, or '' for the execution itself.
 */
export interface ExecutionStorage {
  /** Resolves when all that has been written is durable. */
  committed(): Promise<void>;
  /** Resolves when the same holds, and the engine may begin something outside itself. */
  checkpoint(): Promise<void>;

  /** Makes the next commit survive a power cut, together with all commits before it. */
  syncNextCommit(): void;

  visits(round: string): StateVisit[];
  saveVisit(round: string, visit: StateVisit): void;
  forgetVisits(round: string, visits: readonly StateVisit[]): void;

  openToken(token: string, until: number): void;
  /** The answer that is already there, if any. No earlier answer can turn up after this. */
  answerSoFar(token: string): Promise<TokenAnswer | undefined>;
  /** Resolves at the next answer to an open token. */
  answer(token: string): Promise<TokenAnswer>;
  closeToken(token: string): void;

  round(mapRun: string, index: number): Round | undefined;
  /** The rounds that have ended, in order, read a page at a time. */
  rounds(mapRun: string): Iterable<Round>;
  saveRound(mapRun: string, round: Round): void;
  forgetRounds(mapRun: string): void;

  roundFailure(id: ExecutionId): Failure | undefined;
  saveRoundFailure(id: ExecutionId, failure: Failure): void;
}
