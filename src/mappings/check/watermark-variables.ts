// Informatica's idiom for incremental reads: `where changed > :Since`, with SETMAXVARIABLE on that variable. On its own
// it misses rows that are committed out of order.

import { dialectOf } from '#connections/database/dialects/table.ts';
import { maskSql } from '#connections/database/sql-text.ts';
import type { Site } from '#loader/site.ts';
import { supports } from '#model/connection.ts';
import type { Fields } from '#model/fields.ts';
import { type Incremental, isRead, type StepPlan } from '#model/mapping-steps.ts';
import { matchName } from '#model/names.ts';
import type { MappingDraft } from './draft.ts';

/** With any of these, lowering the bound does not simply return a superset of the rows. */
const NOT_A_FILTER =
  /\b(or|not\s*\(|case|union|except|intersect|minus|group|having|distinct|over|limit|top|fetch|offset|rownum|insert|update|delete|merge)\b|\b(count|sum|min|max|avg)\s*\(|\bselect\b.*\bselect\b/is;

/** Adds a look-back to each such read where that can only add the late rows. The other reads get a warning. */
export function withLookBacks(
  steps: readonly StepPlan[],
  state: Fields,
  site: Site,
  mapping: MappingDraft,
): StepPlan[] {
  const result = [...steps];
  const text = JSON.stringify(steps);
  for (const [name, { type }] of Object.entries(state)) {
    const count = (pattern: string): number => text.match(new RegExp(`${pattern}${name}\\b`, 'gi'))?.length ?? 0;
    const raised = count(String.raw`SETMAXVARIABLE\s*\(\s*\$\$`);
    const reads = steps.filter(isRead).filter(({ source, incremental }) => source.kind === 'database' && !incremental);
    if (raised === 0 || reads.length === 0) continue;
    const queries = reads.filter(({ source }) => new RegExp(`(:|\\$\\$)${name}\\b`, 'i').test(JSON.stringify(source)));
    const isInCondition = steps.some(({ uses = [] }) => new RegExp(`\\$\\$${name}\\b`, 'i').test(String(uses)));
    const [query] = queries;
    const isPlain =
      queries.length === 1 &&
      !isInCondition &&
      ['datetime', 'date', 'integer'].includes(type) &&
      raised === count(String.raw`SET\w*VARIABLE\s*\(\s*\$\$`);
    const incremental = query && isPlain && comparisonIn(query, name, mapping);
    if (incremental) result[steps.indexOf(query)] = { ...query, incremental };
    else if (query || isInCondition) site.at(name).reportKey('misses-late-rows', { variable: name });
  }
  return result;
}

function comparisonIn({ source }: StepPlan, variable: string, { catalog }: MappingDraft): Incremental | undefined {
  if (source?.kind !== 'database' || !('sql' in source.query)) return undefined;
  const spec = catalog.connections.get(source.connection)?.spec;
  const { sql, params } = source.query;
  const runsMore = [source.before, source.after].some((list) => list?.length);
  if (!supports(spec, 'sql') || runsMore || matchName(variable, Object.keys(params ?? {}))) return undefined;
  const code = maskSql(sql, dialectOf(spec));
  const comparison = new RegExp(
    String.raw`\b(?:where|and)\s+(?:\w+\.)?(\w+)\s*(>=?)\s*:${variable}\s*(?:and\b|order\b|;|$)`,
    'i',
  );
  const [, column, operator] = comparison.exec(code) ?? [];
  const [, selected = '', tables = ''] = /^\s*select\b(.*?)\bfrom\b(.*?)\bwhere\b/is.exec(code) ?? [];
  if (!column || NOT_A_FILTER.test(code) || code.split(new RegExp(`:${variable}\\b`, 'i')).length > 2) return undefined;
  // The result must include that same column, without an alias.
  const qualifier = new RegExp(String.raw`(\w+\.)?${column}\s*>=?\s*:`, 'i').exec(code)?.[1] ?? '';
  const prefixes = /,|\bjoin\b/i.test(tables) && qualifier ? [qualifier] : ['', qualifier];
  const items = selected.split(',').map((item) => item.trim());
  const isSelected = ['*', ...prefixes.flatMap((prefix) => [`${prefix}*`, prefix + column])].some((item) =>
    matchName(item, items),
  );
  if (!isSelected || source.byPosition) return undefined;
  const declared = source.fields.find((field) => matchName(field.column, [column]));
  if (source.only && !declared) return undefined;
  return { column: declared?.name ?? column, parameter: variable, comparison: operator as '>' | '>=' };
}
