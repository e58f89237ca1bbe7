import { EventEmitter } from 'node:events';
import type Database from 'libsql';
import { encodeValue, type Item, type Key, type ListQuery, type PutOptions, type Table } from '../table.ts';
import { GroupCommit } from './group-commit.ts';
import { openSqlite, type Sqlite } from './sqlite.ts';

export const MIGRATIONS = [
  `CREATE TABLE items (
     partition TEXT NOT NULL, sort TEXT NOT NULL, version INTEGER NOT NULL,
     expires INTEGER, name TEXT, status TEXT, value TEXT NOT NULL,
     PRIMARY KEY (partition, sort)
   );
   CREATE INDEX by_status ON items (status, partition) WHERE status IS NOT NULL;
   CREATE INDEX by_name ON items (name, status, partition) WHERE status IS NOT NULL;
   CREATE INDEX by_expiry ON items (expires) WHERE expires IS NOT NULL;`,
  '-- Only values change: a run may be queued, which an earlier release would take for lost.',
];

const UNEXPIRED = '(expires IS NULL OR expires > ?)';
const LISTED = `status = ? AND partition >= ? AND partition < ? AND ${UNEXPIRED} ORDER BY partition DESC LIMIT ?`;
const put = (rows: number): string => `INSERT INTO items VALUES ${Array(rows).fill('(?, ?, 1, ?, ?, ?, ?)')}
  ON CONFLICT DO UPDATE SET version = version + 1,
  expires = excluded.expires, name = excluded.name, status = excluded.status, value = excluded.value`;
/** A call of libsql costs half as much as the row that it writes. */
const MANY = 16;
const SQL = {
  get: `SELECT value, version FROM items WHERE partition = ? AND sort = ? AND ${UNEXPIRED}`,
  put: put(1),
  putMany: put(MANY),
  create: `${put(1)} WHERE expires <= ?`,
  update: `UPDATE items SET version = version + 1, expires = ?3, name = ?4, status = ?5, value = ?6
           WHERE partition = ?1 AND sort = ?2 AND ${UNEXPIRED} AND version = ?`,
  delete: 'DELETE FROM items WHERE partition = ? AND sort = ?',
  query: `SELECT * FROM items WHERE partition = ? AND sort >= ? AND sort < ? AND ${UNEXPIRED} ORDER BY sort LIMIT ?`,
  byStatus: `SELECT partition, value FROM items WHERE ${LISTED}`,
  byName: `SELECT partition, value FROM items WHERE name = ? AND ${LISTED}`,
  sweep: 'DELETE FROM items WHERE rowid IN (SELECT rowid FROM items WHERE expires <= ? LIMIT 1000)',
};

/** A write by this process wakes a watcher immediately. One by another process is seen within this time. */
const WATCH_MS = 200;

type Row = Key & { readonly value: string; readonly version: number };

/** An item's columns, but for its version. */
type Content = readonly (string | number | null)[];

/** The table in a SQLite file that several processes may share, or in `:memory:`. */
export class LocalTable implements Table {
  private readonly db: Sqlite;
  private readonly statements: Record<keyof typeof SQL, Database.Statement<unknown[]>>;
  private readonly commits: GroupCommit<Content>;
  private readonly written = new EventEmitter().setMaxListeners(0);

  constructor(file: string) {
    this.db = openSqlite(file, MIGRATIONS);
    this.commits = new GroupCommit(this.db, (rows) => this.store(rows));
    const prepared = Object.entries(SQL).map(([name, sql]) => [name, this.db.prepare(sql)]);
    this.statements = Object.fromEntries(prepared);
    // libsql builds an array much faster than an object.
    this.statements.get.raw();
  }

  async get<Value>(key: Key): Promise<Item<Value> | undefined> {
    return parsed(this.row(key));
  }

  async put<Value>(key: Key, value: Value, options: PutOptions = {}): Promise<boolean> {
    const { ifVersion, unsynced } = options;
    const text = encodeValue(value);
    const content = contentOf(key, text, options);
    if (ifVersion === undefined) {
      await this.commits.addRow(content, !unsynced);
      this.written.emit(eventOf(key));
      return true;
    }
    const stored = await this.commits.add(() => this.storeIf(ifVersion, content), !unsynced);
    if (stored) this.written.emit(eventOf(key), ifVersion > 0 ? { value: text, version: ifVersion + 1 } : undefined);
    return stored;
  }

  async delete(key: Key, options: Pick<PutOptions, 'unsynced'> = {}): Promise<void> {
    await this.write(key, options, () => this.statements.delete.run(key.partition, key.sort));
  }

  add(key: Key, amount: number, options: Pick<PutOptions, 'expiresAt' | 'unsynced'> = {}): Promise<number> {
    return this.write(key, options, () => {
      const count = Number(this.row(key)?.value ?? 0) + amount;
      this.store([contentOf(key, String(count), options)]);
      return count;
    });
  }

  async query<Value>(partition: string, prefix = '', limit = Infinity): Promise<(Item<Value> & Key)[]> {
    const most = Math.min(limit, Number.MAX_SAFE_INTEGER);
    const rows = this.statements.query.all(partition, prefix, `${prefix}\u{10ffff}`, Date.now(), most) as Row[];
    return rows.map(({ sort, value, version }) => ({ partition, sort, value: JSON.parse(value), version }));
  }

  async list<Value>({ statuses, name, from, before, limit }: ListQuery): Promise<Value[]> {
    const rows = statuses.flatMap((status) => {
      const range = [status, from, before, Date.now(), limit];
      const { byStatus, byName } = this.statements;
      return (name === undefined ? byStatus.all(range) : byName.all([name, ...range])) as Row[];
    });
    rows.sort((a, b) => (a.partition < b.partition ? 1 : -1));
    return rows.slice(0, limit).map(({ value }) => JSON.parse(value));
  }

  async watch<Value>(key: Key, wanted: (value: Value) => boolean, ms: number): Promise<Item<Value> | undefined> {
    const deadline = Date.now() + ms;
    const ifWanted = (row: Item<string> | undefined): Item<Value> | undefined => {
      const item = parsed<Value>(row);
      return item && wanted(item.value) ? item : undefined;
    };
    for (let written: Item<string> | undefined; this.db.open; ) {
      const item = ifWanted(written) ?? ifWanted(this.row(key));
      if (item || Date.now() >= deadline) return item;
      written = await this.nextWrite(key, Math.min(WATCH_MS, deadline - Date.now()));
    }
    return undefined;
  }

  /** Deletes what has expired, a little at a time so that requests are served meanwhile. */
  async sweep(): Promise<void> {
    for (let deleted = 1; deleted > 0 && this.db.open; ) {
      deleted = await this.commits.add(() => this.statements.sweep.run(Date.now()).changes, false);
    }
  }

  close(): void {
    this.commits.flush();
    this.db.close();
  }

  private row({ partition, sort }: Key): Item<string> | undefined {
    const found = this.statements.get.get([partition, sort, Date.now()]) as [string, number] | undefined;
    return found && { value: found[0], version: found[1] };
  }

  private store(rows: readonly Content[]): void {
    const rest = rows.length - (rows.length % MANY);
    for (let at = 0; at < rest; at += MANY) this.statements.putMany.run(rows.slice(at, at + MANY).flat());
    for (const row of rows.slice(rest)) this.statements.put.run(row);
  }

  private storeIf(version: number, content: Content): boolean {
    const { create, update } = this.statements;
    const now = Date.now();
    return (version === 0 ? create.run([...content, now]) : update.run([...content, now, version])).changes > 0;
  }

  private async write<Result>(key: Key, { unsynced }: PutOptions, work: () => Result): Promise<Result> {
    const result = await this.commits.add(work, !unsynced);
    this.written.emit(eventOf(key));
    return result;
  }

  /** Returns what was written, where the writer knows its version. */
  private nextWrite(key: Key, ms: number): Promise<Item<string> | undefined> {
    return new Promise((resolve) => {
      const wake = (row?: Item<string>): void => {
        clearTimeout(timer);
        this.written.off(eventOf(key), wake);
        resolve(row);
      };
      const timer = setTimeout(wake, ms);
      this.written.on(eventOf(key), wake);
    });
  }
}

function parsed<Value>(row: Item<string> | undefined): Item<Value> | undefined {
  return row && { value: JSON.parse(row.value), version: row.version };
}

function contentOf({ partition, sort }: Key, value: string, { expiresAt, listed }: PutOptions): Content {
  return [partition, sort, expiresAt?.getTime() ?? null, listed?.name ?? null, listed?.status ?? null, value];
}

function eventOf({ partition, sort }: Key): string {
  return `${partition}\n${sort}`;
}
