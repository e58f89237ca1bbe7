import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import picomatch from 'picomatch';
import type { Session, Source, Table } from '../runtime/database/session.ts';
import { quoteTable } from '../runtime/database/tables.ts';
import { FaultError } from '../runtime/model/fault.ts';
import { findNamed, matchName } from '../runtime/model/names.ts';
import type { ReplicatedTables, ReplicationPlan } from '../runtime/model/plan.ts';
import { inStep } from './engine/failure.ts';
import { spool } from './engine/intake.ts';
import { Count } from './engine/tallies.ts';
import type { Work } from './work.ts';

interface Copy extends Omit<ReplicatedTables, 'keys'> {
  readonly from: Table;
  readonly to: Table;
  readonly keys: readonly string[];
}

/** Copies tables in one transaction. Values go as the source's own text, so no type of ours stands between the two. */
export async function replicate(work: Work, plan: ReplicationPlan): Promise<void> {
  const source = await work.connections.database(plan.source);
  const copies: Copy[] = [];
  // All tables are made before the transaction begins, since some databases commit at that.
  for (const [name, tables] of await matchingTables(source, plan))
    copies.push(await inStep(name, () => prepare(work, plan, name, tables)));
  const target = await work.connections.transaction(plan.target);
  // Emptied from the last to the first, tables that refer to earlier ones let go of them in time.
  for (const { to, incremental } of copies.toReversed()) {
    if (incremental === false) await inStep(to.name, () => target.execute(`DELETE FROM ${quoteTable(target, to)}`));
  }
  for (const copy of copies) await inStep(copy.from.name, () => copyRows(work, source, target, plan, copy));
}

/** The first entry that matches a table says how it is copied. */
async function matchingTables(source: Session, plan: ReplicationPlan): Promise<Map<string, ReplicatedTables>> {
  const isCopy = (name: string): boolean =>
    plan.source === plan.target && name.toLowerCase().startsWith(plan.prefix.toLowerCase());
  const all = (await source.tables()).sort();
  const found = new Map<string, ReplicatedTables>();
  for (const tables of plan.tables) {
    const matches = picomatch(tables.match, { nocase: true });
    const names = /[*?]/.test(tables.match)
      ? all.filter((name) => matches(name) && !isCopy(name))
      : [matchName(tables.match, all) ?? tables.match];
    if (names.length === 0)
      throw new FaultError('Database.Failed', `No table of "${plan.source}" matches "${tables.match}".`);
    for (const name of names) if (!found.has(name)) found.set(name, tables);
  }
  return found;
}

async function prepare(
  { connections }: Work,
  plan: ReplicationPlan,
  name: string,
  tables: ReplicatedTables,
): Promise<Copy> {
  const from = await (await connections.database(plan.source)).describe(name);
  if (!from) throw new FaultError('Database.Failed', `"${plan.source}" has no table "${name}".`);
  const keys = (tables.keys ?? from.keys).map((key) => columnOf(from, key));
  if (tables.incremental !== false && keys.length === 0) {
    throw new FaultError('Database.Failed', `The table has no primary key. Give it "keys", or "incremental: false".`);
  }
  const target = await connections.database(plan.target);
  const copyName = plan.prefix + from.name;
  if (!(await target.describe(copyName)))
    await target.createTable(
      copyName,
      from.columns.map((column) => ({ ...column, generated: false })),
      keys,
    );
  return { ...tables, from, keys, to: (await target.describe(copyName)) as Table };
}

async function copyRows(
  { duck, ledger }: Work,
  source: Session,
  target: Session,
  plan: ReplicationPlan,
  copy: Copy,
): Promise<void> {
  const { from, to, keys, incremental } = copy;
  ledger.doing = from.name;
  const columns = from.columns.filter(
    ({ name }) => !to.columns.find((column) => column.name === columnOf(to, name))?.generated,
  );
  const select = `SELECT ${columns.map(({ name }) => source.quote(name)).join(', ')} FROM ${quoteTable(source, from)}`;
  const { batches } = await source.read(
    typeof incremental === 'string' ? await changedSince(source, target, copy, incremental, select) : { sql: select },
  );
  const file = duck.file();
  const { rows } = await spool(file, columns.length, batches);
  ledger.source().rows = rows;
  const load = {
    table: plan.prefix + from.name,
    columns: columns.map(({ name }) => name),
    ...(incremental === false ? { mode: 'insert' as const } : { mode: 'upsert' as const, keys }),
  };
  const count = rows === 0 ? 0 : (await target.load(load, createReadStream(file))).changed;
  const account = ledger.step(from.name);
  account.inputs = [Count.of(rows)];
  account.rows = count;
  account.remainder = 'unapplied';
  account.target = { connection: plan.target };
  ledger.written += count;
  await fs.rm(file);
}

/**
 * The copy itself says how far it has come, so the mark can never be ahead of the data. Rows at the mark are read
 * again, since more may have come within the same second; so are those that have no value to compare.
 */
async function changedSince(
  source: Session,
  target: Session,
  { from, to, keys }: Copy,
  column: string,
  select: string,
): Promise<Source> {
  const name = columnOf(from, column);
  const { batches } = await target.read({
    sql: `SELECT MAX(${target.quote(columnOf(to, name))}) FROM ${quoteTable(target, to)}`,
  });
  let mark: string | null = null;
  for await (const batch of batches) mark = batch[0]?.[0] ?? mark;
  if (mark === null) return { sql: select };
  const unique = keys.length === 1 && keys[0] === name;
  return {
    sql: `${select} WHERE ${source.quote(name)} ${unique ? '>' : '>='} :mark OR ${source.quote(name)} IS NULL`,
    params: { mark },
  };
}

function columnOf(table: Table, wanted: string): string {
  const name = findNamed(wanted, table.columns)?.name;
  if (name !== undefined) return name;
  throw new FaultError('Database.Failed', `The table "${table.name}" has no column "${wanted}".`);
}
