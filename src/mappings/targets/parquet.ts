import { asLocalTime } from '#expressions/convert.ts';
import { instantOf, needsOffset } from '#expressions/instants.ts';
import { bind, quoteName, quoteText, type SqlValue } from '#expressions/value.ts';
import { isZoned } from '#model/column-types.ts';
import { FaultError } from '#model/fault.ts';
import { execute, store } from '../engine/execute.ts';
import { type RowQuery, selectInOrder } from '../engine/rows.ts';
import type { Work } from '../task/work.ts';
import { mayHaveOffset } from './fit.ts';
import type { TargetFileWriter } from './writer.ts';

export const writeParquet: TargetFileWriter = async (work, _target, formulas, columns, file) => {
  if (columns.length === 0)
    throw new FaultError(
      'Data.Invalid',
      'The source has no rows, so nothing says which columns to write. Name them under "fields".',
    );
  const given = await formulas.finish();
  const rows = columns.some(({ value }) => mayHaveOffset(value)) ? await store(work, given) : given;
  const selected: string[] = [];
  for (const { name, value } of columns) selected.push(`${await storedAs(work, rows, value)} AS ${quoteName(name)}`);
  return execute(work, rows, `COPY (${selectInOrder(rows, selected)}) TO ${quoteText(file)} (FORMAT parquet)`);
};

/** Times are stored in UTC if their source has a zone, or if local time would lose the instant of one of them. */
async function storedAs({ duck }: Work, rows: RowQuery, value: SqlValue): Promise<string> {
  const inUtc = mayHaveOffset(value)
    ? (await duck.number(`SELECT count_if(${needsOffset(value.sql)}) FROM (${rows.sql})`)) > 0
    : isZoned(value.type);
  return inUtc ? bind([value.sql], instantOf) : asLocalTime(value).sql;
}
