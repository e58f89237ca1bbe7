import { withOffset } from '#expressions/convert.ts';
import { TEXT } from '#model/column-types.ts';
import { supports } from '#model/connection.ts';
import { FaultError } from '#model/fault.ts';
import type { Json } from '#model/json.ts';
import type { CallSource } from '#model/mapping-steps.ts';
import { own } from '#model/names.ts';
import { evaluateArguments } from '../engine/arguments.ts';
import { findField, type RowQuery, withColumns, withFields } from '../engine/rows.ts';
import type { Work } from '../task/work.ts';
import { rowsOfRecords } from './json-records.ts';

/** The items of a paged action, or the output of any other as one row. */
export async function readCall(work: Work, source: CallSource): Promise<RowQuery> {
  const { connection, action, with: args, fields } = source;
  const { duck, signal, sample = Infinity } = work;
  const spec = own(work.platform.manifest.connections, connection);
  const { paging: paged, writes } = (supports(spec, 'http') && own(spec.actions, action)) || {};
  if (writes && work.isPreview) {
    const reason = `It cannot be previewed, since ${connection}.${action} may change something. If it only reads, give the action "writes: false".`;
    throw new FaultError('Data.Invalid', reason);
  }
  const service = await work.connections.service(connection);
  const input = await evaluateArguments(work, args, withOffset);

  const options = { signal, runId: work.connections.stageOf };

  async function* records(): AsyncIterable<{ value: Json }> {
    const items: AsyncIterable<Json> | Json[] = paged
      ? service.items(action, input, options)
      : [(await service.call(action, input, options)).output];
    let count = 0;
    for await (const item of items) {
      yield { value: item };
      work.ledger.doing = `${work.step}, item ${++count}`;
      if (count >= sample) return;
    }
  }
  const rows = await rowsOfRecords(work, records(), `${connection}.${action}`, source);
  // Services omit unset fields, so a field may be missing from every item of this response.
  const absent = fields
    .filter(({ column }) => !findField(rows, column))
    .map(({ column }) => ({ name: column, sql: duck.name(), type: TEXT }));
  return withFields(
    withColumns(
      rows,
      absent.map(({ sql }) => [sql, 'NULL::VARCHAR']),
    ),
    absent,
  );
}
