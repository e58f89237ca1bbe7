import path from 'node:path';
import type { DatabaseSpec } from '#model/database.ts';
import { FaultError } from '#model/fault.ts';
import { driver } from '../dialects/postgres/driver.ts';
import { doubleQuoted } from '../driver.ts';
import { ConnectionLease } from '../lease.ts';
import { Pool } from '../pool.ts';
import { splitSql } from '../sql-text.ts';

/** A file has a transaction already, together with the record that it has run. */
const OWN_TRANSACTION = /^\s*(begin|start\s+transaction|commit|end)(\s+(work|transaction))?\s*$/i;

/** Runs each setup file that has not run yet. One that fails leaves nothing behind, and is tried again next time. */
export async function runSetup({ address, schema, embedded }: DatabaseSpec, user: string): Promise<void> {
  const pool = new Pool(driver, async () => ({
    address,
    schema,
    user,
    password: '',
    timezone: 'UTC',
    embedded: true,
  }));
  // A closed pool keeps nothing, so each file has a session of its own.
  await pool.close();
  const lease = new ConnectionLease(pool, driver, new AbortController().signal);
  const run = (text: string, ...values: string[]): Promise<number> =>
    lease.use((connection) => connection.run({ text, values }));
  try {
    if (schema) await run(`CREATE SCHEMA IF NOT EXISTS ${doubleQuoted(schema.toLowerCase())}`);
    await run(
      'CREATE SCHEMA IF NOT EXISTS stepgate; CREATE TABLE IF NOT EXISTS stepgate.setup_v1 (file text PRIMARY KEY)',
    );
    for (const { file, sql } of embedded?.setup ?? []) {
      await lease.begin();
      const isNew = await run(
        'INSERT INTO stepgate.setup_v1 VALUES ($1) ON CONFLICT DO NOTHING',
        path.posix.normalize(file),
      );
      for (const { start, end, code } of isNew ? splitSql(sql, driver.dialect) : []) {
        if (OWN_TRANSACTION.test(code)) continue;
        await run(sql.slice(start, end)).catch((error: Error) => {
          const line = sql.slice(0, start + code.search(/\S/)).split('\n').length;
          throw new FaultError('Database.Failed', `The setup file ${file} failed at line ${line}: ${error.message}`);
        });
      }
      // A dump empties the search path.
      if (isNew) await run('RESET ALL');
      await lease.commit();
      await lease.release();
    }
  } finally {
    await lease.release();
  }
}
