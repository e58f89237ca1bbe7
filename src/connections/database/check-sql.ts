import type { Site } from '#loader/site.ts';
import type { DatabaseSpec } from '#model/database.ts';
import { matchName } from '#model/names.ts';
import { dialectOf } from './dialects/table.ts';
import { BEFORE_TABLE, splitSql } from './sql-text.ts';

/**
 * Checks that the `sql` at `site` is literal text, and that `given` has its parameters, if those are known yet. Gives
 * the names of its parameters, or undefined if it has reported an error.
 */
export function checkSql(
  sql: string,
  given: readonly string[] | undefined,
  site: Site,
  spec: DatabaseSpec,
): string[] | undefined {
  const computed = /^\s*=|\{\$[^}]*\}/.exec(sql);
  if (computed) {
    const isName = BEFORE_TABLE.test(sql.slice(0, computed.index).replace(/[\w.]+$/, ''));
    return site.report('computed-sql', { isName }, { start: computed.index, end: computed.index + computed[0].length });
  }
  const parameters = splitSql(sql, dialectOf(spec)).flatMap((statement) => statement.parameters);
  const missing = given && parameters.find(({ name }) => matchName(name, given) === undefined);
  if (missing) return site.report('missing-sql-parameter', { name: missing.name, known: given }, missing);
  return parameters.map(({ name }) => name);
}
