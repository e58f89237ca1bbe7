import type { SqlValue } from '#expressions/value.ts';
import { INTEGER } from '#model/column-types.ts';
import type { WriteMode } from '#model/mapping-steps.ts';
import { failing, rejectRows } from '../engine/compute.ts';
import { store } from '../engine/execute.ts';
import { type RowQuery, where, withColumns } from '../engine/rows.ts';
import type { Work } from '../task/work.ts';
import { keyColumns, type LoadMode, type LoadTarget, loadRows } from './load.ts';

export const DELETE = 2;
export const REJECT = 3;

/**
 * Inserts, updates or deletes each row as its `strategy` says. The rows of one key take effect in their order: a new
 * pass of loads begins wherever a key's strategy changes. With `upsert`, an update that finds no row inserts it.
 */
export async function loadByStrategy(
  work: Work,
  given: RowQuery,
  loading: LoadTarget,
  strategy: string,
  mode: WriteMode,
): Promise<number> {
  const { duck } = work;
  const accepted = await rejectRows(work, given, `CASE WHEN ${strategy} = ${REJECT} THEN 'DD_REJECT' END`, true);
  const over = `OVER (PARTITION BY ${keyColumns(loading).join(', ') || 'NULL'} ORDER BY ${accepted.order})`;
  const [changes, pass] = [duck.name(), duck.name()];
  const changed = withColumns(accepted, [[changes, `(${strategy} <> lag(${strategy}) ${over})::INTEGER`]]);
  const rows = await store(work, {
    ...withColumns(changed, [[pass, `coalesce(sum(${changes}) ${over}, 0)`]]),
    sorted: false,
  });

  const modes: readonly LoadMode[] = ['insert', mode === 'upsert' ? 'upsert' : 'update', 'delete'];
  const keysOnly = { ...loading, columns: loading.columns.filter(({ name }) => loading.keys.includes(name)) };
  let count = 0;
  // Deletes come first in a pass, so that they free unique values for the other rows.
  for (const [number, kind] of await duck.query(
    `SELECT DISTINCT ${pass}, ${strategy} FROM (${rows.sql}) ORDER BY 1, 2 DESC`,
  )) {
    const these = where(duck, rows, `${pass} = ${number} AND ${strategy} = ${kind}`);
    count += await loadRows(work, these, Number(kind) === DELETE ? keysOnly : loading, modes[Number(kind)] ?? 'insert');
  }
  return count;
}

/** As in Informatica, a strategy that is NULL inserts. */
export function knownStrategy({ sql }: SqlValue): SqlValue {
  const reason = `concat('The strategy is ', ${sql}, ', and none of DD_INSERT, DD_UPDATE, DD_DELETE and DD_REJECT')`;
  return failing(`${sql} NOT BETWEEN 0 AND ${REJECT}`, reason, { sql: `coalesce(${sql}, 0)`, type: INTEGER });
}
