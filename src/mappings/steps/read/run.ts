import type { MappingSource } from '#model/mapping-steps.ts';
import type { ReadPlan } from '../../check/incremental.ts';
import type { RowQuery } from '../../engine/rows.ts';
import { readSource } from '../../sources/source.ts';
import { readIncrementally } from '../../task/incremental/read.ts';
import type { RunStep, Work } from '../../task/work.ts';

export const run: RunStep<ReadPlan> = async ({ source, incremental }, _rows, work) => {
  const count = work.ledger.source();
  const readAll = (here: Work, narrowed: MappingSource): Promise<RowQuery> => readSource(here, narrowed, count);
  if (!incremental) return readAll(work, source);
  const { rows, known } = await readIncrementally(work, source, incremental, readAll);
  count.rows -= known;
  return rows;
};
