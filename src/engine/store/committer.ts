import type { Clock } from '../clock.ts';
import { EngineRefusal } from '../refusal.ts';
import type { Sql } from './sql.ts';

const RETRY_MS = 1000;

/** Holds writes until they are committed. */
export interface BufferedWriter {
  /** Performs the writes, inside a transaction that may still be rolled back. */
  write(): void;
  written?(): void;
}

interface Request {
  /** Does the work, and returns the function that settles the caller's promise. */
  perform(): () => void;
  reject(error: unknown): void;
}

/** Group commit: all that is asked for in one turn of the event loop shares a transaction. */
export class Committer {
  readonly #sql: Sql;
  readonly #clock: Clock;
  readonly #first: () => void;
  readonly #onError: (error: unknown) => void;
  readonly #writers = new Set<BufferedWriter>();
  #requests: Request[] = [];
  #due = false;
  #mustSync = false;
  #failing = false;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;

  /** `first` runs at the start of every transaction. */
  constructor(sql: Sql, clock: Clock, first: () => void, onError: (error: unknown) => void) {
    this.#sql = sql;
    this.#clock = clock;
    this.#first = first;
    this.#onError = onError;
  }

  /** A writer's writes are never dropped: if the disk is full, they are retried until they fit. */
  enlist(writer: BufferedWriter): void {
    this.#writers.add(writer);
    this.#commitSoon();
  }

  /** For writes that may be delayed or lost: they are included in the next commit that something else requests. */
  enlistLazily(writer: BufferedWriter): void {
    this.#writers.add(writer);
  }

  /** Makes the next commit survive a power cut. */
  syncNext(): void {
    this.#mustSync = true;
  }

  get hasWrites(): boolean {
    return this.#writers.size > 0 && !this.#failing;
  }

  /** Runs `work` after the writers' writes, and resolves once it is committed. It may refuse only before it writes. */
  request<Result>(work: () => Result): Promise<Result> {
    if (this.#closed) return Promise.reject(new Error('The engine has been closed.'));
    return new Promise((resolve, reject) => {
      const perform = (): (() => void) => {
        try {
          const result = work();
          return () => resolve(result);
        } catch (error) {
          if (error instanceof EngineRefusal) return () => reject(error);
          throw error;
        }
      };
      this.#requests.push({ perform, reject });
      this.#commitSoon();
    });
  }

  /** Like `request`, for a change that a caller is told of, and which a power cut must therefore not undo. */
  requestSynced<Result>(work: () => Result): Promise<Result> {
    this.syncNext();
    return this.request(work);
  }

  close(): void {
    this.#commit();
    this.#closed = true;
    clearTimeout(this.#retry);
  }

  #commitSoon(): void {
    if (this.#due || this.#closed) return;
    this.#due = true;
    void this.#clock.hold(async () => {
      await new Promise(setImmediate);
      this.#due = false;
      this.#commit();
    });
  }

  #commit(): void {
    if (this.#closed || this.#writers.size + this.#requests.length === 0) return;
    const requests = this.#requests;
    this.#requests = [];
    try {
      const replies = this.#sql.transaction(() => {
        this.#first();
        for (const writer of this.#writers) writer.write();
        return requests.map((request) => request.perform());
      }, this.#mustSync);
      this.#mustSync = false;
      for (const writer of this.#writers) writer.written?.();
      this.#writers.clear();
      for (const reply of replies) reply();
      this.#failing = false;
    } catch (error) {
      for (const request of requests) request.reject(error);
      if (!this.#failing && this.#writers.size > 0) this.#onError(error);
      this.#failing = this.#writers.size > 0;
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.#commitSoon(), RETRY_MS);
    }
  }
}
