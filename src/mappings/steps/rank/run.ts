import { BIGINT } from '#model/column-types.ts';
import { sortable, sortTerm, sortTerms } from '../../engine/ordering.ts';
import { fieldOf, orderedBy, where, withColumns, withFields } from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import type { RankPlan } from './check.ts';

/**
 * Outputs the groups in order, each sorted by rank. As in Informatica, a tie never lets more than `top` rows through.
 */
export const run: RunStep<RankPlan> = async ({ by, order, top, as }, unchecked, work) => {
  const { duck } = work;
  const keys = by.map((name) => fieldOf(unchecked, name));
  const given = await sortable(work, unchecked, order, keys);
  const group = keys.length > 0 ? `PARTITION BY ${keys.map(({ sql }) => sql).join(', ')}` : '';
  const window = `${group} ORDER BY ${sortTerms(given, order).join(', ')}`;
  const [index, place] = [duck.name(), duck.name()];
  const ranked = withColumns(given, [
    [index, `rank() OVER (${window})`],
    [place, `row_number() OVER (${window}, ${given.order})`],
  ]);
  const rows = top === undefined ? ranked : where(duck, ranked, `${place} <= ${top}`);
  return orderedBy(withFields(rows, [{ name: as, sql: index, type: BIGINT }]), [
    ...keys.map((key) => sortTerm(key, false)),
    place,
  ]);
};
