import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';

/** A lock file newer than this may belong to a process that is about to lock it. */
const YOUNG_MS = 60_000;

/**
 * An engine as the owner of executions. It proves that it is alive by a lock on a file, which the operating system
 * releases however the process ends. Unlike a process id or a heartbeat, that holds across a reboot, a container and a
 * long pause.
 */
export class EngineLock {
  readonly id = randomUUID();
  readonly #folder: string | undefined;
  #lock: Database.Database | undefined;

  constructor(file: string) {
    this.#folder = file === ':memory:' ? undefined : `${file}-owners`;
  }

  /** The id to write on what this engine is about to own. */
  claim(): string {
    if (this.#folder && !this.#lock) {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      this.#lock = lock(join(this.#folder, this.id));
    }
    return this.id;
  }

  lives(id: string): boolean {
    if (id === this.id || !this.#folder) return true;
    const file = join(this.#folder, id);
    if (!existsSync(file)) return false;
    try {
      lock(file).close();
    } catch (error) {
      if ((error as { code?: string }).code === 'SQLITE_BUSY') return true;
      throw error;
    }
    rmSync(file, { force: true });
    return false;
  }

  /** Removes the lock files of engines that died owning nothing. */
  sweep(): void {
    if (!this.#folder || !existsSync(this.#folder)) return;
    for (const id of readdirSync(this.#folder)) {
      const made = statSync(join(this.#folder, id), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (Date.now() - made > YOUNG_MS) this.lives(id);
    }
  }

  resign(): void {
    this.#lock?.close();
    if (this.#folder) rmSync(join(this.#folder, this.id), { force: true });
  }
}

function lock(file: string): Database.Database {
  const db = new Database(file);
  try {
    db.exec('PRAGMA journal_mode = MEMORY');
    db.exec('BEGIN EXCLUSIVE');
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
