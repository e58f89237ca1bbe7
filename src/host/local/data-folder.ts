import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { CommandError, type Options } from '#model/command.ts';
import type { Build } from '#model/manifest.ts';
import { LOCAL } from '#model/resources.ts';
import { makePrivate, openSqlite, type Sqlite, transaction } from '#platform/local/sqlite.ts';
import { hasRunsOf, splitStore } from './migrations/split-store.ts';

/** The local folders of one environment of one project. */
export interface DataFolders {
  /** Files, embedded databases and mail. Projects that share a data folder share these. */
  readonly environment: string;
  /** Runs, stages and kept state. */
  readonly store: string;
}

/** A project that uses the data folder. Its identity survives either a rename or a move. */
interface RegisteredProject {
  readonly id: number;
  readonly name: string;
  /** Its definitions, from the data folder. */
  readonly dir: string;
}

type Where = Pick<Options, 'data' | 'project'>;

const MIGRATIONS = ['CREATE TABLE projects (id INTEGER PRIMARY KEY, name TEXT NOT NULL, dir TEXT NOT NULL)'];

/** The name of a project without a `kind: project`, which therefore does not identify it. */
const UNNAMED = 'stepgate';

/** What Stepgate makes in a data folder, but for `files`, whose modes are the user's. */
const PRIVATE =
  /^((table|executions|projects)\.db(-\w+)?|build\.json|sealing\.key|databases|environments|outbox|projects|seeded|stage)$/;

export function environmentFolder({ data, env = LOCAL }: Pick<Options, 'data' | 'env'>): string {
  return env === LOCAL ? data : path.join(data, 'environments', env);
}

/** The folders of each of the project's environments. A store that they shared under 0.2.0 or earlier is split first. */
export function openDataFolder(
  where: Where,
  build: Build,
  tell: (message: string) => void,
): (env: string) => DataFolders {
  const { data } = where;
  protect(data);
  const db = openSqlite(path.join(data, 'projects.db'), MIGRATIONS);
  try {
    // The transaction keeps other commands waiting while the store is divided.
    const id = transaction(db, () => register(db, where, build, tell));
    return (env) => foldersOf(data, id, env);
  } finally {
    db.close();
  }
}

/** The first project has the top of each environment's folder. */
function foldersOf(data: string, id: number, env: string): DataFolders {
  const environment = environmentFolder({ data, env });
  return { environment, store: id === 1 ? environment : path.join(environment, 'projects', String(id)) };
}

function register(db: Sqlite, { data, project }: Where, build: Build, tell: (message: string) => void): number {
  const { manifest, localEnvironments } = build;
  const name = manifest.project;
  const dir = path.relative(data, project);
  const projects = db.prepare('SELECT * FROM projects').all() as RegisteredProject[];
  const hasMoved = (entry: RegisteredProject): boolean => !existsSync(path.resolve(data, entry.dir));
  const isNamed = (entry: RegisteredProject): boolean =>
    localEnvironments !== undefined && entry.name === name && (name !== UNNAMED || hasMoved(entry));
  const known = projects.find(isNamed) ?? projects.find((entry) => entry.dir === dir);
  if (known) {
    const now = localEnvironments ? { name, dir: hasMoved(known) ? dir : known.dir } : known;
    if (now.name !== known.name || now.dir !== known.dir) {
      db.prepare('UPDATE projects SET name = ?, dir = ? WHERE id = ?').run(now.name, now.dir, known.id);
    }
    return known.id;
  }

  const id = projects.length + 1;
  if (existsSync(path.join(data, 'table.db'))) {
    if (!localEnvironments) {
      throw new CommandError(
        `The runs in ${data} cannot be assigned to environments while the project has errors. See: stepgate check`,
      );
    }
    const environments = localEnvironments.filter((env) => id > 1 || env !== LOCAL);
    for (const env of id === 1 || hasRunsOf(data, name, environments) ? environments : []) {
      splitStore(data, name, env, foldersOf(data, id, env));
      tell(
        `The environment ${env} has its own runs and kept state from now on, and its files are in ${environmentFolder({ data, env })}. It begins with a copy of what it shared. Check its watermarks: stepgate state --env ${env}`,
      );
    }
  }
  db.prepare('INSERT INTO projects VALUES (?, ?, ?)').run(id, name, dir);
  return id;
}

/** Runs hold their input and output. A folder that also holds something else, such as `.`, keeps its own mode. */
function protect(data: string): void {
  mkdirSync(data, { recursive: true, mode: 0o700 });
  const names = readdirSync(data).filter((name) => name !== 'files' && !name.startsWith('.'));
  const own = names.filter((name) => PRIVATE.test(name));
  for (const name of own) makePrivate(path.join(data, name));
  if (own.length === names.length) makePrivate(data);
}
