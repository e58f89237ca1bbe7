import type { DatabaseAction } from '#model/database.ts';
import { FaultError } from '#model/fault.ts';
import { byteSize, isObject, type Json, type JsonObject } from '#model/json.ts';
import { RESULT_BYTES } from '#model/limits.ts';
import { tooLarge } from '#runs/step-handler.ts';
import type { ZoneClock } from './clock.ts';
import type { DatabaseSession } from './session.ts';
import { writeRows } from './write-rows.ts';

/** `input` is already validated against the action's fields. The caller commits any transaction that it begins. */
type Action = (input: JsonObject, session: DatabaseSession, clock: ZoneClock) => Promise<Json>;

export const DATABASE_HANDLERS: Readonly<Record<DatabaseAction, Action>> = {
  async query({ table, sql, params }, session) {
    if ((table === null) === (sql === null))
      throw new FaultError('Input.Invalid', 'A query takes either "table" or "sql".');
    const source = { ...(sql === null ? { table: String(table) } : { sql: String(sql) }), params: paramsOf(params) };
    const rows: JsonObject[] = [];
    let size = 1;
    // A query may write, as with RETURNING. In a transaction it can still be safely refused, cancelled and retried.
    await session.begin();
    for await (const row of session.objects(source)) {
      size += byteSize(row) + 1;
      if (size > RESULT_BYTES) throw tooLarge(`The result, from row ${rows.length + 1} on,`);
      rows.push(row);
    }
    return rows;
  },

  execute: async ({ sql, params }, session) => ({ count: await session.execute(String(sql), paramsOf(params)) }),
  insert: (input, session, clock) => writeRows('insert', input, session, clock),
  upsert: (input, session, clock) => writeRows('upsert', input, session, clock),

  async procedure({ name, args = null }, session) {
    return (await session.procedure(String(name), typeof args === 'object' ? (args ?? {}) : [args])).object;
  },
};

function paramsOf(params: Json | undefined): JsonObject {
  return isObject(params) ? params : {};
}
