import { chmodSync, existsSync, mkdirSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'libsql';
import { CommandError } from '#model/command.ts';
import { messageOf } from '#model/fault.ts';

export type Sqlite = Database.Database;

/** How long a write waits for another process's transaction. */
const BUSY_MS = 30_000;
/** 16 MB. Each checkpoint waits for the disk twice, and by default there are four times as many. */
const CHECKPOINT_PAGES = 4000;

/**
 * Opens a database that several processes may share, or `:memory:`. `migrations[n]` is the SQL that takes format n to
 * format n + 1: append to the list, and never change what is in it. A commit survives the death of the process.
 * Only the user can read the file.
 */
export function openSqlite(file: string, migrations: readonly string[]): Sqlite {
  if (file !== ':memory:') createPrivate(file);
  const db = new Database(file);
  try {
    db.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY`);
    db.exec(`PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}; PRAGMA fullfsync = ON`);
    shareLog(db);
    if (formatOf(db) !== migrations.length) transaction(db, () => migrate(db, migrations));
    return db;
  } catch (error) {
    db.close();
    // SQLite reports a full disk as an I/O error when it cannot create the files of its log.
    const isFull = file !== ':memory:' && statfsSync(dirname(file)).bavail === 0;
    throw new CommandError(`${file} cannot be opened: ${isFull ? 'the disk is full.' : messageOf(error)}`);
  }
}

/** Runs `work` holding the write lock from the start, so that what it reads is still true when it writes. */
export function transaction<Result>(db: Sqlite, work: () => Result): Result {
  db.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    db.exec('COMMIT');
    return result;
  } catch (error) {
    // SQLite has already rolled back after some errors, such as a full disk.
    if (db.inTransaction) db.exec('ROLLBACK');
    throw error;
  }
}

/** A transaction that also survives a power cut, with all that was committed before it. */
export function syncedTransaction<Result>(db: Sqlite, work: () => Result): Result {
  db.exec('PRAGMA synchronous = FULL');
  try {
    return transaction(db, work);
  } finally {
    db.exec('PRAGMA synchronous = NORMAL');
  }
}

/** Removes group and other permissions from a file or folder, if it exists. */
export function makePrivate(file: string): void {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || (stats.mode & 0o077) === 0) return;
  try {
    chmodSync(file, stats.mode & 0o700);
  } catch {
    // It is another user's, or has just gone, or its file system knows no modes.
  }
}

/** SQLite gives the files that it makes beside a database the database's own mode. */
function createPrivate(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // Closing a file drops this process's locks on it, so an existing file is never opened.
  if (!existsSync(file)) writeFileSync(file, '', { flag: 'a', mode: 0o600 });
  for (const suffix of ['', '-wal', '-shm']) makePrivate(file + suffix);
}

/** Turns on the write-ahead log. When two processes do so at once SQLite refuses one, without waiting. */
function shareLog(db: Sqlite): void {
  const deadline = Date.now() + BUSY_MS;
  for (;;) {
    try {
      db.exec('PRAGMA journal_mode = WAL');
      return;
    } catch (error) {
      if ((error as { code?: string }).code !== 'SQLITE_BUSY' || Date.now() > deadline) throw error;
    }
  }
}

function formatOf(db: Sqlite): number {
  return (db.prepare('PRAGMA user_version').get() as { user_version: number }).user_version;
}

function migrate(db: Sqlite, migrations: readonly string[]): void {
  const format = formatOf(db);
  if (format > migrations.length) throw new Error(`a later release of Stepgate wrote it (format ${format}).`);
  for (const migration of migrations.slice(format)) db.exec(migration);
  db.exec(`PRAGMA user_version = ${migrations.length}`);
}
