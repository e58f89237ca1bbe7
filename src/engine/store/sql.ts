import type Database from 'libsql';
import { openSqlite, type Sqlite, syncedTransaction, transaction } from '#platform/local/sqlite.ts';
import { MIGRATIONS } from './schema.ts';

type Value = string | number | null;
type Statements = Map<string, Database.Statement<[Value[]]>>;

/** The engine's database. Each statement is prepared once, when it is first used. */
export class Sql {
  readonly #db: Sqlite;
  readonly #single: Statements = new Map();
  /** Cached separately, because libsql returns a stale row from `get` on a statement that has been used for `all`. */
  readonly #many: Statements = new Map();

  constructor(file: string) {
    this.#db = openSqlite(file, MIGRATIONS);
    this.#db.exec('PRAGMA foreign_keys = ON');
  }

  run(sql: string, ...values: Value[]): Database.RunResult {
    return this.#use(this.#single, sql, (statement) => statement.run(values));
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#use(this.#single, sql, (statement) => statement.get(values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#use(this.#many, sql, (statement) => statement.all(values) as Row[]);
  }

  /** The parsed value of a query for one column, named `json`. */
  json<Parsed>(sql: string, ...values: Value[]): Parsed | undefined {
    const text = this.get<{ json: string | null }>(sql, ...values)?.json;
    return text ? JSON.parse(text) : undefined;
  }

  allJson<Parsed>(sql: string, ...values: Value[]): Parsed[] {
    return this.all<{ json: string }>(sql, ...values).map(({ json }) => JSON.parse(json));
  }

  transaction<Result>(work: () => Result, synced = false): Result {
    return (synced ? syncedTransaction : transaction)(this.#db, work);
  }

  close(): void {
    this.#single.clear();
    this.#many.clear();
    this.#db.close();
  }

  #use<Result>(cache: Statements, sql: string, use: (statement: Database.Statement<[Value[]]>) => Result): Result {
    if (!this.#db.open) throw new Error('The engine has been closed.');
    const statement = cache.get(sql) ?? this.#db.prepare<[Value[]]>(sql);
    cache.set(sql, statement);
    try {
      return use(statement);
    } catch (error) {
      // libsql does not reset a statement that has failed.
      cache.delete(sql);
      throw error;
    }
  }
}
