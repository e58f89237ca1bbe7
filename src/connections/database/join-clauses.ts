import type { Driver, LoadPlan } from './driver.ts';

/** The pieces of a statement that brings the rows of `s` to the table `t`. */
export interface JoinClauses {
  /** `a, b` */
  readonly names: string;
  /** `s.a, s.b` */
  readonly values: string;
  /** `t.a = s.a` */
  readonly on: string;
  /** `b = s.b`, or empty if there are only keys. */
  readonly set: string;
}

/** `owner` goes before each column that is set, where the database wants that. */
export function joinClauses({ columns, keys }: LoadPlan, quote: Driver['quote'], owner = ''): JoinClauses {
  const names = columns.map(({ name }) => quote(name));
  const others = columns.filter((column) => !keys.includes(column));
  return {
    names: names.join(', '),
    values: names.map((name) => `s.${name}`).join(', '),
    on: keys.map(({ name }) => `t.${quote(name)} = s.${quote(name)}`).join(' AND '),
    set: others.map(({ name }) => `${owner}${quote(name)} = s.${quote(name)}`).join(', '),
  };
}

/** The standard MERGE, for an upsert or an update from `source`, which is called `s`. */
export function mergeStatement(
  target: string,
  source: string,
  mode: LoadPlan['mode'],
  { names, values, on, set }: JoinClauses,
): string {
  const matched = set && ` WHEN MATCHED THEN UPDATE SET ${set}`;
  const unmatched = mode === 'upsert' ? ` WHEN NOT MATCHED THEN INSERT (${names}) VALUES (${values})` : '';
  return `MERGE INTO ${target} t USING ${source} ON (${on})${matched}${unmatched}`;
}
