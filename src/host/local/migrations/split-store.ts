import { constants, cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { MIGRATIONS as EXECUTIONS } from '#engine/store/schema.ts';
import { prefixOf, stagePrefix } from '#model/resources.ts';
import { openSqlite, type Sqlite, syncedTransaction } from '#platform/local/sqlite.ts';
import { MIGRATIONS as TABLE } from '#platform/local/table.ts';
import type { DataFolders } from '../data-folder.ts';

// Up to release 0.2.0, all environments and projects kept their runs and their state at the top of the data folder.

/** A machine's name begins with its project and its environment. */
const OWN_RUNS = `SELECT partition FROM items WHERE status IS NOT NULL AND instr(value ->> 'machine', ?1) = 1`;
const OWN_EXECUTIONS = 'instr(machine, ?1) = 1';

/** An event that was never delivered does not say whose it is. It was most likely sent by the latest run. */
const OWN_ITEMS = `(partition IN (${OWN_RUNS})
  OR (partition LIKE 'key#%' AND 'run#' || (value ->> 'runId') IN (${OWN_RUNS}))
  OR (partition = 'undelivered' AND (SELECT max(partition) FROM items WHERE status IS NOT NULL) IN (${OWN_RUNS})))`;
const OF_RUNS = `(partition LIKE 'run#%' OR partition LIKE 'key#%' OR partition = 'undelivered')`;

const STORES = [
  {
    name: 'executions.db',
    migrations: EXECUTIONS,
    dropOthers: [
      `DELETE FROM outbox WHERE execution NOT IN (SELECT key FROM executions WHERE ${OWN_EXECUTIONS})`,
      `DELETE FROM executions WHERE NOT ${OWN_EXECUTIONS}`,
    ],
    dropOwn: [
      `DELETE FROM outbox WHERE execution IN (SELECT key FROM executions WHERE ${OWN_EXECUTIONS})`,
      `DELETE FROM executions WHERE ${OWN_EXECUTIONS}`,
    ],
  },
  {
    name: 'table.db',
    migrations: TABLE,
    dropOthers: [`DELETE FROM items WHERE ${OF_RUNS} AND NOT ${OWN_ITEMS}`],
    dropOwn: [`DELETE FROM items WHERE ${OWN_ITEMS}`],
  },
] as const;

export function hasRunsOf(data: string, project: string, environments: readonly string[]): boolean {
  return environments.some((env) => runIds(data, `${prefixOf(project, env)}-`).length > 0);
}

/**
 * Moves an environment's runs to its own folders. The owner of a watermark or a sequence is not recorded, so it gets a
 * copy of them all, with the files and the embedded databases that they describe. It is safe to rerun if interrupted.
 */
export function splitStore(data: string, project: string, env: string, { environment, store }: DataFolders): void {
  const prefix = `${prefixOf(project, env)}-`;
  const stages = runIds(data, prefix).map(stagePrefix);
  for (const name of ['files', 'databases', 'seeded', 'outbox']) copyFolder(data, environment, name);
  for (const stage of stages) copyFolder(data, store, stage);
  for (const { name, migrations, dropOthers } of STORES) {
    createOnce(path.join(store, name), (draft) => {
      using(path.join(data, name), migrations, (db) => db.prepare('VACUUM INTO ?').run([draft]));
      using(draft, migrations, (db) => {
        drop(db, dropOthers, prefix);
        // Only the file itself gets the final name.
        db.exec('PRAGMA journal_mode = DELETE');
      });
    });
  }
  for (const stage of stages) rmSync(path.join(data, stage), { recursive: true, force: true });
  for (const { name, migrations, dropOwn } of STORES) {
    using(path.join(data, name), migrations, (db) => drop(db, dropOwn, prefix));
  }
}

function runIds(data: string, prefix: string): string[] {
  const rows = using(path.join(data, 'table.db'), TABLE, (db) => db.prepare(OWN_RUNS).all([prefix]));
  return (rows as { partition: string }[]).map(({ partition }) => partition.slice('run#'.length));
}

function drop(db: Sqlite, statements: readonly string[], prefix: string): void {
  db.exec('PRAGMA foreign_keys = ON');
  syncedTransaction(db, () => {
    for (const sql of statements) db.prepare(sql).run([prefix]);
  });
}

/** A file trigger knows a file by its time, so the copy keeps that. */
function copyFolder(from: string, to: string, name: string): void {
  const source = path.resolve(from, name);
  if (!existsSync(source)) return;
  createOnce(path.resolve(to, name), (draft) =>
    cpSync(source, draft, { recursive: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE }),
  );
}

function createOnce(file: string, create: (draft: string) => void): void {
  if (existsSync(file)) return;
  const draft = `${file}.draft`;
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  for (const suffix of ['', '-wal', '-shm']) rmSync(draft + suffix, { recursive: true, force: true });
  create(draft);
  renameSync(draft, file);
}

function using<Result>(file: string, migrations: readonly string[], work: (db: Sqlite) => Result): Result {
  const db = openSqlite(file, migrations);
  try {
    return work(db);
  } finally {
    db.close();
  }
}
