import { asCommon, commonType, counted, findField, numbered, orderedBy } from '../../engine/rows.ts';
import type { RunStep } from '../../task/work.ts';
import type { UnionPlan } from './check.ts';

/** A field that one of the steps lacks is NULL in its rows. */
export const run: RunStep<UnionPlan> = ({ inputs }, given, { duck }, take) => {
  const parts = inputs.map((link) => numbered(duck, counted(duck, take(link))));
  const names = new Map<string, string>();
  for (const { name } of parts.flatMap((rows) => rows.fields))
    if (!names.has(name.toLowerCase())) names.set(name.toLowerCase(), name);
  const fields = [...names.values()].map((name) => ({
    name,
    sql: duck.name(),
    type: commonType(parts.flatMap((rows) => findField(rows, name) ?? [])),
  }));
  const [origin, part, position] = [duck.name(), duck.name(), duck.name()];
  const selects = parts.map((rows, index) => {
    const values = fields.map(({ name, sql, type }) => `${asCommon(findField(rows, name), type)} AS ${sql}`);
    return `SELECT ${[`${rows.origin} AS ${origin}`, `${index} AS ${part}`, `${rows.order} AS ${position}`, ...values].join(', ')} FROM (${rows.sql})`;
  });
  const checks = parts.flatMap((rows) => rows.checks);
  const rows = {
    ...given,
    sql: selects.join(' UNION ALL '),
    fields,
    origin,
    checks,
    uncounted: [],
    open: parts.some(({ open }) => open),
  };
  return { ...orderedBy(rows, [part, position]), sorted: parts.every(({ sorted }) => sorted) };
};
