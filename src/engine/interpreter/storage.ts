import type { Failure } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import type { ExecutionId, ExecutionStatus } from '#platform/machines.ts';
import type { Visit } from './visit.ts';

export type Answer = { readonly output: Json } | { readonly failure: Failure };

/** How an execution, or a round of a Distributed Map, ended. */
export interface Outcome {
  readonly status: Exclude<ExecutionStatus, 'RUNNING'>;
  readonly output?: Json;
  readonly failure?: Failure;
  readonly endedAt: number;
}

export interface Round extends Outcome {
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

  visits(round: string): Visit[];
  saveVisit(round: string, visit: Visit): void;
  forgetVisits(round: string, visits: readonly Visit[]): void;

  openToken(token: string, until: number): void;
  /** The answer that is already there, if any. No earlier answer can turn up after this. */
  answerSoFar(token: string): Promise<Answer | undefined>;
  /** Resolves at the next answer to an open token. */
  answer(token: string): Promise<Answer>;
  closeToken(token: string): void;

  round(mapRun: string, index: number): Round | undefined;
  /** The rounds that have ended, in order, read a page at a time. */
  rounds(mapRun: string): Iterable<Round>;
  saveRound(mapRun: string, round: Round): void;
  forgetRounds(mapRun: string): void;

  roundFailure(id: ExecutionId): Failure | undefined;
  saveRoundFailure(id: ExecutionId, failure: Failure): void;
}
