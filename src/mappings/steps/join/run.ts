import { store } from '../../engine/execute.ts';
import { FormulaBatch } from '../../engine/formulas.ts';
import { checkRangeConditions, sidesOf, withFreshColumns } from '../../engine/matching.ts';
import { RowCount } from '../../engine/row-counts.ts';
import {
  asCommon,
  commonType,
  fieldOf,
  findField,
  orderedBy,
  type RowField,
  type RowQuery,
  withColumns,
  withFields,
} from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import { addedName, orientCondition } from '../conditions.ts';
import type { JoinPlan } from './check.ts';

/** Our rows keep their order, followed by the unmatched rows of the other side. */
export const run: RunStep<JoinPlan> = async ({ with: [link], on: written, type, prefix }, given, work, take) => {
  const { duck } = work;
  const other = take(link);
  const on = written.map((pair) =>
    orientCondition(
      pair,
      (name) => findField(given, name),
      (name) => findField(other, name),
    ),
  );
  const formulas = new FormulaBatch(work, given);
  const matches = on.map((condition) => ({ ...condition, ours: formulas.stage(formulas.lower(condition.ours)) }));
  // Stored, both sides are counted and checked even if one is empty, and DuckDB knows which is the smaller.
  const ours = await store(work, await formulas.finish());
  const stored = await store(work, other);
  const theirs = withFreshColumns(duck, stored);
  await checkRangeConditions(work, ours, theirs, matches);
  const condition = matches.map((match) => {
    const sides = sidesOf(match, theirs);
    return `${sides.theirs} ${match.is} ${sides.ours}`;
  });

  const unmatched = (a: RowQuery, b: RowQuery): Promise<number> =>
    duck.number(`SELECT count(*) FROM (${a.sql}) ANTI JOIN (${b.sql}) ON ${condition.join(' AND ')}`);
  const oursLost = type === 'inner' || type === 'right' ? await unmatched(ours, theirs) : 0;
  const theirsLost = type === 'inner' || type === 'left' ? await unmatched(theirs, ours) : 0;
  work.account.filter('unmatched', () => oursLost);
  const side = work.ledger.step(`${work.step}, its other side`);
  side.inputs = [RowCount.of(stored.count)];
  side.rows = stored.count - theirsLost;
  side.filter('unmatched', () => theirsLost);

  const origin = duck.name();
  const columns: [string, string][] = [[origin, `coalesce(${ours.origin}, ${theirs.origin})`]];
  const names = ours.fields.map(({ name }) => name);
  const added = theirs.fields.flatMap((field): RowField[] => {
    const name = addedName(field.name, names, on, prefix);
    if (name !== undefined) return [{ ...field, name }];
    if (type === 'inner' || type === 'left') return [];
    // Their key field is omitted, so a row that only they have shows its key in our field.
    const key = matches.find((match) => match.is === '=' && fieldOf(theirs, match.theirs).sql === field.sql)?.ours.sql;
    const own = ours.fields.find(({ sql }) => sql === key);
    if (!own) return [{ ...field, name: prefix + field.name }];
    const merged = { name: own.name, sql: duck.name(), type: commonType([own, field]) };
    columns.push([merged.sql, `coalesce(${asCommon(own, merged.type)}, ${asCommon(field, merged.type)})`]);
    return [merged];
  });
  const sql = `SELECT * FROM (${ours.sql}) ${type.toUpperCase()} JOIN (${theirs.sql}) ON ${condition.join(' AND ')}`;
  const rows = withColumns({ ...ours, sql, origin, open: ours.open || theirs.open }, columns);
  return orderedBy(withFields(rows, added), [`${ours.order} NULLS LAST`, theirs.order]);
};
